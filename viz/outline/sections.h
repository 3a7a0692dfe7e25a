#pragma once

#include "viz/outline/draft_tree.h"

namespace tracescope::inline viz {

/// No group has more children than this once it has been cut into sections.
inline constexpr int kMostChildren = 48;

/// Rearranges the tree so that each group is small, and its children form no cycle that the ops do not. In turn:
/// - Crowds of ops that only work for one scope, such as the AddN ops of a backward pass, move into it.
/// - A group that the data leaves and enters again is split.
/// - In a large group, what people named alike becomes a block, as `block_3_expand` and `block_3_add` do.
/// - A group that is still large is cut into sections that follow its dataflow: like parts are stacked, a repeating
///   pattern becomes its steps, and a long chain is cut where it is narrowest.
void group_by_dataflow(DraftTree& tree);

}  // namespace tracescope::inline viz
