#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/core/runtime.h"
#include "engine/run/outside_ops.h"
#include "engine/run/plan.h"

namespace tracescope::inline engine {

/// Calls, branches and loops may nest this deeply.
inline constexpr size_t kMaxCallDepth = 1000;

/// A call, branch or loop that execution is inside of.
struct CallSite {
  NodeId node = kNoNode;  ///< In the enclosing graph.
  const OpGraph* body = nullptr;
  int32_t body_index = 0;  ///< Among the node's `bodies_of`.
};

/// One op that has run. A call, branch or loop counts as run after the ops inside it.
struct Step {
  std::vector<CallSite> path;  ///< From the outermost graph inwards.
  const OpGraph* graph = nullptr;
  NodeId node = kNoNode;
  int64_t iteration = -1;  ///< Of the innermost loop around it, from 0.
  Arrays inputs;
  Arrays outputs;  ///< One without a value is dead: the side of a Switch that was not taken.
  /// The nodes of its graph that were passed over right after it, because an input of theirs was dead.
  std::vector<NodeId> skipped;
  bool is_fed_back = false;  ///< Its outputs are recorded ones.
};

/// Runs a plan one op at a time, with its own stack of frames: running is stepping without stopping. A copy goes on
/// from the same place, given a runtime that is restored to that moment.
/// The plan, its graphs, the runtime and `outside` must outlive it. Not thread-safe.
class Executor {
 public:
  /// One value per feed of the plan. Throws EngineError if the count is wrong.
  Executor(const Plan& plan, Arrays feeds, Runtime& runtime, OutsideOps* outside = nullptr);

  bool finished() const { return frames_.size() == 1 && frames_[0].finished(); }
  /// Runs the next op and describes it in `report`, if given. If the op fails this throws EngineError, and `report`
  /// holds all but the outputs. Must not be called when finished.
  void step(Step* report = nullptr);
  /// After a failure: leaves the op's outputs dead and moves on.
  void skip_failed();
  /// Runs to the end and returns the plan's fetches.
  Arrays finish();

  /// Every value that it holds on to, empty slots too.
  void for_each_value(const std::function<void(const Array&)>& visit) const;

 private:
  struct Frame {
    const Plan* plan;
    size_t position = 0;
    Arrays slots;
    std::vector<bool> is_dead;    ///< Per node; empty until one is.
    std::vector<int64_t> rounds;  ///< Per TensorFlow 1 loop.
    // Of the call, branch or loop at `position`, while it runs.
    int32_t body_index = 0;
    Arrays loop_values;
    int64_t iteration = 0;

    bool finished() const { return position == plan->instructions.size(); }
    const Plan::Instruction& instruction() const { return plan->instructions[position]; }
    const OpNode& node() const { return plan->graph.node(instruction().node); }
    Arrays gather(const std::vector<int32_t>& from) const;
    bool next_is_dead() const;
    void store(Arrays outputs, bool died);
    void end_round();
    void settle(Step* report);
  };

  void push(const Plan& plan, Arrays feeds);
  void enter(int32_t body_index, Arrays arguments);
  bool try_enter(Arrays& inputs);
  std::optional<Arrays> leave();
  Arrays compute(const Arrays& inputs, Step* report);
  std::string place() const;
  void describe(Step& report, const Arrays& inputs) const;
  void complete(Arrays outputs, Step* report);

  Runtime* runtime_;
  OutsideOps* outside_;
  std::map<std::string, int64_t> outside_runs_;  ///< By place.
  std::vector<Frame> frames_;
};

/// Whether a value selects the `then` branch or continues a loop.
bool is_true(const Array& condition);

}  // namespace tracescope::inline engine
