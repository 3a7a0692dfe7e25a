#pragma once

#include <vector>

#include "viz/graph/arcs.h"
#include "viz/outline/draft_tree.h"

namespace tracescope::inline viz {

/// Whether the edge says which of two boxes comes first. One from or to a chip does not, nor a loop's way back,
/// nor one that a model's picture detaches: to or from its bookkeeping, or a control edge between its parts.
bool orders_boxes(const DraftTree& tree, const FlatGraph::Edge& edge);

/// What flows between the children of each group of a DraftTree, whose depths must be right. Indexed by draft.
class SiblingFlow {
 public:
  using Links = std::vector<std::vector<DraftTree::Id>>;

  explicit SiblingFlow(const DraftTree& tree);

  /// The links among `members`, as positions in that list.
  std::vector<Arc> arcs_among(std::span<const DraftTree::Id> members, const Links& links);
  /// Those of `users` and `waiters` together.
  std::vector<Arc> order_among(std::span<const DraftTree::Id> members);
  std::vector<DraftTree::Id> in_dataflow_order(std::span<const DraftTree::Id> members);

  /// The siblings that use its results, without repeats.
  Links users;
  /// The siblings that have a control edge from it, without repeats.
  Links waiters;
  /// Siblings that share a variable with it which few others use.
  Links partners;
  /// Equal for drafts that hold the same op types.
  std::vector<uint64_t> kinds;
  /// How many ops it holds, chips apart.
  std::vector<int32_t> sizes;
  /// The first op inside it, which orders siblings as the program did.
  std::vector<OpId> first_ops;

 private:
  std::vector<int32_t> positions_;
};

/// Whether the group is, or lies in, a model's forward pass.
bool holds_layers(const DraftTree& tree, DraftTree::Id group);

/// A group around some children of `parent`, with the depths right. The caller makes it a child of `parent`.
DraftTree::Id add_nested_group(DraftTree& tree, DraftTree::Id parent, ItemKind kind, std::string label,
                               std::vector<DraftTree::Id> members);

/// Moves each op that takes all its inputs from one sibling scope and feeds back into it to where it is used there,
/// if its scope has a crowd of such ops.
void move_helpers_into_scopes(DraftTree& tree);

}  // namespace tracescope::inline viz
