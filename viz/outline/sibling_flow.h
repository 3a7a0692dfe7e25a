#pragma once

#include <vector>

#include "viz/outline/draft_tree.h"

namespace tracescope {

/// What flows between the children of each group of a DraftTree that has no sections yet. Indexed by draft.
struct SiblingFlow {
  explicit SiblingFlow(const DraftTree& tree);

  /// The siblings that use its results, without repeats.
  std::vector<std::vector<DraftTree::Id>> users;
  /// Siblings that share a variable with it which few others use.
  std::vector<std::vector<DraftTree::Id>> partners;
  /// Equal for drafts that hold the same op types.
  std::vector<uint64_t> kinds;
  /// The first op inside it, which orders siblings as the program did.
  std::vector<OpId> first_ops;
};

/// Moves each op that takes all its inputs from one sibling scope and feeds back into it to where it is used there,
/// if its scope has a crowd of such ops.
void move_helpers_into_scopes(DraftTree& tree);

}  // namespace tracescope
