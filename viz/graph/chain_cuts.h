#pragma once

// Where to cut a long stretch of dataflow. These work on positions alone, and know nothing of graphs.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "viz/graph/arcs.h"

namespace tracescope::inline viz {

/// For each cut from 0 to `count`, how many values cross it. The arcs join positions in the order.
std::vector<int32_t> cut_widths(int32_t count, std::span<const Arc> arcs);

/// A pattern that repeats back to back.
struct Repetition {
  int32_t start = 0;
  int32_t period = 0;
  int32_t count = 0;
};

/// A repetition that covers a good part of the sequence, aligned to its narrowest cuts.
std::optional<Repetition> find_repetition(std::span<const uint64_t> kinds, std::span<const int32_t> widths);

/// Cuts about `spacing` apart, from 0 to the end, each at the lowest cost near its place.
std::vector<int32_t> spaced_cuts(std::span<const int64_t> costs, int32_t spacing);

}  // namespace tracescope::inline viz
