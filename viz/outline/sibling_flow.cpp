#include "viz/outline/sibling_flow.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "formats/graph/op_traits.h"

namespace tracescope {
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

SiblingFlow::SiblingFlow(const DraftTree& tree)
    : users(tree.size()),
      partners(tree.size()),
      kinds(tree.size()),
      first_ops(tree.size(), std::numeric_limits<OpId>::max()) {
  std::unordered_map<OpId, std::vector<Id>> variable_users;
  for (const FlatGraph::Edge& edge : tree.flat.edges()) {
    if (edge.is_control() || tree.folding.is_folded(edge.to)) continue;
    if (is_flow(tree, edge)) {
      const auto [from, to] = tree.siblings_containing(tree.draft_of(edge.from), tree.draft_of(edge.to));
      if (from != to && (users[from].empty() || users[from].back() != to)) users[from].push_back(to);
    } else if (const OpId origin = tree.folding.origin[edge.from]; !op_traits(tree.flat.node(origin).op).is_constant) {
      variable_users[origin].push_back(tree.draft_of(edge.to));
    }
  }
  for (auto& list : users) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  for (const auto& [variable, sharing] : variable_users) {
    for (size_t index = 1; sharing.size() <= kMostUsersOfPrivateVariable && index < sharing.size(); ++index) {
      const auto [first, second] = tree.siblings_containing(sharing[index - 1], sharing[index]);
      partners[first].push_back(second);
    }
  }
  for (OpId op = 0; op < tree.flat.size(); ++op) {
    if (tree.folding.is_folded(op)) continue;
    const uint64_t kind = stable_hash(tree.flat.node(op).op);
    for (Id id = tree.draft_of(op); id > 0; id = tree[id].parent) {
      kinds[id] += kind;
      first_ops[id] = std::min(first_ops[id], op);
    }
  }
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

}  // namespace tracescope
