// Ops that read a checkpoint.

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

ValueInfos restore_shape(const ShapeContext& context) { return ValueInfos(context.attrs.list<DType>("dtypes").size()); }

/// The path among its inputs is ignored.
Arrays restore_kernel(const KernelContext& context) {
  if (!context.runtime.read_checkpoint)
    fail(ErrorKind::kFailedPrecondition, "it reads a file, which a graph is never allowed to do");
  const auto keys = context.inputs[1].elements<std::string>();
  require(keys.size() == context.outputs.size(), "it must have one key for each output");
  Arrays values;
  const auto slices = context.inputs[2].elements<std::string>();
  require(slices.size() == keys.size(), "it must have one slice for each key");
  for (size_t index = 0; index < keys.size(); ++index)
    values.push_back(context.runtime.read_checkpoint(keys[index], slices[index]));
  return values;
}

}  // namespace

void register_restoring_ops(OpRegistry& ops) { ops["RestoreV2"] = {restore_shape, restore_kernel}; }

}  // namespace tracescope
