#pragma once

#include <vector>

#include "viz/graph/search.h"
#include "viz/outline/outline.h"

namespace tracescope::inline viz {

/// All that `search` should find beside the ops' own names, whether or not the groups around it are open.
std::vector<DrawnName> drawn_names(const Outline& outline);

}  // namespace tracescope::inline viz
