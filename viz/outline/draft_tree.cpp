#include "viz/outline/draft_tree.h"

#include "formats/graph/ops/op_table.h"
#include "viz/outline/parts.h"

namespace tracescope::inline viz {
namespace {

/// An op in focus needs its host's box, and the calls around that.
std::vector<bool> with_hosts_and_callers(const FlatGraph& flat, const Folding& folding, std::vector<bool> focus) {
  for (OpId op = 0; op < std::ssize(focus); ++op) {
    if (focus[op] && folding.is_plumbing(op)) focus[folding.host[op]] = true;
  }
  // Callers have lower numbers than the ops of their bodies.
  for (auto op = static_cast<OpId>(focus.size()); op-- > 0;) {
    if (focus[op] && flat.instance(op).caller != kNoOp) focus[flat.instance(op).caller] = true;
  }
  return focus;
}

}  // namespace

/// Gives each op with a box its draft. A scope gets one draft for each role among its ops.
class DraftTree::Builder {
 public:
  Builder(DraftTree& tree, std::vector<bool> focus, std::span<const Terminal> terminals)
      : tree_(tree),
        flat_(tree.flat),
        focus_(with_hosts_and_callers(flat_, tree.folding, std::move(focus))),
        scopes_(flat_, tree.folding, focus_, tree.facts),
        terminals_(terminals),
        groups_(scopes_.all.size() * kRoleCount, -1) {
    if (tree.facts != nullptr) parts_.emplace(*tree.facts, tree.folding, scopes_);
  }

  void build() {
    for (size_t index = 0; index < flat_.instances().size(); ++index) {
      const auto [first_scope, last_scope] = scopes_.named_in_instance[index];
      // Some of a model's scopes hold only plumbing, so there each waits for its first op.
      for (ScopeId scope = first_scope; !parts_ && scope < last_scope; ++scope) group_for(scope, Role::kModel);
      const FlatGraph::Instance& instance = flat_.instances()[index];
      for (OpId op = instance.first_op; op < instance.first_op + instance.graph->size(); ++op) {
        if (tree_.folding.has_box(op))
          tree_.draft_of_op_[op] = focus_.empty() || focus_[op] ? add_op(op) : set_aside(op);
      }
    }
    tree_.scopes_ = std::move(scopes_.all);
    tree_.scope_of_op_ = std::move(scopes_.of_op);
  }

 private:
  Id set_aside(OpId op) {
    if (!tree_.has_ops_out_of_focus()) {
      // It stays apart from the root until the end, so that it is never itself put into a section.
      tree_.out_of_focus_ = tree_.add_child(0, ItemKind::kSection, "Out of focus");
      tree_[0].children.pop_back();
    }
    return tree_.add_child(tree_.out_of_focus_, ItemKind::kOp, flat_.path(op), op);
  }

  Id add_op(OpId op) {
    const Role role = parts_ ? parts_->role_of(op) : Role::kModel;
    while (!terminals_.empty() && terminals_[0].op < op) terminals_ = terminals_.subspan(1);
    if (!terminals_.empty() && terminals_[0].op == op && terminals_[0].stands_alone) {
      const std::string& key = terminals_[0].key;
      // A training step's parts hold its inputs, and a saver's ends are not the model's.
      if (!key.empty() || (role == Role::kModel && !tree_.facts->is_training()))
        return tree_.add_child(group_for(0, role), ItemKind::kOp, key.empty() ? flat_.node(op).name : key, op);
    }
    const auto bodies = flat_.bodies(op);
    if (bodies.empty()) return tree_.add_child(group_for(scopes_.of_op[op], role), ItemKind::kOp, name_of(op), op);

    Id body_group = -1;
    ScopeId body_scope = kNoScope;
    for (const FlatGraph::Instance& body : bodies) {
      body_scope = scopes_.of_instance[&body - flat_.instances().data()];
      if (!parts_ || parts_->stage_at(body_scope) == nullptr) body_group = group_for(body_scope, role);
    }
    if (flat_.is_plain_call(op)) return body_group;
    return tree_.add_child(group_for(scopes_.all[body_scope].parent, role), ItemKind::kOp, scopes_.leaf_names[op], op);
  }

  /// A variable that a function captures is an input with a made-up name.
  std::string_view name_of(OpId op) const {
    const WeightId weight = parts_ ? tree_.facts->weight_of(op) : kNoWeight;
    const bool is_captured =
        weight != kNoWeight && tree_.facts->weights()[weight].op == op && flat_.traits(op).is_input;
    return is_captured ? tree_.facts->weights()[weight].name : scopes_.leaf_names[op];
  }

  /// The group for a scope's ops of one role. The limits on nested scopes and calls bound the recursion.
  Id group_for(ScopeId scope, Role role) {
    Id& known = groups_[scope * kRoleCount + static_cast<size_t>(role)];
    if (known < 0) known = add_group_for(scope, role);
    return known;
  }

  Id add_group_for(ScopeId id, Role role) {
    if (const Parts::Stage* stage = parts_ ? parts_->stage_at(id) : nullptr) return add_part(id, *stage, role);
    if (id == 0) return 0;
    const Id outer = group_for(scopes_.all[id].parent, role);
    return scopes_.all[id].is_wrapper || tree_[outer].scope == id ? outer : add_scope(id, outer, role);
  }

