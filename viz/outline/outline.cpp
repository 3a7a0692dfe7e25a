#include "viz/outline/outline.h"

#include <algorithm>
#include <tuple>

#include "viz/outline/draft_tree.h"
#include "viz/outline/sections.h"

namespace tracescope {
namespace {

// A scope with more control edges than this shows them as marks.
constexpr int kMostControlEdges = 12;
// A box with more neighbours than this on one side is a hub.
constexpr int kMostNeighbours = 10;

struct SiblingEdge {
  ItemId from;
  ItemId to;
  EdgeId edge;
};

/// Detaches the edges from a hub to each neighbour that has another source. A neighbour without one is on the main
/// path, and so is the hub's first neighbour. Swapping the ends of `edges` does the same for hubs that collect.
void detach_side_edges(std::vector<SiblingEdge>& edges, size_t item_count, std::vector<EdgeFate>& fates) {
  std::ranges::sort(edges, {}, [](const SiblingEdge& edge) { return std::tuple(edge.from, edge.to, edge.edge); });
  std::vector<int32_t> neighbours(item_count);
  for (size_t index = 0; index < edges.size(); ++index) {
    if (index == 0 || edges[index - 1].from != edges[index].from || edges[index - 1].to != edges[index].to) {
      ++neighbours[edges[index].from];
    }
  }
  std::vector<bool> has_other_source(item_count);
  for (const SiblingEdge& edge : edges) {
    if (neighbours[edge.from] <= kMostNeighbours && fates[edge.edge] == EdgeFate::kDrawn)
      has_other_source[edge.to] = true;
  }
  const SiblingEdge* first = nullptr;
  for (const SiblingEdge& edge : edges) {
    if (first == nullptr || first->from != edge.from) first = &edge;
    if (neighbours[edge.from] > kMostNeighbours && edge.to != first->to && has_other_source[edge.to]) {
      fates[edge.edge] = EdgeFate::kDetached;
    }
  }
}

}  // namespace

Outline::Outline(std::shared_ptr<const FlatGraph> flat, const Simplifications& simplifications,
                 const std::vector<bool>& focus, const GraphOrigin& origin)
    : flat_(std::move(flat)),
      anatomy_(flat_, origin),
      simplifications_(simplifications),
      folding_(fold_constants_and_reads(*flat_, simplifications.fold)) {
  DraftTree tree(*flat_, folding_, focus);
  if (simplifications.group) group_by_dataflow(tree);
  std::tie(items_, item_of_op_) = tree.finish();
  if (tree.has_ops_out_of_focus()) out_of_focus_ = children(kRootItem).back();
  mark_layers();
  decide_fates();
}

void Outline::mark_layers() {
  const std::vector<Layer>& layers = anatomy_.layers();
  for (LayerId id = 0; id < std::ssize(layers); ++id) {
    const std::string_view label = layers[id].scope.substr(layers[id].scope.rfind('/') + 1);
    for (ItemId item = layers[id].output == kNoOp ? kNoItem : item_of(layers[id].output); item > kRootItem;
         item = items_[item].parent) {
      if (items_[item].is_group() && items_[item].label == label) items_[item].layer = id;
    }
  }
}

std::vector<ItemId> Outline::children(ItemId id) const {
  std::vector<ItemId> found;
  for (ItemId child = id + 1; child < items_[id].end; child = items_[child].end) found.push_back(child);
  return found;
}

ItemId Outline::common_group(ItemId first, ItemId second) const {
  ItemId group = items_[first].parent;
  while (group == second || !contains(group, second)) group = items_[group].parent;
  return group;
}

ItemId Outline::child_containing(ItemId group, ItemId inner) const {
  while (items_[inner].parent != group) inner = items_[inner].parent;
  return inner;
}

std::string Outline::path(ItemId group) const {
  std::string text = items_[group].label;
  for (ItemId outer = items_[group].parent; outer > kRootItem; outer = items_[outer].parent) {
    // A scope's path is its name in the graph, whichever sections it lies in. A section needs those to be unique.
    const auto is_named = [&](ItemId id) {
      return items_[id].kind == ItemKind::kScope || items_[id].kind == ItemKind::kCall;
    };
    if (is_named(outer) || !is_named(group)) text.insert(0, items_[outer].label + "/");
  }
  return text;
}

void Outline::decide_fates() {
  fates_.reserve(flat_->edges().size());
  for (const FlatGraph::Edge& edge : flat_->edges()) {
    const ItemId from = item_of(edge.from);
    const ItemId to = item_of(edge.to);
    if (folding_.is_folded(edge.from) && !edge.is_control()) {
      fates_.push_back(EdgeFate::kFolded);
    } else if (folding_.is_folded(edge.from) || folding_.is_folded(edge.to) || is_in_focus(from) != is_in_focus(to) ||
               (from != to && (contains(from, to) || contains(to, from)))) {
      fates_.push_back(EdgeFate::kDetached);
    } else {
      fates_.push_back(EdgeFate::kDrawn);
    }
  }
  if (!simplifications_.detach) return;
  detach_crowded_control_edges();
  detach_hubs();
}

void Outline::detach_crowded_control_edges() {
  std::vector<int32_t> counts(items_.size());
  std::vector<std::pair<EdgeId, ItemId>> control_edges;
  for (const FlatGraph::Edge& edge : flat_->edges()) {
    if (!edge.is_control() || fates_[flat_->id_of(edge)] != EdgeFate::kDrawn) continue;
    control_edges.emplace_back(flat_->id_of(edge), common_group(item_of(edge.from), item_of(edge.to)));
    ++counts[control_edges.back().second];
  }
  for (const auto& [edge, group] : control_edges) {
    if (counts[group] > kMostControlEdges) fates_[edge] = EdgeFate::kDetached;
  }
}

void Outline::detach_hubs() {
  std::vector<SiblingEdge> edges;
  for (const FlatGraph::Edge& edge : flat_->edges()) {
    if (edge.is_control() || fates_[flat_->id_of(edge)] != EdgeFate::kDrawn) continue;
    const ItemId group = common_group(item_of(edge.from), item_of(edge.to));
    edges.push_back(
        {child_containing(group, item_of(edge.from)), child_containing(group, item_of(edge.to)), flat_->id_of(edge)});
  }
  detach_side_edges(edges, items_.size(), fates_);
  // Mirroring the ids as well makes a collecting hub keep its last source.
  const auto last = static_cast<ItemId>(items_.size()) - 1;
  for (SiblingEdge& edge : edges) edge = {last - edge.to, last - edge.from, edge.edge};
  detach_side_edges(edges, items_.size(), fates_);
}

}  // namespace tracescope
