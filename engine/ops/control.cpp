// Ops that order or call other ops. The executor itself runs those that have a body.

#include "engine/ops/families.h"
#include "engine/ops/rules.h"

namespace tracescope {
namespace {

/// Whoever adds the op knows its body, and fills in the shapes.
ValueInfos call_shape(const ShapeContext& context) {
  ValueInfos outputs(context.attrs.list<DType>("Tout").size());
  return outputs;
}

}  // namespace

void register_control_ops(OpRegistry& ops) {
  ops["NoOp"] = {no_outputs, [](const KernelContext& /*context*/) { return Arrays(); }};
  ops["PartitionedCall"] = ops["StatefulPartitionedCall"] = {call_shape, nullptr};
}

}  // namespace tracescope
