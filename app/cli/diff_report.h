#pragma once

#include <array>
#include <string>

#include "viz/diff/graph_diff.h"
#include "viz/diff/weight_diff.h"

namespace tracescope::inline app {

/// What the `diff` command prints. `labels` name the two graphs.
std::string diff_report(const GraphDiff& diff, const WeightDiff& weights, const std::array<std::string, 2>& labels,
                        bool as_json);

}  // namespace tracescope::inline app
