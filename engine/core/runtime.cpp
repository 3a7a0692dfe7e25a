#include "engine/core/runtime.h"

#include <atomic>
#include <cstdio>

#include "engine/core/context.h"
#include "engine/core/error.h"

namespace tracescope::inline engine {

namespace {

std::atomic<void (*)(std::string_view, bool)> print_listener = nullptr;

}  // namespace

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
  const VariableState* const variable = find_state<VariableState>(handle);
  if (variable == nullptr) return {};
  const EngineLock lock = lock_shared_state();
  return variable->value.has_value() ? variable->value.type() : variable->type;
}

Array Runtime::adopt(std::shared_ptr<Resource> resource) {
  if (resources_.size() == resources_.capacity()) {
    std::erase_if(resources_, [](const auto& known) { return known.expired(); });
  }
  resources_.push_back(resource);
  return handle_to(std::move(resource), DType::kResource);
}

Runtime::Snapshot Runtime::snapshot() const {
  Snapshot taken{{}, named_resources, random_positions, unseeded_draws};
  for (const auto& known : resources_) {
    if (const auto resource = known.lock()) taken.resources.emplace_back(resource, resource->snapshot());
  }
  return taken;
}

void Runtime::restore(const Snapshot& snapshot) {
  resources_.clear();
  for (const auto& [resource, state] : snapshot.resources) {
    resource->restore(*state);
    resources_.push_back(resource);
  }
  named_resources = snapshot.named_resources;
  random_positions = snapshot.random_positions;
  unseeded_draws = snapshot.unseeded_draws;
}

void listen_to_eager_prints(void (*listener)(std::string_view text, bool to_stderr)) { print_listener = listener; }

Runtime& eager_runtime() {
  static Runtime runtime = [] {
    Runtime standard;
    standard.print = [](std::string_view text, bool to_stderr) {
      std::fwrite(text.data(), 1, text.size(), to_stderr ? stderr : stdout);
      if (const auto listener = print_listener.load()) listener(text, to_stderr);
    };
    return standard;
  }();
  return runtime;
}

}  // namespace tracescope::inline engine
