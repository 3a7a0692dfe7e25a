#include "viz/graph/focus.h"

#include <limits>

namespace tracescope::inline viz {
namespace {

constexpr int kAnyDistance = std::numeric_limits<int>::max();

/// Data runs through a plain call's body and not through the call itself, so the body's ends stand for it.
std::vector<OpId> starting_points(const FlatGraph& flat, OpId op) {
  std::vector<OpId> ops = {op};
  for (const FlatGraph::Instance& body : flat.bodies(op)) {
    for (OpId inner = body.first_op; inner < body.first_op + body.graph->size(); ++inner) {
      if (!flat.is_stored(inner)) ops.push_back(inner);
    }
  }
  return ops;
}

/// Breadth first. Passing an op for which `is_free` holds costs no distance.
template <typename IsFree>
std::vector<bool> reachable(const FlatGraph& flat, OpId start, bool downstream, int distance, IsFree is_free) {
  std::vector<bool> is_reached(flat.size());
  std::vector<OpId> frontier = starting_points(flat, start);
  for (const OpId op : frontier) is_reached[op] = true;
  for (int step = 0; step < distance && !frontier.empty(); ++step) {
    std::vector<OpId> next;
    const auto follow = [&](const FlatGraph::Edge& edge) {
      const OpId other = downstream ? edge.to : edge.from;
      if (edge.is_control() || is_reached[other]) return;
      is_reached[other] = true;
      (is_free(other) ? frontier : next).push_back(other);
    };
    while (!frontier.empty()) {
      const OpId op = frontier.back();
      frontier.pop_back();
      for (const EdgeId id : downstream ? flat.outputs(op) : std::span<const EdgeId>()) follow(flat.edges()[id]);
      for (const FlatGraph::Edge& edge : downstream ? std::span<const FlatGraph::Edge>() : flat.inputs(op))
        follow(edge);
    }
    frontier = std::move(next);
  }
  return is_reached;
}

}  // namespace

std::vector<bool> neighbourhood(const FlatGraph& flat, const Folding& folding, OpId centre, int distance) {
  const auto is_free = [&](OpId op) { return folding.is_folded(op) || !flat.is_stored(op); };
  std::vector<bool> near = reachable(flat, centre, true, distance, is_free);
  const std::vector<bool> upstream = reachable(flat, centre, false, distance, is_free);
  for (OpId op = 0; op < flat.size(); ++op) near[op] = near[op] || upstream[op];
  return near;
}

std::vector<bool> paths_between(const FlatGraph& flat, OpId first, OpId second) {
  const auto from = [&](OpId op, bool downstream) {
    return reachable(flat, op, downstream, kAnyDistance, [](OpId) { return false; });
  };
  std::vector<bool> between(flat.size());
  for (const bool downstream : {true, false}) {
    const std::vector<bool> from_first = from(first, downstream);
    const std::vector<bool> from_second = from(second, !downstream);
    for (OpId op = 0; op < flat.size(); ++op) between[op] = between[op] || (from_first[op] && from_second[op]);
  }
  between[first] = between[second] = true;
  return between;
}

}  // namespace tracescope::inline viz
