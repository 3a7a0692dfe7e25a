#pragma once

// Boxes that each hold several ops can feed one another in a circle, though the ops do not. `part_of` has each op's
// box.

#include "viz/figure/diagram.h"
#include "viz/figure/subject.h"

namespace tracescope::inline viz {

/// Moves into a box the loose ops that take only from it and lead back into it. `is_loose` has a flag for each box.
void absorb_detours(const Subject& subject, const std::vector<bool>& is_loose, std::vector<PartId>& part_of);

/// Splits boxes until only the cycles of the ops are left. The new ones are numbered from `part_count`, and the result
/// has the box that each was split from.
std::vector<PartId> split_cycles(const Subject& subject, PartId part_count, std::vector<PartId>& part_of);

}  // namespace tracescope::inline viz
