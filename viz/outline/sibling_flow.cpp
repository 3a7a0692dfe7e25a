#include "viz/outline/sibling_flow.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "formats/graph/ops/op_table.h"

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;

constexpr size_t kMostUsersOfPrivateVariable = 8;
constexpr size_t kSmallestCrowd = 8;

/// FNV-1a, so that pictures do not depend on the standard library's hash.
uint64_t stable_hash(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return hash ^ (hash >> 29);
}

bool is_flow(const DraftTree& tree, const FlatGraph::Edge& edge) {
  return !edge.is_control() && !tree.folding.is_folded(edge.from);
}

Role part_around(const DraftTree& tree, Id id) {
  while (id > 0 && !tree[id].part) id = tree[id].parent;
  return tree[id].part.value_or(Role::kModel);
}

/// The innermost group around the op's neighbours in the one sibling scope that it serves, or -1.
Id scope_served_by(const DraftTree& tree, Id helper) {
  const OpId op = tree[helper].op;
  Id sibling = -1;
  Id innermost = -1;
  const auto include = [&](OpId other) {
    const Id neighbour = tree.draft_of(other);
    const auto [own, theirs] = tree.siblings_containing(helper, neighbour);
    if (own != helper || theirs == neighbour || tree[theirs].kind != ItemKind::kScope ||
        (sibling >= 0 && theirs != sibling))
      return false;
    sibling = theirs;
    const auto [first, second] =
        tree.siblings_containing(innermost < 0 ? tree[neighbour].parent : innermost, tree[neighbour].parent);
    innermost = first == second ? first : tree[first].parent;
    return true;
  };
  for (const FlatGraph::Edge& edge : tree.flat.inputs(op)) {
    if (is_flow(tree, edge) && !include(edge.from)) return -1;
  }
  if (sibling < 0) return -1;
  bool feeds_back = false;
  for (const EdgeId id : tree.flat.outputs(op)) {
    const FlatGraph::Edge& edge = tree.flat.edges()[id];
    if (is_flow(tree, edge) && include(edge.to)) feeds_back = true;
  }
  return feeds_back ? innermost : -1;
}

}  // namespace

bool orders_boxes(const DraftTree& tree, const FlatGraph::Edge& edge) {
  if (tree.facts != nullptr) {
    const Role from = part_around(tree, tree.draft_of(edge.from));
    const Role to = part_around(tree, tree.draft_of(edge.to));
    if (from != to && (edge.is_control() || std::max(from, to) == Role::kBookkeeping)) return false;
  }
  if (edge.is_control()) return tree.folding.has_box(edge.from) && tree.folding.has_box(edge.to);
  return !tree.folding.is_folded(edge.from) && !tree.folding.is_folded(edge.to) &&
         tree.flat.traits(edge.from).control != ControlKind::kNextIteration;
}

SiblingFlow::SiblingFlow(const DraftTree& tree)
    : users(tree.size()),
      waiters(tree.size()),
      partners(tree.size()),
      kinds(tree.size()),
      sizes(tree.size()),
      first_ops(tree.size(), std::numeric_limits<OpId>::max()),
      positions_(tree.size(), -1) {
  std::unordered_map<OpId, std::vector<Id>> variable_users;
  for (const FlatGraph::Edge& edge : tree.flat.edges()) {
    if (orders_boxes(tree, edge)) {
      const auto [from, to] = tree.siblings_containing(tree.draft_of(edge.from), tree.draft_of(edge.to));
      std::vector<Id>& list = (edge.is_control() ? waiters : users)[from];
      if (from != to && (list.empty() || list.back() != to)) list.push_back(to);
    } else if (!edge.is_control() && tree.folding.is_folded(edge.from) && !tree.folding.is_folded(edge.to)) {
      const OpId origin = tree.folding.origin[edge.from];
      if (!tree.flat.traits(origin).is_constant) variable_users[origin].push_back(tree.draft_of(edge.to));
    }
  }
  for (Links* links : {&users, &waiters}) {
    for (auto& list : *links) {
      std::ranges::sort(list);
      list.erase(std::unique(list.begin(), list.end()), list.end());
    }
  }
  for (const auto& [variable, sharing] : variable_users) {
    for (size_t index = 1; sharing.size() <= kMostUsersOfPrivateVariable && index < sharing.size(); ++index) {
      const auto [first, second] = tree.siblings_containing(sharing[index - 1], sharing[index]);
      partners[first].push_back(second);
    }
  }
  for (OpId op = 0; op < tree.flat.size(); ++op) {
    if (!tree.folding.has_box(op)) continue;
    const uint64_t kind = stable_hash(tree.flat.node(op).op);
    for (Id id = tree.draft_of(op); id > 0; id = tree[id].parent) {
      kinds[id] += kind;
      ++sizes[id];
      first_ops[id] = std::min(first_ops[id], op);
    }
  }
}

std::vector<Arc> SiblingFlow::arcs_among(std::span<const Id> members, const Links& links) {
  for (size_t index = 0; index < members.size(); ++index) positions_[members[index]] = static_cast<int32_t>(index);
  std::vector<Arc> arcs;
  for (const Id member : members) {
    for (const Id other : links[member]) {
      if (positions_[other] >= 0) arcs.push_back({positions_[member], positions_[other]});
    }
  }
  for (const Id member : members) positions_[member] = -1;
  return arcs;
}

std::vector<Arc> SiblingFlow::order_among(std::span<const Id> members) {
  std::vector<Arc> arcs = arcs_among(members, users);
  std::ranges::copy(arcs_among(members, waiters), std::back_inserter(arcs));
  return arcs;
}

std::vector<Id> SiblingFlow::in_dataflow_order(std::span<const Id> members) {
  std::vector<Id> chain = dataflow_order(static_cast<int32_t>(members.size()), order_among(members));
  for (Id& member : chain) member = members[member];
  return chain;
}

bool holds_layers(const DraftTree& tree, Id group) {
  return tree.facts != nullptr && part_around(tree, group) == Role::kModel;
}

Id add_nested_group(DraftTree& tree, Id parent, ItemKind kind, std::string label, std::vector<Id> members) {
  const Id group = tree.add_group(kind, std::move(label), members);
  tree[group].depth = tree[parent].depth + 1;
  while (!members.empty()) {
    DraftTree::Draft& draft = tree[members.back()];
    members.pop_back();
    ++draft.depth;
    members.insert(members.end(), draft.children.begin(), draft.children.end());
  }
  return group;
}

void move_helpers_into_scopes(DraftTree& tree) {
  for (Id group = 0; group < tree.size(); ++group) {
    if (tree[group].children.size() <= kSmallestCrowd) continue;
    std::vector<std::pair<Id, Id>> moves;
    for (const Id child : tree[group].children) {
      const Id target = tree[child].kind == ItemKind::kOp && !tree[child].is_moved ? scope_served_by(tree, child) : -1;
      if (target >= 0) moves.emplace_back(child, target);
    }
    if (moves.size() < kSmallestCrowd) continue;
    for (const auto& [helper, target] : moves) {
      tree[helper].is_moved = true;
      tree[helper].parent = target;
      tree[helper].depth = tree[target].depth + 1;
      tree[target].children.push_back(helper);
    }
    std::erase_if(tree[group].children, [&](Id child) { return tree[child].parent != group; });
  }
}

}  // namespace tracescope::inline viz
