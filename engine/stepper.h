#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/executor.h"
#include "formats/module.h"
#include "formats/trace_log.h"

namespace tracescope {

/// A stepper stops with a message once its history holds this much.
inline constexpr int64_t kMaxStepHistoryBytes = int64_t{1} << 30;

/// Replays one recorded call forwards and backwards. Values never change once computed, so going back only moves a
/// cursor through the steps already taken, and going forward again shows the same values. It works on its own copies
/// of the variables. Not thread-safe.
class Stepper {
 public:
  struct Entry {
    Step step;  ///< Its node ids are those of the module's graphs.
    std::string printed;
    std::string error;  ///< If the op failed, which ends the run.
    /// The variables that the op changed, as they are after it.
    std::vector<std::pair<std::string, Array>> changed_variables;
  };

  /// `values` has one entry per input of `trace`, whose graph `module` holds.
  /// Throws EngineError if they do not fit each other.
  Stepper(const Module& module, const TraceRecord& trace, const std::vector<InputValue>& values);

  /// The number of steps that are shown as done.
  size_t position() const { return position_; }
  /// Every step computed so far, those after `position` included.
  const std::vector<Entry>& history() const { return history_; }
  bool at_end() const { return position_ == history_.size() && (stopped_ || executor_->finished()); }
  /// The number of ops in the outermost graph that the call runs.
  size_t top_level_op_count() const { return graph_->plan().instructions.size(); }

  /// These return false if there is no step to take.
  bool forward();
  bool back();
  /// Moves within the steps computed so far.
  void seek(size_t position) { position_ = std::min(position, history_.size()); }

 private:
  void compute_next();

  std::shared_ptr<OpGraph> graph_;
  Runtime runtime_;
  std::unique_ptr<Executor> executor_;
  std::vector<Entry> history_;
  size_t position_ = 0;
  int64_t history_bytes_ = 0;
  bool stopped_ = false;
};

}  // namespace tracescope
