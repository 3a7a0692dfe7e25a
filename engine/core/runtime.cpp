#include "engine/core/runtime.h"

#include <cstdio>

#include "engine/tracing/recording.h"

namespace tracescope {

Array make_variable_handle(VariableState state) {
  return Array::handle(DType::kResource, std::make_shared<VariableState>(std::move(state)));
}

VariableState& state_of(const Array& handle) {
  require(is_variable_handle(handle), "it needs a variable, not a value");
  return *handle.target<VariableState>();
}

Array variable_value(const Array& handle, DType dtype) {
  const VariableState* const variable = &state_of(handle);
  if (!variable->value.has_value()) {
    fail(ErrorKind::kFailedPrecondition, "the variable '{}' is not initialised; run its initializer first",
         variable->name);
  }
  require(variable->value.dtype() == dtype, "the variable '{}' is not {}", variable->name, dtype_name(dtype));
  return variable->value;
}

TensorType held_type(const Array& handle) {
  if (!is_variable_handle(handle)) return {};
  const auto variable = handle.target<VariableState>();
  return variable->value.has_value() ? variable->value.type() : variable->type;
}

Array Runtime::add_variable(VariableState state) {
  if (variables_.size() == variables_.capacity())
    std::erase_if(variables_, [](const auto& variable) { return variable.expired(); });
  Array handle = make_variable_handle(std::move(state));
  variables_.push_back(handle.target<VariableState>());
  return handle;
}

Runtime::Snapshot Runtime::snapshot() const {
  Snapshot taken{{}, named_variables, random_positions, unseeded_draws};
  for (const auto& known : variables_) {
    if (const auto variable = known.lock()) taken.variables.emplace_back(variable, *variable);
  }
  return taken;
}

void Runtime::restore(const Snapshot& snapshot) {
  variables_.clear();
  for (const auto& [variable, state] : snapshot.variables) {
    *variable = state;
    variables_.push_back(variable);
  }
  named_variables = snapshot.named_variables;
  random_positions = snapshot.random_positions;
  unseeded_draws = snapshot.unseeded_draws;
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
