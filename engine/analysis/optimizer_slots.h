#pragma once

#include <vector>

#include "engine/analysis/weight_finder.h"

namespace tracescope::inline engine {

/// A function names a variable that it captures after the first op that reads it, such as "adam/Sub_2". Where that is
/// an optimiser's state for one parameter, this names it after that parameter: "head/bias momentum".
void name_optimizer_slots(const FlatGraph& flat, const std::vector<Role>& roles, FoundWeights& weights);

}  // namespace tracescope::inline engine
