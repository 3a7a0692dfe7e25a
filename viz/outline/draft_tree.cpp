#include "viz/outline/draft_tree.h"

#include <unordered_map>

#include "formats/support/text.h"

namespace tracescope {

/// The name scopes of one graph or body, by their full names.
class DraftTree::ScopeIndex {
 public:
  ScopeIndex(DraftTree& tree, Id root) : tree_(tree), root_(root) {}

  /// Makes the scopes that lead to `name`.
  void add_scopes_of(std::string_view name) {
    const std::string_view wanted = name.substr(0, scope_length(name));
    if (wanted.empty() || scopes_.contains(wanted)) return;
    Id scope = root_;
    for (size_t start = 0; start < wanted.size();) {
      const size_t end = std::min(wanted.find('/', start + 1), wanted.size());
      const auto [entry, is_new] = scopes_.emplace(wanted.substr(0, end), 0);
      if (is_new) entry->second = tree_.add_child(scope, ItemKind::kScope, wanted.substr(start, end - start));
      scope = entry->second;
      start = end + 1;
    }
  }

  /// The innermost existing scope that holds `name`, and the rest of the name. An op that is named like a scope
  /// belongs inside it, as `truediv` does with `truediv/Cast`.
  std::pair<Id, std::string_view> locate(std::string_view name) const {
    if (scopes_.empty()) return {root_, name};
    if (const auto own = scopes_.find(name); own != scopes_.end())
      return {own->second, name.substr(name.rfind('/') + 1)};
    for (size_t length = scope_length(name); length > 0 && length != std::string_view::npos;
         length = name.rfind('/', length - 1)) {
      const auto found = scopes_.find(name.substr(0, length));
      if (found != scopes_.end()) return {found->second, name.substr(length + 1)};
    }
    return {root_, name};
  }

 private:
  /// Stray slashes at either end, or in pairs, belong to a label and make no scope.
  static size_t scope_length(std::string_view name) {
    size_t length = 0;
    for (int depth = 0; depth < kMaxScopeDepth; ++depth) {
      const size_t slash = name.find('/', length == 0 ? 1 : length + 2);
      if (slash == std::string_view::npos || slash + 1 == name.size()) break;
      length = slash;
    }
    return length;
  }

