#pragma once

// What some ops compute together, from their own meanings and the dataflow between them. No name is read.

#include <span>

#include "formats/facts/layer_graph.h"

namespace tracescope::inline engine {

/// A parameter, as it reaches an op after any reshaping, slicing, transposing, negating or dequantising.
struct StoredOperand {
  WeightId weight = kNoWeight;
  Dims axes{};  ///< The permutation that it went through; empty if none.
  bool is_negated = false;
};
/// Its weight is kNoWeight if the op's output is anything else.
StoredOperand stored_operand(const ModelFacts& facts, OpId op);

/// The ops that matter to a pattern of several, whatever their format calls them.
enum class Primitive : uint8_t {
  kOther,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kNegate,
  kRoot,
  kPower,
  kErf,
  kMean,
  kMax,
  kThreshold,
  kSoftmax,
  kTranspose,
  kReverse,
  kSlice,
  kSpaceToBatch,
  kBatchToSpace
};
Primitive primitive_of(const FlatGraph& flat, OpId op);

/// TensorFlow dilates a convolution by folding its padded input into the batch, and crops the result. This gives the op
/// that does the cropping, or else `op` itself.
OpId cropped_result(const FlatGraph& flat, OpId op);

struct LayerMeaning {
  OpMeaning meaning;  ///< Without operands.
  std::vector<LayerWeight> weights;
  OpId main_op = kNoOp;    ///< The one that does the work.
  int32_t step_count = 0;  ///< How many of the ops compute.
  /// False if the ops do more than one layer of that class does, as those of a block of its author's own do.
  bool is_plain = true;
};
/// `output` makes the result of `ops`, and may be kNoOp. It takes time in proportion to the ops and their edges.
LayerMeaning infer_meaning(const ModelFacts& facts, std::span<const OpId> ops, OpId output);

}  // namespace tracescope::inline engine
