#pragma once

#include "viz/outline/sibling_flow.h"

namespace tracescope::inline viz {

/// Splits the groups that the data leaves and enters again, until no group's children form a cycle that their ops do
/// not. The largest part stays the draft that it was, and the others are copies labelled "metrics (2)" and so on.
/// Returns whether anything was split, which outdates `flow`.
bool split_reentered_groups(DraftTree& tree, const SiblingFlow& flow);

}  // namespace tracescope::inline viz
