#pragma once

// Comparing what two graphs' files hold besides ops. A value that cannot be read is noted as an omission, and is no
// error.

#include <stop_token>

#include "app/workspace/document/comparison.h"

namespace tracescope {

/// Compares the weights that `diff` pairs, with one pair in memory at a time. Throws Cancelled.
WeightDiff compare_weights(const ComparedGraphs& graphs, const GraphDiff& diff, const std::stop_token& stop);

/// Fills the paired lookup tables as loading each model would, and marks those with other entries as changed ops.
/// Throws Cancelled.
void compare_tables(const ComparedGraphs& graphs, GraphDiff& diff, WeightDiff& weights, const std::stop_token& stop);

}  // namespace tracescope
