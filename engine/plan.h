#pragma once

#include <span>
#include <vector>

#include "engine/op_graph.h"

namespace tracescope {

/// The nodes that one run needs, in the order in which they run: program order, except where a node must wait.
/// It refers to its graph, which must outlive it. Values live in numbered slots.
class Plan {
 public:
  struct Instruction {
    NodeId node = kNoNode;
    bool is_fed = false;             ///< The caller supplies its outputs.
    std::vector<int32_t> inputs;     ///< Slots.
    std::vector<int32_t> last_uses;  ///< Slots that nothing needs after this instruction.
    int32_t first_output = 0;
  };

  /// Throws EngineError if the needed nodes form a cycle or read an output that does not exist.
  Plan(const OpGraph& graph, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
       std::span<const NodeId> targets);

  const OpGraph& graph;
  std::vector<Instruction> instructions;
  std::vector<int32_t> feed_slots;
  std::vector<int32_t> fetch_slots;
  int32_t slot_count = 0;
};

}  // namespace tracescope
