#pragma once

#include <optional>
#include <vector>

#include "formats/facts/costs.h"

namespace tracescope::inline engine {

/// Per op of one of TensorFlow's graphs: whether a run needs its value, for a result or for an effect. `outputs` are
/// the top-level ops that give the results. Without them, any top-level op may be fetched, unless the graph is a
/// function's.
std::vector<bool> find_needed_ops(const Costs& costs, const std::optional<std::vector<OpId>>& outputs);

}  // namespace tracescope::inline engine
