#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/facts/graph_interface.h"

namespace tracescope::inline engine {

/// The features that are parsed from these ops' values, sorted by name for each parser. One whose name is computed is
/// left out.
std::vector<ExampleFeature> find_example_features(const FlatGraph& flat, const std::vector<OpId>& inputs);

}  // namespace tracescope::inline engine
