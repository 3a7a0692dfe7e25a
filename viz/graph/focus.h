#pragma once

// Sets of ops to look at alone, as one flag per op. They follow data edges, through opened calls.

#include <vector>

#include "formats/graph/flat_graph.h"
#include "viz/graph/folding.h"

namespace tracescope::inline viz {

/// The ops at most `distance` edges upstream or downstream. Folded ops do not count towards the distance.
std::vector<bool> neighbourhood(const FlatGraph& flat, const Folding& folding, OpId centre, int distance);

/// The ops on any path from one to the other, in either direction. If there is no path, just the two.
std::vector<bool> paths_between(const FlatGraph& flat, OpId first, OpId second);

}  // namespace tracescope::inline viz
