#pragma once

#include <optional>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// How often a While runs its body. It is known if the condition only holds counters against limits, and these follow
/// from constants and known shapes.
std::optional<int64_t> trip_count(const FlatGraph& flat, OpId loop);

}  // namespace tracescope
