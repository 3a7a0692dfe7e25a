// Ops that read a checkpoint.

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos restore_shape(const ShapeContext& context) { return ValueInfos(context.attrs.list<DType>("dtypes").size()); }

/// The path among its inputs is ignored. Whoever loads a model lists the outputs that it needs, and the rest stay dead.
Arrays restore_kernel(const KernelContext& context) {
  if (!context.runtime.read_checkpoint)
    fail(ErrorKind::kFailedPrecondition, "it reads a file, which a graph is never allowed to do");
  const auto keys = context.inputs[1].elements<std::string>();
  require(keys.size() == context.outputs.size(), "it must have one key for each output");
  const auto slices = context.inputs[2].elements<std::string>();
  require(slices.size() == keys.size(), "it must have one slice for each key");
  Arrays values(keys.size());
  for (const int64_t port : context.attrs.list<int64_t>("_needed_outputs")) {
    require(port >= 0 && port < std::ssize(keys), "it has no output {}", port);
    values[port] = context.runtime.read_checkpoint(keys[port], slices[port]);
    const DType expected = context.outputs[port].type.dtype;
    require(values[port].dtype() == expected, "'{}' is {} in the checkpoint, and the graph expects {}", keys[port],
            dtype_name(values[port].dtype()), dtype_name(expected));
  }
  return values;
}

}  // namespace

void register_restoring_ops(OpRegistry& ops) { ops["RestoreV2"] = {restore_shape, restore_kernel}; }

}  // namespace tracescope::inline engine
