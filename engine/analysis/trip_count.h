#pragma once

#include <functional>
#include <optional>

#include "formats/graph/flat_graph.h"

namespace tracescope::inline engine {

/// The value that the shape flow knows a tensor of one integer to have, on every trip of the loops around it.
using IntegerOf = std::function<std::optional<int64_t>(OpId op, int32_t port)>;

/// How often a loop with a "cond" and a "body" runs the latter. It is known if the condition only holds counters
/// against known limits.
std::optional<int64_t> trip_count(const FlatGraph& flat, OpId loop, const IntegerOf& integer_of);

/// The value of the loop's variable of that number after so many trips, if it is a counter.
std::optional<int64_t> counter_after(const FlatGraph& flat, OpId loop, NodeId variable, int64_t trips,
                                     const IntegerOf& integer_of);

}  // namespace tracescope::inline engine
