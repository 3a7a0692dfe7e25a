#include "viz/layout/chain_placement.h"

#include <algorithm>
#include <array>

namespace tracescope::inline viz {
namespace {

/// Each is the nodes of one line, from the top.
std::vector<std::vector<int32_t>> lanes_of(const PlacementJob& job) {
  const auto is_lane = [&](int32_t node) { return job.nodes[node].width == kLaneWidth; };
  std::vector<int32_t> next(job.nodes.size(), -1);
  std::vector<bool> continues(job.nodes.size());
  for (const PlacementJob::Edge& edge : job.edges) {
    if (!is_lane(edge.from) || !is_lane(edge.to) || next[edge.from] >= 0 || continues[edge.to]) continue;
    next[edge.from] = edge.to;
    continues[edge.to] = true;
  }
  std::vector<std::vector<int32_t>> lanes;
  for (int32_t first = 0; first < std::ssize(job.nodes); ++first) {
    if (!is_lane(first) || continues[first]) continue;
    lanes.emplace_back();
    for (int32_t node = first; node >= 0; node = next[node]) lanes.back().push_back(node);
  }
  return lanes;
}

}  // namespace

std::optional<Placement> chain_placement(const PlacementJob& job) {
  const int32_t row_count = std::ranges::max(job.nodes, {}, &PlacementJob::Node::row).row + 1;
  /// What stands in one row on one side of the column.
  struct Flank {
    int32_t extent = 0;
    int32_t from_above = 0;  ///< Lanes that are also in the row above.
  };
  std::array<std::vector<Flank>, 2> sides;
  sides[0].resize(row_count + 1);
  for (const PlacementJob::Node& node : job.nodes) {
    if (node.width == kLaneWidth) continue;
    if (sides[0][node.row].extent > 0) return std::nullopt;
    sides[0][node.row].extent = node.width / 2 + 1;
  }
  sides[1] = sides[0];

  std::vector<std::vector<int32_t>> lanes = lanes_of(job);
  std::ranges::stable_sort(lanes, {}, &std::vector<int32_t>::size);
  Placement centres(job.nodes.size());
  for (const std::vector<int32_t>& lane : lanes) {
    const int32_t top = job.nodes[lane.front()].row;
    // The lines that it would cross on its way out and back in, and then how far out it would be.
    const auto cost_on = [&](const std::vector<Flank>& side) {
      const auto rows = std::span(side).subspan(top, lane.size());
      return std::pair(side[top].from_above + side[top + lane.size()].from_above,
                       std::ranges::max(rows, {}, &Flank::extent).extent + kNodeGap);
    };
    const bool goes_left = cost_on(sides[0]) < cost_on(sides[1]);
    std::vector<Flank>& side = sides[goes_left ? 0 : 1];
    const int32_t distance = cost_on(side).second;
    for (const int32_t node : lane) {
      centres[node] = goes_left ? -distance : distance;
      side[job.nodes[node].row].extent = distance;
      side[job.nodes[node].row].from_above += node == lane.front() ? 0 : 1;
    }
  }
  return centres;
}

}  // namespace tracescope::inline viz
