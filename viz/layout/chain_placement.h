#pragma once

#include <optional>

#include "viz/layout/placement.h"

namespace tracescope::inline viz {

/// For a job with at most one box in each row, whose only question is where the lines that skip rows go. The boxes
/// stand in one column, and each line runs straight on one side, outside the shorter ones. Nothing for any other job.
std::optional<Placement> chain_placement(const PlacementJob& job);

}  // namespace tracescope::inline viz
