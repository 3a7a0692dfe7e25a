#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/run/executor.h"

namespace tracescope::inline engine {

/// What a stepper may hold beyond the run's own values. With zeros, it keeps only the latest step.
struct HistoryBudget {
  int64_t step_bytes = int64_t{384} << 20;
  int64_t snapshot_bytes = int64_t{128} << 20;
};

/// Runs a graph forwards and backwards. The latest steps are kept whole, so moving among them costs nothing. An
/// earlier one is computed again from the snapshot before it, with the same variables and random numbers.
/// Not thread-safe.
class Stepper {
 public:
  /// A variable that an op was given.
  struct VariableUse {
    std::string name;
    Array before;
    Array after;

    bool has_changed() const { return before.data() != after.data(); }
  };

  struct Entry {
    Step step;  ///< A TensorFlow 1 variable among its inputs and outputs is replaced by its value.
    std::vector<VariableUse> variables;
    std::string printed;
    std::string error;  ///< If the op failed, which ends the run.
    float seconds = 0;
    int64_t new_bytes = 0;  ///< Of the values that it made.
  };

  /// Runs the graph's `control_outputs`; it must have no parameters. `outside` must outlive it. Throws EngineError if
  /// it cannot be planned.
  Stepper(std::shared_ptr<OpGraph> graph, Runtime runtime, HistoryBudget budget = {}, OutsideOps* outside = nullptr);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  /// The number of steps that count as done.
  int64_t position() const { return position_; }
  /// The furthest that it has ever been.
  int64_t furthest() const { return furthest_; }
  /// Whether `furthest` is the end of the run.
  bool has_seen_end() const { return has_seen_end_; }
  bool at_end() const { return has_seen_end_ && position_ == furthest_; }
  /// The step that is `distance` before the latest one done; null if there is none, or it is no longer kept.
  /// Valid until the next move.
  const Entry* recent(int64_t distance = 0) const;
  /// What the steps and snapshots hold now.
  int64_t history_bytes() const { return entry_bytes_ + snapshot_bytes_; }

  /// Returns false if there is no step to take.
  bool forward();
  /// Goes as near to `target` as it can without computing, and never beyond it. `forward` does the rest.
  void jump_towards(int64_t target);

 private:
  struct Snapshot {
    int64_t position;
    Executor executor;
    Runtime::Snapshot runtime;
  };

  void compute_next();
  void note_variables(Entry& entry);
  void take_snapshot();
  void account_for(const Snapshot& snapshot, int change);

  std::shared_ptr<OpGraph> graph_;
  Runtime runtime_;
  HistoryBudget budget_;
  Executor executor_;  ///< It is where the entries end.
  std::deque<Entry> entries_;
  int64_t first_entry_ = 0;
  int64_t entry_bytes_ = 0;
  int64_t position_ = 0;
  int64_t furthest_ = 0;
  bool has_seen_end_ = false;

  std::vector<Snapshot> snapshots_;
  /// How many snapshots hold each buffer, which is counted once.
  std::unordered_map<const void*, int> holders_;
  int64_t snapshot_bytes_ = 0;
  double seconds_between_snapshots_;
  double seconds_since_snapshot_ = 0;
};

}  // namespace tracescope::inline engine
