#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "app/workspace/debug/breakpoint.h"
#include "app/workspace/debug/prepared_run.h"
#include "engine/run/nonfinite.h"

namespace tracescope {

/// One run of a graph, in terms of its picture's ops. A command only sets a goal, and `advance` works towards it for
/// as long as it is allowed, so any run can be stopped. For one thread at a time.
class Debugger {
 public:
  /// What is known of an op from the steps computed so far.
  struct Record {
    int64_t first_step = -1;
    int64_t first_skipped = -1;  ///< The step after which it was first passed over as dead.
    float seconds = 0;           ///< Of all its runs.
    int64_t output_bytes = 0;    ///< The most of any run.
  };

  /// Throws EngineError.
  explicit Debugger(PreparedRun prepared, HistoryBudget budget = {});

  /// Its graph and runtime have gone to the stepper.
  const PreparedRun& setup() const { return setup_; }
  const FlatGraph& flat() const { return *setup_.flat; }
  const Stepper& stepper() const { return stepper_; }
  /// The step that was taken last; null before the first.
  const Stepper::Entry* current() const { return stepper_.recent(); }
  /// The op that a step ran, or the innermost call around it that is opened; kNoOp for the stand-in of a fed tensor.
  OpId op_of(const Step& step) const { return op_at(step, step.node); }
  OpId current_op() const { return current() != nullptr ? op_of(current()->step) : kNoOp; }
  const Record& record(OpId op) const { return records_[op]; }
  bool has_run(OpId op) const { return records_[op].first_step >= 0 && records_[op].first_step < stepper_.position(); }
  /// How many steps before the current one any of these ops last ran, as `Stepper::recent` takes it. Nothing if none
  /// has run, or the step is no longer kept. `ops` must be sorted.
  std::optional<int64_t> steps_since(const std::vector<OpId>& ops) const;
  /// The position just after the latest of these ops' first runs so far, or 0 if none of them has ever run.
  int64_t position_after(const std::vector<OpId>& ops) const;
  /// The run's length if it is known, and otherwise a guess that grows.
  int64_t expected_length() const;

  void step() { seek(stepper_.position() + 1); }
  void back() { seek(stepper_.position() - 1); }
  void seek(int64_t position);
  /// All of these also stop at a breakpoint.
  void resume();
  /// To the op's next run; if it has none, back to its first.
  void run_to(OpId op) { run_to_last_of({op}); }
  /// Until all of these have run, or else to the last of them that does. If all have run, as `run_to` the last.
  /// There must be at least one.
  void run_to_last_of(const std::vector<OpId>& ops);
  /// Takes one step, and goes on for as long as the next op is one of those that `group_of` gives for the op of that
  /// step.
  void run_through(std::function<std::function<bool(OpId)>(OpId first)> group_of);
  /// To the first op that is not one of these.
  void run_while_then_step(std::function<bool(OpId)> is_inside);
  /// To the current op in its loop's next round, or to the end of the loop.
  void run_to_next_iteration();
  /// From the start if `from_start`, and otherwise from here.
  void run_to_nonfinite(bool from_start);
  void pause();

  bool is_running() const { return static_cast<bool>(goal_); }
  /// Returns when the goal is reached, or after the first op that ends later than `deadline`.
  void advance(std::chrono::steady_clock::time_point deadline);
  /// Why it stopped, unless that is just what was asked for.
  const std::string& stop_reason() const { return stop_reason_; }
  /// Set while it stands at what `run_to_nonfinite` found.
  const std::optional<NonFinite>& nonfinite() const { return nonfinite_; }

  std::vector<Breakpoint> breakpoints;
  /// Per op: `run_to_nonfinite` passes it by.
  std::vector<bool> is_excused;
  bool excuses_infinity = false;
  /// Called for every step that is computed for the first time.
  std::function<void(OpId, const Stepper::Entry&)> on_new_step;

 private:
  enum class Verdict { kGoOn, kStop, kStopBefore };
  using Goal = std::function<Verdict(OpId, const Stepper::Entry&)>;

  OpId op_at(const Step& step, NodeId node) const;
  void pursue(Goal goal, std::function<void()> at_end = {});
  void note_new_step(OpId op, const Stepper::Entry& entry);

  PreparedRun setup_;
  Stepper stepper_;
  std::vector<Record> records_;
  int64_t needed_count_;
  Goal goal_;
  std::function<void()> at_end_;
  bool heeds_breakpoints_ = false;
  std::string stop_reason_;
  std::optional<NonFinite> nonfinite_;
};

}  // namespace tracescope