  DraftTree& tree_;
  Id root_;
  std::unordered_map<std::string_view, Id> scopes_;
};

DraftTree::DraftTree(const FlatGraph& graph, const Folding& folded, std::vector<bool> focus)
    : flat(graph),
      folding(folded),
      focus_(std::move(focus)),
      draft_of_op_(graph.size(), -1),
      scope_of_op_(graph.size()) {
  drafts_.push_back({ItemKind::kScope});
  // An op in focus needs the calls around it. Callers have lower numbers than the ops of their bodies.
  for (auto op = static_cast<OpId>(focus_.size()); op-- > 0;) {
    if (focus_[op] && flat.instance(op).caller != kNoOp) focus_[flat.instance(op).caller] = true;
    if (!focus_[op] && !folding.is_folded(op) && out_of_focus_ < 0) {
      // It stays apart from the root until the end, so that it is never itself put into a section.
      out_of_focus_ = add_child(0, ItemKind::kSection, "Out of focus");
      drafts_[0].children.clear();
    }
  }
  // A body comes after the instance that calls it, so its root is known by the time it is reached.
  std::vector<Id> instance_roots(flat.instances().size());
  for (size_t index = 0; index < instance_roots.size(); ++index) {
    add_instance(flat.instances()[index], instance_roots[index], instance_roots);
  }
}

DraftTree::Id DraftTree::add_child(Id parent, ItemKind kind, std::string_view label, OpId op) {
  constexpr size_t kLongestLabel = 200;
  drafts_.push_back(
      {kind, false, parent, drafts_[parent].depth + 1, op, printable(shortened(label, kLongestLabel)), {}});
  drafts_[parent].children.push_back(size() - 1);
  return size() - 1;
}

void DraftTree::add_instance(const FlatGraph::Instance& instance, Id root, std::vector<Id>& instance_roots) {
  const OpId end = instance.first_op + instance.graph->size();
  // The ops of a branch or loop body are named after their caller, whose box is already around them.
  const std::string prefix = instance.role.empty() ? "" : std::string(flat.node(instance.caller).name) + "/";
  const auto name_of = [&](OpId op) {
    const std::string_view name = flat.node(op).name;
    return name.starts_with(prefix) && name.size() > prefix.size() ? name.substr(prefix.size()) : name;
  };
  ScopeIndex scopes(*this, root);
  for (OpId op = instance.first_op; op < end; ++op) {
    if (!folding.is_folded(op) && flat.is_stored(op) && is_in_focus(op)) scopes.add_scopes_of(name_of(op));
  }
  for (OpId op = instance.first_op; op < end; ++op) {
    const auto [scope, label] = flat.is_stored(op) ? scopes.locate(name_of(op)) : std::pair(root, flat.node(op).name);
    scope_of_op_[op] = is_in_focus(folding.host[op]) ? scope : out_of_focus_;
    if (folding.is_folded(op)) continue;
    if (is_in_focus(op)) {
      add_op(op, scope, label, instance_roots);
    } else {
      draft_of_op_[op] = add_child(out_of_focus_, ItemKind::kOp, flat.path(op), op);
    }
  }
}

void DraftTree::add_op(OpId op, Id scope, std::string_view label, std::vector<Id>& instance_roots) {
  const auto bodies = flat.bodies(op);
  const auto root_of = [&](const FlatGraph::Instance& body) -> Id& {
    return instance_roots[&body - flat.instances().data()];
  };
  if (flat.is_plain_call(op)) {
    draft_of_op_[op] = root_of(bodies[0]) = add_child(scope, ItemKind::kCall, label, op);
    return;
  }
  // `cond` and `cond/Identity` make a scope already, which can serve as the box of the whole branch.
  Draft& own_scope = drafts_[scope];
  if (!bodies.empty() && own_scope.kind == ItemKind::kScope && own_scope.label == label && scope != 0) {
    own_scope.kind = ItemKind::kCall;
    own_scope.op = op;
  } else if (!bodies.empty()) {
    scope = add_child(scope, ItemKind::kCall, label, op);
  }
  for (const FlatGraph::Instance& body : bodies) root_of(body) = add_child(scope, ItemKind::kCall, body.role);
  draft_of_op_[op] = add_child(scope, ItemKind::kOp, label, op);
}

DraftTree::Id DraftTree::add_group(ItemKind kind, std::string label, std::vector<Id> children) {
  drafts_.push_back({kind, false, -1, 0, kNoOp, std::move(label), {}});
  set_children(size() - 1, std::move(children));
  return size() - 1;
}

void DraftTree::set_children(Id group, std::vector<Id> children) {
  for (const Id child : children) drafts_[child].parent = group;
  drafts_[group].children = std::move(children);
}

std::pair<DraftTree::Id, DraftTree::Id> DraftTree::siblings_containing(Id first, Id second) const {
  while (drafts_[first].depth > drafts_[second].depth) first = drafts_[first].parent;
  while (drafts_[second].depth > drafts_[first].depth) second = drafts_[second].parent;
  while (drafts_[first].parent != drafts_[second].parent) {
    first = drafts_[first].parent;
    second = drafts_[second].parent;
  }
  return {first, second};
}

std::pair<std::vector<Item>, std::vector<ItemId>> DraftTree::finish() {
  if (has_ops_out_of_focus()) drafts_[0].children.push_back(out_of_focus_);
  std::vector<Item> items;
  items.reserve(drafts_.size());
  std::vector<ItemId> item_of_draft(drafts_.size(), kNoItem);
  for (std::vector<Id> pending = {0}; !pending.empty();) {
    Draft& draft = drafts_[pending.back()];
    const auto id = static_cast<ItemId>(items.size());
    item_of_draft[pending.back()] = id;
    pending.pop_back();
    const ItemId parent = draft.parent < 0 ? kNoItem : item_of_draft[draft.parent];
    const auto depth = static_cast<int16_t>(parent == kNoItem ? 0 : items[parent].depth + 1);
    items.push_back({draft.kind, draft.is_moved, depth, parent, id + 1, draft.op, 0, std::move(draft.label)});
    pending.insert(pending.end(), draft.children.rbegin(), draft.children.rend());
  }
  for (size_t id = items.size(); id-- > 1;)
    items[items[id].parent].end = std::max(items[items[id].parent].end, items[id].end);

  std::vector<ItemId> item_of_op(flat.size(), kNoItem);
  for (OpId op = 0; op < flat.size(); ++op) {
    const ItemId shown_at = item_of_draft[draft_of_op_[folding.host[op]]];
    if (!folding.is_folded(op)) item_of_op[op] = shown_at;
    if (!flat.is_stored(op)) continue;
    // A scope counts the ops that its name says it has, wherever they are shown.
    const ItemId home = item_of_draft[scope_of_op_[op]];
    ItemId counted_at = home <= shown_at && shown_at < items[home].end ? shown_at : home;
    for (ItemId outer = counted_at; outer != home; outer = items[outer].parent) {
      const bool is_named =
          items[outer].kind == ItemKind::kScope || (items[outer].kind == ItemKind::kCall && items[outer].op != op);
      if (is_named) counted_at = items[outer].parent;
    }
    ++items[counted_at].op_count;
  }
  for (size_t id = items.size(); id-- > 1;) items[items[id].parent].op_count += items[id].op_count;
  return {std::move(items), std::move(item_of_op)};
}

}  // namespace tracescope