  Id add_scope(ScopeId id, Id outer, Role role) {
    const GraphScope& scope = scopes_.all[id];
    const bool is_call = scope.is_call && (!parts_ || scope.op == kNoOp || parts_->role_of(scope.op) == role);
    const Id group =
        tree_.add_child(outer, is_call ? ItemKind::kCall : ItemKind::kScope,
                        scope.named_after != kNoLayer ? tree_.facts->layers()[scope.named_after].name : scope.name,
                        is_call ? scope.op : kNoOp);
    tree_[group].scope = id;
    if (role == Role::kModel) tree_[group].layer = scope.layer;
    return group;
  }

  Id add_part(ScopeId id, const Parts::Stage& stage, Role role) {
    const auto [frame, is_new] = stage_frames_.try_emplace(id, 0);
    if (is_new && id != 0) frame->second = add_scope(id, group_for(scopes_.all[id].parent, Role::kModel), Role::kModel);
    if (role == Role::kModel && !stage.boxes_model) return frame->second;
    const bool has_own_name = role == Role::kOptimizer && !stage.optimizer_name.empty();
    const Id part =
        tree_.add_child(frame->second, ItemKind::kSection, has_own_name ? stage.optimizer_name : role_name(role));
    tree_[part].scope = stage.main_scopes[static_cast<size_t>(role)];
    tree_[part].part = role;
    return part;
  }

  DraftTree& tree_;
  const FlatGraph& flat_;
  std::vector<bool> focus_;
  GraphScopes scopes_;
  std::optional<Parts> parts_;
  std::span<const Terminal> terminals_;  ///< Those still to come.
  std::vector<Id> groups_;               ///< Per scope and role.
  std::map<ScopeId, Id> stage_frames_;
};

DraftTree::DraftTree(const FlatGraph& graph, const Folding& folded, std::vector<bool> focus, const ModelFacts* model,
                     std::span<const Terminal> terminals)
    : flat(graph), folding(folded), facts(model), draft_of_op_(graph.size(), -1) {
  drafts_.push_back({ItemKind::kScope});
  drafts_[0].scope = 0;
  Builder(*this, std::move(focus), terminals).build();
}

DraftTree::Id DraftTree::add_child(Id parent, ItemKind kind, std::string_view name, OpId op) {
  drafts_.push_back({kind, false, parent, drafts_[parent].depth + 1, op, scope_label(name), {}});
  drafts_[parent].children.push_back(size() - 1);
  return size() - 1;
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

DraftTree::Finished DraftTree::finish() {
  if (has_ops_out_of_focus()) drafts_[0].children.push_back(out_of_focus_);
  Finished finished{{}, std::vector(flat.size(), kNoItem), std::move(scopes_)};
  std::vector<Item>& items = finished.items;
  items.reserve(drafts_.size());
  std::vector<ItemId> item_of_draft(drafts_.size(), kNoItem);
  for (std::vector<Id> pending = {0}; !pending.empty();) {
    const Id draft_id = pending.back();
    pending.pop_back();
    Draft& draft = drafts_[draft_id];
    const ItemId id = item_of_draft[draft_id] = static_cast<ItemId>(items.size());
    const ItemId parent = draft.parent < 0 ? kNoItem : item_of_draft[draft.parent];
    const auto depth = static_cast<int16_t>(parent == kNoItem ? 0 : items[parent].depth + 1);
    items.push_back({draft.kind, draft.is_moved, depth, parent, id + 1, draft.op, 0, draft.part, std::move(draft.label),
                     draft.layer, draft.scope});
    pending.insert(pending.end(), draft.children.rbegin(), draft.children.rend());
  }
  for (size_t id = items.size(); id-- > 1;)
    items[items[id].parent].end = std::max(items[items[id].parent].end, items[id].end);
  for (OpId op = 0; op < flat.size(); ++op) {
    if (folding.has_box(op)) finished.item_of_op[op] = item_of_draft[draft_of_op_[op]];
  }
  count_ops(finished);
  return finished;
}

/// A model's ops count where they are shown. Elsewhere a scope counts the ops that its name says it has.
void DraftTree::count_ops(Finished& finished) const {
  std::vector<Item>& items = finished.items;
  std::vector<ItemId> first_items(finished.scopes.size(), kRootItem);
  for (auto id = static_cast<ItemId>(items.size()); id-- > 0;) {
    if (items[id].scope != kNoScope) first_items[items[id].scope] = id;
  }
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!flat.is_stored(op)) continue;
    ItemId counted_at = finished.item_of_op[folding.host[op]];
    if (facts == nullptr && (!has_ops_out_of_focus() || drafts_[draft_of(op)].parent != out_of_focus_)) {
      ItemId outer = counted_at;
      for (; outer != kNoItem && items[outer].scope != scope_of_op_[op]; outer = items[outer].parent) {
        if (items[outer].scope != kNoScope && items[outer].op != op) counted_at = items[outer].parent;
      }
      if (outer == kNoItem) counted_at = first_items[scope_of_op_[op]];
    }
    ++items[counted_at].op_count;
  }
  for (size_t id = items.size(); id-- > 1;) items[items[id].parent].op_count += items[id].op_count;
}

}  // namespace tracescope::inline viz
