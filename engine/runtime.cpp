#include "engine/runtime.h"

#include <cstdio>

#include "engine/recording.h"

namespace tracescope {

Array make_variable_handle(VariableState state) {
  return Array::handle(DType::kResource, std::make_shared<VariableState>(std::move(state)));
}

Array variable_value(const Array& handle, DType dtype) {
  const auto variable = handle.target<VariableState>();
  if (!variable->value.has_value()) {
    fail(ErrorKind::kFailedPrecondition, "the variable '{}' is not initialised; run its initializer first",
         variable->name);
  }
  require(variable->value.dtype() == dtype, "the variable '{}' is not {}", variable->name, dtype_name(dtype));
  return variable->value;
}

TensorType held_type(const Array& handle) {
  if (handle.dtype() != DType::kResource) return {};
  const auto variable = handle.target<VariableState>();
  return variable->value.has_value() ? variable->value.type() : variable->type;
}

Runtime& eager_runtime() {
  static Runtime runtime = [] {
    Runtime standard;
    standard.print = [](std::string_view text, bool to_stderr) {
      std::fwrite(text.data(), 1, text.size(), to_stderr ? stderr : stdout);
      if (Recording* recording = Recording::active()) recording->output(OutputPhase::kRunTime, text, to_stderr);
    };
    return standard;
  }();
  return runtime;
}

}  // namespace tracescope
