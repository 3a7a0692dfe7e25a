#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/values/array.h"

namespace tracescope {

/// What a resource handle refers to. An assignment replaces `value`, so earlier reads keep what they saw.
struct VariableState {
  std::string name;
  TensorType type;
  Array value;  ///< Empty until initialised.
  bool is_trainable = false;
  // For a TensorFlow 1 TensorArray: whether writes add up, and the arrays of its gradients by their source.
  bool accumulates = false;
  std::map<std::string, Array> gradients;
};

Array make_variable_handle(VariableState state);
inline bool is_variable_handle(const Array& value) {
  return value.dtype() == DType::kResource || value.dtype() == DType::kReference;
}
/// Valid as long as the handle. Throws EngineError if it is none.
VariableState& state_of(const Array& handle);
/// Throws EngineError if the variable is not initialised or not of this dtype.
Array variable_value(const Array& handle, DType dtype);
/// The type of what a handle holds; unknown for any other value.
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
  /// The variables of an explicit graph, by shared name.
  std::map<std::string, Array> named_variables;
  /// How far each seeded random op has advanced, by node and seeds.
  std::map<std::tuple<uint64_t, int64_t, int64_t>, uint64_t> random_positions;
  /// If set, ops without a seed draw from this one, so that a replay gives the same numbers.
  std::optional<uint64_t> replay_seed;
  uint64_t unseeded_draws = 0;
  /// If set, it sees each kernel's inputs first.
  std::function<void(std::span<const Array> inputs)> before_kernel;
  /// Set only while a saved model's variables are being loaded.
  std::function<Array(const std::string& key)> read_checkpoint;

  /// Returns the handle of a new variable, which snapshots will include.
  Array add_variable(VariableState state);

  /// All that running can change. Values are shared, not copied.
  struct Snapshot {
    std::vector<std::pair<std::shared_ptr<VariableState>, VariableState>> variables;
    std::map<std::string, Array> named_variables;
    std::map<std::tuple<uint64_t, int64_t, int64_t>, uint64_t> random_positions;
    uint64_t unseeded_draws = 0;
  };
  Snapshot snapshot() const;
  void restore(const Snapshot& snapshot);

 private:
  std::vector<std::weak_ptr<VariableState>> variables_;
};

/// The runtime of eager ops and function calls. By default it prints to the standard streams, and records.
Runtime& eager_runtime();

}  // namespace tracescope
