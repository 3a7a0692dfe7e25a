#include "viz/diff/surroundings.h"

namespace tracescope {
namespace {

std::vector<OpId> producers_first(const DiffSide& side) {
  std::vector<OpId> order;
  std::vector<bool> is_seen(side.flat().size());
  std::vector<std::pair<OpId, size_t>> path;
  for (const OpId start : side.ops()) {
    if (!is_seen[start]) path.emplace_back(start, 0);
    is_seen[start] = true;
    while (!path.empty()) {
      const OpId op = path.back().first;
      if (path.back().second == side.inputs(op).size()) {
        order.push_back(op);
        path.pop_back();
      } else if (const OpId input = side.inputs(op)[path.back().second++].op; !is_seen[input]) {
        is_seen[input] = true;
        path.emplace_back(input, 0);
      }
    }
  }
  return order;
}

/// Sums, because neither consumers nor control inputs have an order. A data input's slot stands for its position.
Surroundings::Cone cone_of(const DiffSide& side, OpId op, std::span<const DiffSide::Link> links,
                           const std::vector<Surroundings::Cone>& cones) {
  Surroundings::Cone sum;
  for (const DiffSide::Link& link : links) {
    const uint64_t edge = mix(link.slot, link.port);
    sum.contents += mix(edge, cones[link.op].contents);
    sum.kinds += mix(edge, cones[link.op].kinds);
  }
  return {mix(side.content(op), sum.contents), mix(side.digest(op).kind, sum.kinds)};
}

}  // namespace

Surroundings::Surroundings(const DiffSide& side)
    : order(producers_first(side)), above(side.flat().size()), below(side.flat().size()) {
  for (const OpId op : order) above[op] = cone_of(side, op, side.inputs(op), above);
  for (auto op = order.rbegin(); op != order.rend(); ++op) below[*op] = cone_of(side, *op, side.consumers(*op), below);
}

}  // namespace tracescope
