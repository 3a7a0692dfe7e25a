#include "viz/outline/routes.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace tracescope::inline viz {
namespace {

/// An edge between two different visible boxes.
struct VisibleEdge {
  EdgeId id;
  ItemId group;                ///< The innermost group around both ends.
  std::array<ItemId, 2> ends;  ///< Source and target.
  bool is_control;
};

/// One end of an edge on its way out of, or into, an open group.
struct Crossing {
  ItemId group;
  ItemId far_side;  ///< The box that holds the other end, as seen from the edge's own group.
  ItemId end;
  int32_t edge;

  auto operator<=>(const Crossing&) const = default;
};

/// Lets the crossings of one group through while their inner ends are few, and stops the rest on its border.
/// Those that lead to the same place go together, smallest bundle first: the main path is narrow, while the wide
/// bundles are side traffic, such as every activation going to the backward pass.
void limit_ports(std::span<const Crossing> crossings, std::vector<VisibleEdge>& edges, size_t side) {
  struct Bundle {
    std::vector<ItemId> ends;
    std::span<const Crossing> crossings;
  };
  std::vector<Bundle> bundles;
  for (size_t start = 0, end = 0; start < crossings.size(); start = end) {
    Bundle& bundle = bundles.emplace_back();
    for (; end < crossings.size() && crossings[end].far_side == crossings[start].far_side; ++end) {
      if (bundle.ends.empty() || bundle.ends.back() != crossings[end].end) bundle.ends.push_back(crossings[end].end);
    }
    bundle.crossings = crossings.subspan(start, end - start);
  }
  std::ranges::stable_sort(bundles, {}, [](const Bundle& bundle) { return bundle.ends.size(); });

  std::vector<ItemId> ports;
  for (const Bundle& bundle : bundles) {
    std::vector<ItemId> widened;
    std::ranges::set_union(ports, bundle.ends, std::back_inserter(widened));
    if (widened.size() <= kMostPorts) {
      ports = std::move(widened);
      continue;
    }
    for (const Crossing& crossing : bundle.crossings) edges[crossing.edge].ends[side] = crossing.group;
  }
}

/// Works from the outside inwards, so that a line either reaches its box or stops at the first crowded border.
void limit_all_ports(const Outline& outline, std::vector<VisibleEdge>& edges, size_t side) {
  std::vector<std::vector<Crossing>> by_depth;
  const auto enter_next_group = [&](Crossing crossing, ItemId outer) {
    crossing.group = outline.child_containing(outer, crossing.end);
    if (crossing.group == crossing.end) return;
    const size_t depth = outline.item(crossing.group).depth;
    if (by_depth.size() <= depth) by_depth.resize(depth + 1);
    by_depth[depth].push_back(crossing);
  };
  for (int32_t index = 0; index < std::ssize(edges); ++index) {
    const VisibleEdge& edge = edges[index];
    enter_next_group({kNoItem, outline.child_containing(edge.group, edge.ends[1 - side]), edge.ends[side], index},
                     edge.group);
  }
  for (size_t depth = 0; depth < by_depth.size(); ++depth) {
    std::vector<Crossing> crossings = std::move(by_depth[depth]);
    std::ranges::sort(crossings);
    for (auto start = crossings.begin(); start != crossings.end();) {
      const auto end =
          std::find_if(start, crossings.end(), [&](const Crossing& other) { return other.group != start->group; });
      limit_ports({start, end}, edges, side);
      start = end;
    }
    for (const Crossing& crossing : crossings) {
      if (edges[crossing.edge].ends[side] == crossing.end) enter_next_group(crossing, crossing.group);
    }
  }
}

}  // namespace

Routing route_edges(const Outline& outline, const ViewState& view) {
  const FlatGraph& flat = outline.flat();
  Routing routing{{}, std::vector<ItemId>(outline.items().size()), std::vector<HiddenEdges>(outline.items().size())};
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    const ItemId parent = outline.item(id).parent;
    routing.visible[id] = routing.visible[parent] == parent && view.is_open(parent) ? id : routing.visible[parent];
  }
  const auto box_of = [&](OpId op) { return routing.visible[outline.item_of(op)]; };

  std::vector<VisibleEdge> edges;
  for (const FlatGraph::Edge& edge : flat.edges()) {
    const EdgeFate fate = outline.fate(flat.id_of(edge));
    const ItemId from = box_of(edge.from);
    const ItemId to = box_of(edge.to);
    const bool is_own_input = edge.from == edge.to && from == outline.item_of(edge.from);
    if (fate == EdgeFate::kFolded || fate == EdgeFate::kInside || (from == to && !is_own_input)) continue;
    if (fate == EdgeFate::kDrawn) {
      edges.push_back({flat.id_of(edge), outline.common_group(from, to), {from, to}, edge.is_control()});
      continue;
    }
    const auto is_marked = [&](OpId end) {
      return edge.is_control() ? outline.folding().has_box(end) : !outline.folding().is_folded(end);
    };
    if (is_marked(edge.from)) ++routing.hidden[from].outgoing;
    if (is_marked(edge.to)) ++routing.hidden[to].incoming;
  }
  if (outline.simplifications().detach) {
    limit_all_ports(outline, edges, 0);
    limit_all_ports(outline, edges, 1);
  }

  std::ranges::sort(edges, {}, [](const VisibleEdge& edge) {
    return std::tuple(edge.ends[0], edge.ends[1], edge.is_control, edge.id);
  });
  const VisibleEdge* previous = nullptr;
  for (const VisibleEdge& edge : edges) {
    // A control edge beside a data edge adds nothing to the order, so it joins that line.
    if (previous == nullptr || previous->ends != edge.ends || !outline.simplifications().bundle) {
      routing.routes.push_back({edge.ends[0], edge.ends[1], edge.is_control, {}});
    }
    routing.routes.back().edges.push_back(edge.id);
    previous = &edge;
    const FlatGraph::Edge& original = flat.edges()[edge.id];
    if (box_of(original.from) != edge.ends[0]) ++routing.hidden[box_of(original.from)].outgoing;
    if (box_of(original.to) != edge.ends[1]) ++routing.hidden[box_of(original.to)].incoming;
  }
  for (const OutputBox& output : outline.output_boxes())
    routing.routes.push_back({box_of(output.op), output.item, false, {}});
  return routing;
}

}  // namespace tracescope::inline viz
