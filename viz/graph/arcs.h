#pragma once

// Order and cycles among numbered members. These work on positions alone, and know nothing of graphs.

#include <cstdint>
#include <span>
#include <vector>

namespace tracescope::inline viz {

struct Arc {
  int32_t from = 0;
  int32_t to = 0;

  auto operator<=>(const Arc&) const = default;
};

/// Each member's sources or users, in ascending order.
class Neighbours {
 public:
  Neighbours(int32_t count, std::span<const Arc> arcs, bool incoming);

  std::span<const int32_t> of(int32_t member) const {
    return {sorted_.data() + starts_[member], sorted_.data() + starts_[member + 1]};
  }

 private:
  std::vector<int32_t> sorted_;
  std::vector<int32_t> starts_;
};

/// The numbers below `count` in an order in which each comes just before its first use, and after what it uses
/// except where that is a cycle. Ties keep their own order.
std::vector<int32_t> dataflow_order(int32_t count, std::span<const Arc> arcs);

/// Each member's place in the order.
std::vector<int32_t> ranks_in(std::span<const int32_t> order);

/// The arcs between the sets into which `set_of` puts their ends. A member of set -1 is left out.
std::vector<Arc> arcs_between(std::span<const Arc> arcs, std::span<const int32_t> set_of);

inline constexpr int32_t kNoCycle = -1;
/// Per member, a number below `count` that it shares with those that it lies on a cycle with, or kNoCycle.
std::vector<int32_t> find_cycles(int32_t count, std::span<const Arc> arcs);

/// Members that belong together.
struct Island {
  std::vector<int32_t> members;
  /// Arcs between islands lead to higher levels, so any islands of one level can be merged without making a cycle.
  int32_t level = 0;
};

inline constexpr int kMostLoners = 32;
/// What stays connected by `arcs` and `ties` once each of the `loners` is an island of its own. Where a path would
/// leave an island and come back through a loner, what comes before the loner is parted from the rest.
std::vector<Island> find_islands(int32_t count, std::span<const Arc> arcs, std::span<const Arc> ties,
                                 std::span<const int32_t> loners);

}  // namespace tracescope::inline viz
