#pragma once

// A layer graph in a form that does not depend on how a converter has fused, split and laid out its layers.

#include <string>
#include <vector>

#include "formats/facts/layer_graph.h"

namespace tracescope::inline engine {

using StepId = int32_t;
inline constexpr StepId kNoStep = -1;

inline bool is_kernel(const LayerWeight& weight) {
  return weight.role == WeightRole::kKernel || weight.role == WeightRole::kDepthwiseKernel;
}

/// One piece of a model's work. An activation is always a step of its own, and a separable convolution is two steps.
struct LayerStep {
  std::string name;  ///< That of its first node.
  OpMeaning meaning;
  std::vector<StepId> sources{};
  std::vector<LayerNodeId> nodes{};    ///< In the order of the data.
  std::vector<LayerWeight> weights{};  ///< Apart from those of `scalings`.
  /// Those of its nodes that scale and shift the result by channel, which a converter may fold into the weights.
  std::vector<LayerNodeId> scalings{};
  int64_t kernel_size = 0;  ///< The elements of its kernel, if it is linear.
  Shape shape = Shape::unknown();
  bool has_channels_first = false;
  bool cuts_negatives = false;  ///< Its result is quantised to a range that starts at zero, which does a ReLU's work.
  bool follows_transpose = false;
  /// The pairing sets these where the other model's converter has moved a sum or a product into the next linear step.
  bool defers_bias = false;
  bool takes_unknown = false;  ///< Arithmetic beside it, whose numbers are not known, may be folded into it.
  /// A neighbour may scale and shift inside, which excuses weights that differ in just that way.
  bool may_be_rescaled = false;
  /// Its bias cannot be followed: a converter has computed it or its source twice, or has changed its source's.
  bool has_moved_bias = false;
  bool defers_scalings = false;
  bool takes_deferred = false;  ///< What its source defers, or all of a source that is a scaling, is folded into it.

  /// Whether it is a convolution or a dense layer.
  bool is_linear() const { return meaning.op_class >= OpClass::kSeparableConv && meaning.op_class <= OpClass::kDense; }
  /// Whether it may have several products inside, as attention or an unknown layer does.
  bool hides_products() const {
    return !is_linear() && (multiplies(meaning.op_class) || meaning.op_class == OpClass::kOther);
  }
  /// Whether it does nothing but scale and shift.
  bool is_scaling() const { return !scalings.empty() && !is_linear(); }
};

inline bool is_relu(const LayerStep& step) {
  return step.meaning.op_class == OpClass::kActivation && step.meaning.activation == "relu";
}

/// How far two files of one model can be apart. Each includes those before it.
enum class Conversion : uint8_t {
  kNone,
  kExport,  ///< Reshapes, transposes, dropout and quantisation may come and go.
  kFusion,  ///< Scalings may be folded into their neighbours, and padding into a window.
};

struct LayerSteps {
  std::vector<LayerStep> steps;  ///< Each comes after its sources.
  std::vector<bool> is_data;     ///< Per op: whether its result depends on the elements of an input.
  /// 0 for a model's own layers, 1 for TensorFlow's ops and 2 for a converter's. A higher level has simpler ops.
  int level = 0;
};

int level_of(const ModelFacts& facts);
LayerSteps steps_of(const ModelFacts& facts, Conversion conversion);

}  // namespace tracescope::inline engine
