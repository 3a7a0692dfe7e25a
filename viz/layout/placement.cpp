#include "viz/layout/placement.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace tracescope::inline viz {

std::vector<int32_t> PlacementJob::encode() const {
  std::vector<int32_t> words = {static_cast<int32_t>(nodes.size())};
  for (const Node& node : nodes) words.insert(words.end(), {node.row, node.width});
  for (const Edge& edge : edges) words.insert(words.end(), {edge.from, edge.to, edge.weight});
  return words;
}

std::optional<PlacementJob> PlacementJob::decode(std::span<const int32_t> words) {
  if (words.empty() || words[0] < 0 || words[0] > (std::ssize(words) - 1) / 2) return std::nullopt;
  const int32_t count = words[0];
  PlacementJob job;
  for (words = words.subspan(1); std::ssize(job.nodes) < count; words = words.subspan(2))
    job.nodes.push_back({words[0], words[1]});
  for (; words.size() >= 3; words = words.subspan(3)) {
    if (std::min(words[0], words[1]) < 0 || std::max(words[0], words[1]) >= count) return std::nullopt;
    job.edges.push_back({words[0], words[1], words[2]});
  }
  return job;
}

Placement plain_placement(const PlacementJob& job) {
  std::vector<std::vector<int32_t>> sources(job.nodes.size());
  for (const PlacementJob::Edge& edge : job.edges) sources[edge.to].push_back(edge.from);
  std::vector<std::vector<int32_t>> rows;
  for (int32_t node = 0; node < std::ssize(job.nodes); ++node) {
    if (std::ssize(rows) <= job.nodes[node].row) rows.resize(job.nodes[node].row + 1);
    rows[job.nodes[node].row].push_back(node);
  }

  Placement centres(job.nodes.size());
  for (std::vector<int32_t>& row : rows) {
    for (const int32_t node : row) {
      int64_t total = 0;
      for (const int32_t source : sources[node]) total += centres[source];
      centres[node] = static_cast<int32_t>(total / std::max<int64_t>(1, std::ssize(sources[node])));
    }
    std::ranges::stable_sort(row, {}, [&](int32_t node) { return centres[node]; });
    // Push overlapping nodes to the right, then move the whole row back by the average push.
    int64_t pushed = 0;
    for (size_t index = 1; index < row.size(); ++index) {
      const int32_t distance = (job.nodes[row[index - 1]].width + job.nodes[row[index]].width) / 2 + kNodeGap;
      const int32_t push = std::max(0, centres[row[index - 1]] + distance - centres[row[index]]);
      centres[row[index]] += push;
      pushed += push;
    }
    for (const int32_t node : row) centres[node] -= static_cast<int32_t>(pushed / std::ssize(row));
  }
  return centres;
}

bool is_valid_placement(const PlacementJob& job, const Placement& placement) {
  if (placement.size() != job.nodes.size()) return false;
  std::vector<size_t> order(placement.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t node) { return std::pair(job.nodes[node].row, placement[node]); });
  const auto collide = [&](size_t left, size_t right) {
    return job.nodes[left].row == job.nodes[right].row &&
           2 * (int64_t{placement[right]} - placement[left]) < int64_t{job.nodes[left].width} + job.nodes[right].width;
  };
  return std::ranges::adjacent_find(order, collide) == order.end();
}

}  // namespace tracescope::inline viz
