#pragma once

#include <span>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// The type of a node that a run was found not to need. It orders the nodes around it, and is itself no step.
inline constexpr std::string_view kLeftOutOp = "_LeftOut";

/// A Schedule as instructions whose values live in numbered slots. It refers to its graph, which must outlive it.
class Plan {
 public:
  enum class Kind : uint8_t { kKernel, kFed, kResult, kCall, kIf, kCase, kWhile, kMerge, kNextIteration, kLoopEnd };

  struct Instruction {
    NodeId node = kNoNode;  ///< kNoNode only for kLoopEnd.
    Kind kind = Kind::kKernel;
    int32_t loop = -1;  ///< The innermost TensorFlow 1 loop around it.
    int32_t first_output = 0;
    std::vector<int32_t> inputs;     ///< Slots.
    std::vector<int32_t> last_uses;  ///< Slots that nothing needs after this instruction.
  };

  /// Of TensorFlow 1. Its instructions run again for as long as a NextIteration gets a live value.
  struct Loop {
    size_t start = 0;
    std::vector<int32_t> first_round_slots;  ///< Of the Enters that are not constant.
    /// The positions of its NextIterations, whose slots are filled only when a round ends.
    std::vector<size_t> carriers;
  };

  /// Throws EngineError if the needed nodes form a cycle or read an output that does not exist.
  Plan(const OpGraph& graph, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
       std::span<const NodeId> targets);

  const OpGraph& graph;
  std::vector<Instruction> instructions;
  std::vector<Loop> loops;
  std::vector<int32_t> feed_slots;
  std::vector<int32_t> fetch_slots;
  std::vector<bool> is_fed;  ///< Per slot.

 private:
  void find_last_uses();
};

/// How to run a finished body from its inputs. Made on first use, and kept by the graph.
const Plan& plan_of(const OpGraph& body);

/// The functions that a call, branch or loop may run, each with the role by which a picture names it.
std::vector<std::pair<std::string, std::string>> bodies_of(const OpGraph& graph, const OpNode& node);

}  // namespace tracescope::inline engine
