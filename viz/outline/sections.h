#pragma once

#include "viz/outline/draft_tree.h"

namespace tracescope::inline viz {

/// A group with more children than this is searched for blocks.
inline constexpr int kMostChildren = 48;
/// Up to this many children are drawn as they are, where they make no real blocks.
inline constexpr int kMostPlainBoxes = 300;
/// Up to this many of a model's inputs and outputs stand outside the sections.
inline constexpr int kMostLooseEnds = 100;

/// Rearranges the tree so that each group is small, and its children form no cycle that the ops do not. In turn:
/// - Crowds of ops that only work for one scope, such as the AddN ops of a backward pass, move into it.
/// - A group that the data leaves and enters again is split.
/// - In a large group, what people named alike becomes a block, as `block_3_expand` and `block_3_add` do.
/// - In a large group of layers, a stretch where the data forks and joins again becomes a block.
/// - In a group that is still large, like parts are stacked and a repeating pattern becomes its steps.
/// - Only in a group that is too large to draw is a long chain cut, where it is narrowest.
void group_by_dataflow(DraftTree& tree, std::span<const Terminal> terminals);

}  // namespace tracescope::inline viz
