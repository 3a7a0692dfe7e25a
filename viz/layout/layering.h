#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "viz/graph/chain_cuts.h"

namespace tracescope::inline viz {

/// A row for each node, such that arcs point downwards and are short. Where they form a cycle, as they do after
/// closing scopes and in TensorFlow 1 loops, some point back up. No row is left empty in a connected graph.
std::vector<int32_t> assign_rows(int32_t count, std::span<const Arc> arcs);

}  // namespace tracescope::inline viz
