#pragma once

#include "viz/outline/sibling_flow.h"

namespace tracescope::inline viz {

/// How much of a name such as `conv2_block1_add` its group shares.
enum class NamePart : uint8_t {
  kBlock,  ///< `conv2_block1`
  kStage,  ///< `conv2`
};

/// In each group with too many children, makes a section of those whose labels begin with the same numbered words.
/// What has no such name but lies inside a block, or closes its shortcut, goes with it. The `landmarks`, one flag per
/// draft, stay outside, and no section is made that would lie on a cycle. Returns whether any was made, which outdates
/// `flow`.
bool group_by_names(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks, NamePart part);

}  // namespace tracescope::inline viz
