#include "viz/diff/surroundings.h"

#include "formats/graph/topological_order.h"

namespace tracescope::inline viz {
namespace {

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
    : order(topological_order(
          side.flat().size(), side.ops(), [&](OpId op) { return side.inputs(op); },
          [](const DiffSide::Link& link) { return link.op; })),
      above(side.flat().size()),
      below(side.flat().size()) {
  for (const OpId op : order) above[op] = cone_of(side, op, side.inputs(op), above);
  for (auto op = order.rbegin(); op != order.rend(); ++op) below[*op] = cone_of(side, *op, side.consumers(*op), below);
}

}  // namespace tracescope::inline viz
