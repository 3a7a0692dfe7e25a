#pragma once

#include "viz/outline/sibling_flow.h"

namespace tracescope::inline viz {

/// In each group of a model's layers with too many children, makes a section of each stretch in which the data forks
/// and joins again, such as a residual block, and stacks like ones that follow each other. The `landmarks`, one flag
/// per draft, stay outside. Returns whether any was made, which outdates `flow`.
bool group_by_branches(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks);

}  // namespace tracescope::inline viz
