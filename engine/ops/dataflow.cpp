// TensorFlow 1's branches and loops. An Array without a value is a dead tensor, which the executor passes on.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos passed_shape(const ShapeContext& context) { return {context.passed_on(0)}; }

ValueInfos switch_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  return {context.passed_on(0), context.passed_on(0)};
}

Arrays switch_kernel(const KernelContext& context) {
  Arrays outputs(2);
  outputs[context.inputs[1].elements<bool>()[0] ? 1 : 0] = context.inputs[0];
  return outputs;
}

ValueInfos merge_shape(const ShapeContext& context) {
  ValueInfo merged = context.passed_on(0);
  for (size_t input = 1; input < context.size(); ++input) {
    merged.type.shape = merged.type.shape.relaxed_with(context.shape(input));
    merged.held.shape = merged.held.shape.relaxed_with(context.held(input).shape);
  }
  return {merged, Shape()};
}

}  // namespace

void register_dataflow_ops(OpRegistry& ops) {
  for (const char* type : {"Enter", "Exit", "NextIteration", "LoopCond"}) ops[type] = {passed_shape, pass_through};
  ops["RefEnter"] = {passed_shape, pass_through, nullptr, 1};
  ops["Switch"] = {switch_shape, switch_kernel};
  ops["RefSwitch"] = {switch_shape, switch_kernel, nullptr, 1};
  ops["Merge"] = {merge_shape, nullptr};
  ops["ControlTrigger"] = ops.at("NoOp");
}

}  // namespace tracescope::inline engine
