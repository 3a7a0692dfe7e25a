#pragma once

#include <span>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// The nodes that one run needs, in the order in which they run: program order, except that a node waits for its
/// inputs, a constant or variable comes just before its first use, and a TensorFlow 1 loop is in one piece.
struct Schedule {
  /// A node, or with kNoNode the end of a loop's body.
  struct Entry {
    NodeId node = kNoNode;
    int32_t loop = -1;  ///< The innermost one around it.
  };

  /// Throws EngineError if the needed nodes form a cycle that is no loop, or lack an input.
  Schedule(const OpGraph& graph, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
           std::span<const NodeId> targets);

  std::vector<Entry> entries;
  int32_t loop_count = 0;
  /// Per node: the loop that an Enter leads into. Empty if there are no loops.
  std::vector<int32_t> entered_loops;
};

}  // namespace tracescope::inline engine
