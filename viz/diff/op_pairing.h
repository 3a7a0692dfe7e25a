#pragma once

#include <array>
#include <vector>

#include "viz/diff/diff_side.h"

namespace tracescope::inline viz {

inline constexpr size_t kBefore = 0;
inline constexpr size_t kAfter = 1;

using DiffSides = std::array<const DiffSide*, 2>;

/// Which op of one graph is which op of the other.
struct Pairing {
  /// Per side and op: the op on the other side, or kNoOp.
  std::array<std::vector<OpId>, 2> partners;

  /// Whether an op of the earlier graph reads other tensors than its partner does.
  bool has_other_inputs(const DiffSides& sides, OpId before) const;
  bool has_other_controls(const DiffSides& sides, OpId before) const;
};

/// Pairs ops by their names, and again by their places in the dataflow, and returns whichever leaves fewer
/// differences. The time is close to linear in the number of edges.
Pairing pair_ops(const DiffSides& sides);

}  // namespace tracescope::inline viz
