#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

struct TapeOptions {
  bool persistent = false;  ///< Whether `gradient` may be called more than once.
  bool watches_variables = true;
};

/// `tf.GradientTape`: remembers the ops that depend on watched tensors, eager or traced, and differentiates them.
/// It keeps their inputs and outputs alive. It belongs to the thread that starts it. Methods throw EngineError.
class Tape {
 public:
  explicit Tape(TapeOptions options = {}) : options_(options) {}
  ~Tape() { stop(); }
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  void start();
  void stop();
  bool is_recording() const;
  /// A variable is watched through its handle.
  void watch(const Tensor& tensor);
  void reset();
  /// The handles of the variables that it has seen, in the order of their creation.
  Tensors watched_variables() const;

  /// The gradient of the sum of `targets` for each source; no tensor where they do not depend on it. `seeds` is empty
  /// or has one weight per target, which may be absent. Traced, the new nodes are named under "gradient_tape/".
  Tensors gradient(const Tensors& targets, const Tensors& sources, const Tensors& seeds = {});
  /// The same, but it never uses the tape up: a Jacobian asks once for each row.
  Tensors gradient_of_many(const Tensors& targets, const Tensors& sources, const Tensors& seeds);

  // For the engine.
  static bool any_active();
  /// How many times a result of these inputs could be differentiated by the tapes that are active now.
  static int orders_wanted(const Tensors& inputs);
  static void record(const OpNode& node, const Tensors& inputs, const Tensors& outputs);
  /// `rule` gets zeros in place of a missing gradient only for the first `zeroed_outputs`.
  static void record(GradientRule rule, const Tensors& inputs, const Tensors& outputs, size_t zeroed_outputs);

 private:
  struct Entry {
    std::shared_ptr<const GradientRule> custom_rule;
    const OpDef* def = nullptr;
    Attrs attrs;
    Tensors inputs;
    Tensors outputs;
    std::string scope;          ///< Of the backward ops; empty to leave the current one.
    size_t zeroed_outputs = 0;  ///< The first so many get zeros in place of a missing gradient.
    /// Of the first output when it was made. A reduction's is refined just afterwards, too late for TensorFlow's tape.
    bool had_unknown_rank = false;
    bool hands_on_slices = false;  ///< Eagerly, only reads and identities do.
  };
  class Backpropagation;
  static constexpr int32_t kWatched = -1;

  bool depends_on_watched(const Tensors& inputs);
  bool follows(const Tensor& tensor);
  void add(Entry entry);

  TapeOptions options_;
  bool is_spent_ = false;
  std::vector<Entry> entries_;
  /// By tensor id: the entry that made it, or kWatched.
  std::unordered_map<uint64_t, int32_t> producers_;
  std::map<uint64_t, Tensor> variables_;
};

/// Hides the active tapes of this thread for its lifetime.
class TapePause {
 public:
  TapePause();
  ~TapePause();
  TapePause(const TapePause&) = delete;
  TapePause& operator=(const TapePause&) = delete;
};

}  // namespace tracescope::inline engine
