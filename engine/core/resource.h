#pragma once

// What a handle refers to: a variable, a list, and whatever else an op keeps between runs. A graph from a file can wire
// any handle into any op, so every use asks for the kind that it needs, and a wrong one is an error.

#include <memory>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline engine {

/// Shared by all copies of its handle. Not thread-safe.
class Resource {
 public:
  virtual ~Resource() = default;

  /// For messages, with its article: "a variable".
  virtual std::string_view kind() const = 0;
  /// A copy of its state, for stepping back. Tensors are shared, not copied.
  virtual std::shared_ptr<const Resource> snapshot() const = 0;
  /// `earlier` must be one of its own snapshots.
  virtual void restore(const Resource& earlier) = 0;
  /// The tensors that it keeps alive, so that the memory of snapshots can be counted.
  virtual std::vector<Array> held_values() const = 0;
};

/// Makes a resource of any `State` that is cheap to copy and names its kind in `kKind`. It may have `held_values`.
template <typename State>
class ResourceOf final : public Resource {
 public:
  explicit ResourceOf(State initial) : state(std::move(initial)) {}

  std::string_view kind() const override { return State::kKind; }
  std::shared_ptr<const Resource> snapshot() const override { return std::make_shared<ResourceOf>(state); }
  void restore(const Resource& earlier) override { state = static_cast<const ResourceOf&>(earlier).state; }
  std::vector<Array> held_values() const override {
    if constexpr (requires { state.held_values(); }) return state.held_values();
    return {};
  }

  State state;
};

/// `dtype` is kResource, kReference or kVariant.
inline Array handle_to(std::shared_ptr<Resource> resource, DType dtype) {
  return Array::handle(dtype, std::move(resource));
}

template <typename State>
Array make_handle(State state, DType dtype = DType::kResource) {
  return handle_to(std::make_shared<ResourceOf<State>>(std::move(state)), dtype);
}

/// Null for an ordinary tensor.
Resource* find_resource(const Array& value);

/// Null unless the value is a handle of that kind. Valid as long as the handle.
template <typename State>
State* find_state(const Array& value) {
  Resource* const resource = find_resource(value);
  if (resource == nullptr || typeid(*resource) != typeid(ResourceOf<State>)) return nullptr;
  return &static_cast<ResourceOf<State>*>(resource)->state;
}

[[noreturn]] void throw_wrong_handle(const Array& value, std::string_view wanted_kind);

/// The same, but it throws EngineError, naming both kinds.
template <typename State>
State& state_as(const Array& value) {
  State* const state = find_state<State>(value);
  if (state == nullptr) throw_wrong_handle(value, State::kKind);
  return *state;
}

}  // namespace tracescope::inline engine
