#pragma once

#include "viz/outline/draft_tree.h"

namespace tracescope {

/// No group has more children than this once it has been cut into sections.
inline constexpr int kMostChildren = 48;

/// Cuts each large group into sections that follow its dataflow: like parts are stacked, a repeating pattern becomes
/// its steps, and a long chain is cut where it is narrowest. Before that, crowds of ops that only work for one scope,
/// such as the AddN ops of a backward pass, move into it.
void group_by_dataflow(DraftTree& tree);

}  // namespace tracescope
