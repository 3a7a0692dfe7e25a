#include "viz/figure/u_shape.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace tracescope::inline viz {
namespace {

using Skip = UShape::Skip;

/// The edges between the parts before `cut` and the others, in order.
std::vector<Skip> edges_over(const std::vector<Part>& parts, PartId cut) {
  std::vector<Skip> edges;
  for (PartId id = 0; id < std::ssize(parts); ++id) {
    for (const PartId source : parts[id].sources) {
      if ((source < cut) != (id < cut)) edges.push_back({source, id});
    }
  }
  std::ranges::sort(edges);
  return edges;
}

bool shrinks(const Part& part) {
  return part.kind == PartKind::kPooling || part.settings.find("stride") != std::string::npos;
}

bool fits(const Diagram& diagram, const UShape& shape) {
  const std::vector<Part>& parts = diagram.parts;
  const std::vector<Skip>& skips = shape.skips;
  const std::vector<PartId> cuts = shape.cuts(static_cast<PartId>(parts.size()));
  if (skips.size() < 2 || std::ranges::adjacent_find(cuts, std::greater_equal()) != cuts.end()) return false;
  // Skips also nest within one block of a long model, where they stay at one size.
  if (3 * (skips[0].to - skips[0].from) < static_cast<PartId>(parts.size()) ||
      std::ranges::none_of(std::span(parts).subspan(cuts[1], cuts[2] - cuts[1]), shrinks)) {
    return false;
  }
  for (size_t index = 1; index + 1 < cuts.size(); ++index) {
    const PartId cut = cuts[index];
    std::vector<Skip> edges = edges_over(parts, cut);
    std::erase_if(edges, [&](Skip edge) { return std::ranges::binary_search(skips, edge); });
    const auto goes_to_next = [&](Skip edge) {
      return edge.from == edges[0].from && edge.from >= cuts[index - 1] && edge.to >= cut && edge.to < cuts[index + 1];
    };
    const auto is_cut = [&](const Block& block) { return block.first < cut && cut < block.end; };
    if (edges.empty() || !std::ranges::all_of(edges, goes_to_next) || std::ranges::any_of(diagram.blocks, is_cut))
      return false;
  }
  return true;
}

}  // namespace

std::vector<PartId> UShape::cuts(PartId part_count) const {
  std::vector<PartId> found = {0};
  for (const Skip& skip : skips) found.push_back(skip.from + 1);
  found.push_back(turn);
  for (auto skip = skips.rbegin(); skip != skips.rend(); ++skip) found.push_back(skip->to);
  found.push_back(part_count);
  return found;
}

std::optional<UShape> find_u_shape(const Diagram& diagram) {
  const auto merit = [](const UShape& shape) {
    return std::pair(shape.skips.size(),
                     -std::abs(shape.skips.back().from + 1 + shape.skips.back().to - 2 * shape.turn));
  };
  std::optional<UShape> best;
  for (PartId turn = 1; turn < std::ssize(diagram.parts); ++turn) {
    UShape shape{edges_over(diagram.parts, turn), turn};
    std::erase_if(shape.skips, [&](Skip edge) { return edge.from == turn - 1; });
    if (fits(diagram, shape) && (!best || merit(shape) > merit(*best))) best = std::move(shape);
  }
  return best;
}

}  // namespace tracescope::inline viz
