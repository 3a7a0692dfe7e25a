#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/core/resource.h"
#include "formats/values/array.h"

namespace tracescope::inline engine {

/// An assignment replaces `value`, so earlier reads keep what they saw.
struct VariableState {
  static constexpr std::string_view kKind = "a variable";
  std::vector<Array> held_values() const { return {value}; }

  std::string name;
  TensorType type;
  Array value;  ///< Empty until initialised.
  bool is_trainable = false;
};

inline bool is_variable_handle(const Array& value) { return find_state<VariableState>(value) != nullptr; }
/// Valid as long as the handle. Throws EngineError if it is no variable's.
inline VariableState& state_of(const Array& handle) { return state_as<VariableState>(handle); }
/// Throws EngineError if the variable is not initialised or not of this dtype.
Array variable_value(const Array& handle, DType dtype);
/// The type of what a variable holds; unknown for any other value.
TensorType held_type(const Array& handle);

/// The state that ops share while they run. A Session and a stepper each have their own. Not thread-safe.
class Runtime {
 public:
  /// Receives what `tf.print` writes.
  std::function<void(std::string_view text, bool to_stderr)> print;
  /// Called now and then during a long run; it may throw to stop it.
  std::function<void()> check_interrupt;
  /// Runs the Python function that a `tf.py_function` registered. Only a live script has one.
  std::function<std::vector<Array>(const std::string& token, std::span<const Array> inputs)> call_python;
  /// The handles of an explicit graph's resources, by shared name.
  std::map<std::string, Array> named_resources;
  /// How far each seeded random op has advanced, by node and seeds.
  std::map<std::tuple<uint64_t, int64_t, int64_t>, uint64_t> random_positions;
  /// If set, ops without a seed draw from this one, so that a replay gives the same numbers.
  std::optional<uint64_t> replay_seed;
  uint64_t unseeded_draws = 0;
  /// If set, it sees each kernel's inputs first.
  std::function<void(std::span<const Array> inputs)> before_kernel;
  /// Set only while a saved model's variables are being loaded. An empty `slice` asks for the whole tensor.
  std::function<Array(const std::string& key, const std::string& slice)> read_checkpoint;
  /// The content of one of a saved model's assets. Set only while such a model is being loaded. It throws for any
  /// other path.
  std::function<std::string(const std::string& path)> read_asset;

  /// Returns the handle of a new resource, which snapshots will include.
  template <typename State>
  Array add_resource(State state) {
    return adopt(std::make_shared<ResourceOf<State>>(std::move(state)));
  }
  Array add_variable(VariableState state) { return add_resource(std::move(state)); }

  /// All that running can change. Values are shared, not copied.
  struct Snapshot {
    /// Each resource, with its state at the time.
    std::vector<std::pair<std::shared_ptr<Resource>, std::shared_ptr<const Resource>>> resources;
    std::map<std::string, Array> named_resources;
    std::map<std::tuple<uint64_t, int64_t, int64_t>, uint64_t> random_positions;
    uint64_t unseeded_draws = 0;
  };
  Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);

 private:
  Array adopt(std::shared_ptr<Resource> resource);

  std::vector<std::weak_ptr<Resource>> resources_;
};

/// The runtime of eager ops and function calls. By default it prints to the standard streams.
Runtime& eager_runtime();
/// `listener` also gets what that default prints, until null replaces it. Thread-safe.
void listen_to_eager_prints(void (*listener)(std::string_view text, bool to_stderr));

}  // namespace tracescope::inline engine
