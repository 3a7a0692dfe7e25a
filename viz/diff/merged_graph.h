#pragma once

#include <string>
#include <vector>

#include "viz/diff/graph_diff.h"

namespace tracescope::inline viz {

/// On a merged graph's nodes: the name of the Change, a list of the differences, and the op's path in the earlier
/// graph.
inline constexpr std::string_view kChangeAttr = "_change";
inline constexpr std::string_view kDifferencesAttr = "_differences";
inline constexpr std::string_view kEarlierNameAttr = "_earlier_name";
/// The type of the node that lies on an edge which only the earlier graph has, between two ops that both have.
inline constexpr std::string_view kRemovedEdgeOp = "RemovedEdge";

/// The later of two compared graphs, with the removed ops put back where they were, for drawing only. Function bodies
/// become name scopes, and large constants lose their values.
struct MergedGraph {
  explicit MergedGraph(const GraphDiff& diff);

  Bytes graph_def;
  /// Per node: its op in the later graph, or kNoOp if it was removed or stands for an edge.
  std::vector<OpId> later_ops;
  /// Per change of the diff.
  std::vector<NodeId> changed_nodes;
};

/// Of an op in a merged graph.
Change change_of(const FlatGraph& merged, OpId op);

}  // namespace tracescope::inline viz
