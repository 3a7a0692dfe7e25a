#pragma once

#include <vector>

#include "engine/analysis/weight_finder.h"

namespace tracescope::inline engine {

/// One role per op. It starts from the ops and scopes that TensorFlow makes for gradients, savers and input pipelines,
/// and follows the data from there. An op about which nothing is known stays kModel.
std::vector<Role> find_roles(const FlatGraph& flat, const FoundWeights& weights);

}  // namespace tracescope::inline engine
