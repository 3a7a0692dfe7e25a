#pragma once

#include <cstdint>
#include <string_view>

namespace tracescope::inline formats {

/// What an op or a layer does, in one vocabulary for all formats. When a layer has ops of several classes, the one that
/// comes first here says most about it.
enum class OpClass : uint8_t {
  kAttention,
  kRecurrent,
  kSeparableConv,
  kConvTranspose,
  kDepthwiseConv,
  kConv,
  kDense,   ///< A product with a weight.
  kMatMul,  ///< A product of two computed tensors.
  kEmbedding,
  kNormalization,
  kPooling,
  kResize,
  kDropout,
  kActivation,
  kReduction,
  kConcat,
  kPad,
  kArithmetic,
  kLookup,    ///< A vocabulary, a hash or other work on strings.
  kIndexing,  ///< It picks, scatters or repeats elements.
  kReshape,   ///< It keeps every element, and changes at most their order or their dtype.
  kQuantize,  ///< It turns real numbers into quantised ones, or back.
  kShape,     ///< It gives a tensor's sizes.
  kRandom,
  kConstant,
  kVariable,
  kControl,
  kInputOutput,
  kOther,
};

/// "Conv", "Dense", "Attention" and so on, as `summary --json` gives them.
std::string_view class_name(OpClass op_class);

/// Whether ops of the class have multiply-adds.
inline bool multiplies(OpClass op_class) { return op_class <= OpClass::kMatMul; }

}  // namespace tracescope::inline formats
