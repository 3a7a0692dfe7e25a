#pragma once

// The one question that Graphviz is asked: given rows of nodes, where does each go from left to right?

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tracescope::inline viz {

inline constexpr int32_t kNodeGap = 18;
/// Of a node that only carries a line through a row. Every box is wider.
inline constexpr int32_t kLaneWidth = 2;

/// A connected graph in which every edge goes from one row to the next. It holds no names, so scopes of the same
/// structure are the same job.
struct PlacementJob {
  struct Node {
    int32_t row = 0;
    int32_t width = 0;
  };
  struct Edge {
    int32_t from = 0;
    int32_t to = 0;
    int32_t weight = 1;  ///< How much it matters that the edge is straight.
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;

  /// As it travels to a worker, which is also its key in the cache.
  std::vector<int32_t> encode() const;
  static std::optional<PlacementJob> decode(std::span<const int32_t> words);
};

/// The x of each node's centre.
using Placement = std::vector<int32_t>;

/// Puts each node under those that feed it, without untangling anything. Near-linear, and cannot fail.
Placement plain_placement(const PlacementJob& job);

/// Whether the placement has one entry per node and no two nodes overlap.
bool is_valid_placement(const PlacementJob& job, const Placement& placement);

}  // namespace tracescope::inline viz
