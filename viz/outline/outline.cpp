#include "viz/outline/outline.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "formats/facts/graph_interface.h"
#include "viz/outline/draft_tree.h"
#include "viz/outline/sections.h"
#include "viz/outline/side_work.h"

namespace tracescope::inline viz {
namespace {

// A scope with more control edges than this shows them as marks.
constexpr int kMostControlEdges = 12;
// A box with more neighbours than this on one side is a hub.
constexpr int kMostNeighbours = 10;
// More outputs than this stay named on the boxes of their ops.
constexpr size_t kMostOutputBoxes = 200;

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

Outline::Outline(std::shared_ptr<const ModelFacts> facts, const Simplifications& simplifications,
                 const std::vector<bool>& focus)
    : facts_(std::move(facts)),
      flat_(&facts_->flat()),
      simplifications_(simplifications),
      folding_(fold_constants_and_reads(*flat_, simplifications.fold)) {
  if (simplifications.fold) fold_unused_loop_counts(*flat_, folding_);
  if (draws_model()) {
    if (simplifications.fold) fold_side_work(*facts_, folding_);
    terminals_ = fold_plumbing(*facts_, folding_);
    if (simplifications.fold) fold_masks_and_quantising(*facts_, terminals_, folding_);
  }
  DraftTree tree(*flat_, folding_, focus, draws_model() ? facts_.get() : nullptr, terminals_);
  if (simplifications.group) group_by_dataflow(tree, terminals_);
  DraftTree::Finished finished = tree.finish();
  items_ = std::move(finished.items);
  item_of_op_ = std::move(finished.item_of_op);
  scopes_ = std::move(finished.scopes);
  if (tree.has_ops_out_of_focus()) out_of_focus_ = children(kRootItem).back();
  if (draws_model() && !has_focus()) add_output_boxes();
  if (draws_model()) count_parameters();
  count_plumbing();
  decide_fates();
}

/// They are added after the grouping, so that no group closes around them.
void Outline::add_output_boxes() {
  std::vector<ModelFacts::Key> keys = facts_->output_keys();
  if (keys.empty() && !facts_->is_training() && std::ranges::none_of(terminals_, &Terminal::is_output)) {
    // A frozen graph does not say what its outputs are, but it has been pruned to them.
    const GraphInterface& interface = facts_->interface();
    for (const NamedTensor& end : interface.outputs) {
      if (interface.is_frozen && end.op != kNoOp && flat_->outputs(end.op).empty() &&
          items_[item_of(end.op)].parent != kRootItem)
        keys.push_back({std::string(flat_->node(end.op).name), end.op});
    }
  }
  if (keys.size() > kMostOutputBoxes) return;
  for (const ModelFacts::Key& key : keys) {
    const Terminal* terminal = terminal_at(key.op);
    if (!folding_.has_box(key.op) || flat_->is_plain_call(key.op) ||
        (terminal != nullptr && terminal->is_output && terminal->stands_alone))
      continue;
    const auto id = static_cast<ItemId>(items_.size());
    items_.push_back({ItemKind::kOp, false, 1, kRootItem, id + 1, key.op, 0, std::nullopt, scope_label(key.name)});
    items_.back().output = static_cast<int32_t>(output_boxes_.size());
    items_[kRootItem].end = id + 1;
    output_boxes_.push_back({id, key.op, key.port});
  }
}

void Outline::count_plumbing() {
  plumbing_counts_.resize(flat_->size());
  for (OpId op = 0; op < flat_->size(); ++op) {
    if ((folding_.is_plumbing(op) || folding_.is_side_work[op]) && flat_->is_stored(op))
      ++plumbing_counts_[folding_.host[op]];
  }
}

void Outline::count_parameters() {
  parameter_counts_.resize(items_.size());
  const auto add = [&](ItemId id, int64_t count) {
    parameter_counts_[id] += std::clamp<int64_t>(count, 0, std::numeric_limits<int64_t>::max() - parameter_counts_[id]);
  };
  for (const Weight& weight : facts_->weights()) {
    if (weight.is_parameter() && weight.user != kNoOp) add(item_of(weight.user), weight.type.shape.element_count());
  }
  std::vector<int32_t> piece_counts(facts_->layers().size());
  for (auto id = static_cast<ItemId>(items_.size()); id-- > 1;) {
    add(items_[id].parent, parameter_counts_[id]);
    if (items_[id].layer != kNoLayer) ++piece_counts[items_[id].layer];
  }
  for (size_t id = 0; id < items_.size(); ++id) {
    const LayerId layer = items_[id].layer;
    if (layer != kNoLayer && piece_counts[layer] == 1) parameter_counts_[id] = facts_->layers()[layer].parameters;
  }
}

const Terminal* Outline::terminal_at(OpId op) const {
  const auto found = std::ranges::lower_bound(terminals_, op, {}, &Terminal::op);
  return found != terminals_.end() && found->op == op ? &*found : nullptr;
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

std::string Outline::scope_path(ScopeId scope) const {
  std::string text = scope_label(scopes_[scope].name);
  for (ScopeId outer = scopes_[scope].parent; outer > 0; outer = scopes_[outer].parent)
    text.insert(0, scope_label(scopes_[outer].name) + "/");
  return text;
}

std::string Outline::path(ItemId group) const {
  std::string text;
  for (; items_[group].scope == kNoScope; group = items_[group].parent) text.insert(0, "/" + items_[group].label);
  return group == kRootItem ? text.erase(0, 1) : scope_path(items_[group].scope) + text;
}

std::string Outline::drawn_path(ItemId group) const {
  std::string text = items_[group].label;
  for (ItemId outer = items_[group].parent; outer > kRootItem; outer = items_[outer].parent) {
    // A scope is known by the scopes around it, whichever sections it lies in. A section needs those to be unique.
    if (!is_invented(items_[outer].kind) || is_invented(items_[group].kind)) text.insert(0, items_[outer].label + "/");
  }
  return text;
}

void Outline::decide_fates() {
  fates_.reserve(flat_->edges().size());
  for (const FlatGraph::Edge& edge : flat_->edges()) {
    const ItemId from = item_of(edge.from);
    const ItemId to = item_of(edge.to);
    if (folding_.is_folded(edge.from) && !edge.is_control()) {
      fates_.push_back(folding_.is_side_work[folding_.origin[edge.from]] ? EdgeFate::kInside : EdgeFate::kFolded);
    } else if (!edge.is_control() &&
               (folding_.is_side_work[edge.to] ||
                (from == to && (folding_.is_plumbing(edge.from) || folding_.is_plumbing(edge.to))))) {
      fates_.push_back(EdgeFate::kInside);
    } else if ((edge.is_control() && !(folding_.has_box(edge.from) && folding_.has_box(edge.to))) ||
               folding_.is_folded(edge.to) || is_in_focus(from) != is_in_focus(to) ||
               (from != to && (contains(from, to) || contains(to, from)))) {
      fates_.push_back(EdgeFate::kDetached);
    } else {
      fates_.push_back(EdgeFate::kDrawn);
    }
  }
  if (!simplifications_.detach) return;
  if (draws_model()) detach_between_parts();
  detach_crowded_control_edges();
  detach_hubs();
}

/// Bookkeeping stands aside, and between the other parts only data has a line.
void Outline::detach_between_parts() {
  std::vector<Role> roles(items_.size(), Role::kModel);
  for (size_t id = 1; id < items_.size(); ++id) roles[id] = items_[id].part.value_or(roles[items_[id].parent]);
  for (const FlatGraph::Edge& edge : flat_->edges()) {
    const Role from = roles[item_of(edge.from)];
    const Role to = roles[item_of(edge.to)];
    EdgeFate& fate = fates_[flat_->id_of(edge)];
    if (fate == EdgeFate::kDrawn && from != to && (edge.is_control() || std::max(from, to) == Role::kBookkeeping))
      fate = EdgeFate::kDetached;
  }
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

}  // namespace tracescope::inline viz
