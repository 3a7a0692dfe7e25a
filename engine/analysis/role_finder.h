#pragma once

#include <vector>

#include "engine/analysis/weight_finder.h"

namespace tracescope {

/// One role per op. It starts from the names and op types that TensorFlow gives to gradients, savers and input
/// pipelines, and follows the data from there. An op about which nothing is known stays kModel.
std::vector<Role> find_roles(const FlatGraph& flat, const FoundWeights& weights);

}  // namespace tracescope
