// What XLA's instructions mean. A module states every shape, so the rules only count.

#include "formats/graph/ops/hlo_ops.h"

#include "formats/graph/ops/dialect_tables.h"
#include "formats/graph/ops/shape_math.h"
#include "formats/graph/scope_names.h"

namespace tracescope::xla {

void dot(OpContext& context) {
  Shape columns = context.shape(1);
  for (const std::string_view shared : {kContractedAxesAttr, kBatchAxesAttr}) {
    for (const int64_t axis : context.attrs.list<int64_t>(shared)) columns = with_size(columns, axis, 1);
  }
  context.contract({context.shape(0).element_count(), columns.element_count()});
}

void convolution(OpContext& context) {
  const Shape one_filter = with_size(context.shape(1), context.integer(kFilterAxisAttr, 0), 1);
  context.contract({context.output().type.shape.element_count(), one_filter.element_count()});
}

namespace {

/// The reader gives a call of cuBLAS the axes of its product. Any other target may multiply, except these few.
void custom_call(OpContext& context) {
  if (context.attrs.find(kContractedAxesAttr) != nullptr) return dot(context);
  if (is_one_of(context.text("target"),
                {"Sharding", "SPMDFullToShardShape", "SPMDShardToFullShape", "TopK", "AllocateBuffer"}))
    return;
  context.doubt_products();
}

}  // namespace
}  // namespace tracescope::xla

void tracescope::list_hlo_ops(OpTable& table) {
  using enum OpClass;
  table.add(kMatMul, xla::dot, "dot");
  table.add(kConv, xla::convolution, "convolution");
  table.add(kOther, xla::custom_call, "custom-call");
  table.add(kInputOutput, nullptr, "parameter infeed outfeed send send-done recv recv-done");
  table.add(kConstant, nullptr, "constant iota partition-id replica-id");
  table.add(kRandom, nullptr, "rng rng-bit-generator rng-get-and-update-state");
  table.add(kActivation, nullptr, "logistic tanh");
  table.add(
      kArithmetic, nullptr,
      "abs add and atan2 cbrt ceil clamp compare complex cosine count-leading-zeros divide erf exponential "
      "exponential-minus-one fft floor imag is-finite log log-plus-one map maximum minimum multiply negate not or "
      "popcnt power real reduce-precision remainder round-nearest-afz round-nearest-even rsqrt select shift-left "
      "shift-right-arithmetic shift-right-logical sign sine sqrt subtract tan xor");
  table.add(kNormalization, nullptr, "batch-norm-grad batch-norm-inference batch-norm-training");
  table.add(kPooling, nullptr, "reduce-window select-and-scatter");
  table.add(kReduction, nullptr, "reduce all-reduce all-reduce-start all-reduce-done reduce-scatter");
  table.add(kConcat, nullptr, "concatenate all-gather all-gather-start all-gather-done");
  table.add(kPad, nullptr, "pad");
  table.add(kShape, nullptr, "get-dimension-size set-dimension-size");
  table.add(kIndexing, nullptr,
            "broadcast dynamic-slice dynamic-update-slice gather get-tuple-element scatter slice sort topk");
  table.add(kReshape, nullptr,
            "all-to-all bitcast bitcast-convert collective-broadcast collective-permute collective-permute-start "
            "collective-permute-done convert copy copy-start copy-done dynamic-reshape reshape reverse "
            "stochastic-convert transpose tuple");
  table.add(kControl, nullptr, "add-dependency after-all domain opt-barrier async-update async-done");
  table.add(
      kOther, [](OpContext& context) { context.doubt_products(); }, "fusion");
  table.mark(&OpTraits::is_fusion, "fusion");
  table.mark(ControlKind::kWhile, "while");
  table.mark(ControlKind::kCase, "conditional");
}
