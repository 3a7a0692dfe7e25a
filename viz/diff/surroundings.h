#pragma once

#include <cstdint>
#include <vector>

#include "viz/diff/diff_side.h"

namespace tracescope::inline viz {

/// Digests of what lies around each op, in which no name has a part.
struct Surroundings {
  /// Of an op and everything that leads to it, or follows from it.
  struct Cone {
    uint64_t contents = 0;  ///< With attributes and values.
    uint64_t kinds = 0;     ///< With op types only.
  };

  explicit Surroundings(const DiffSide& side);

  std::vector<OpId> order;  ///< Producers before consumers, but for the edges that close a cycle.
  std::vector<Cone> above;
  std::vector<Cone> below;
};

}  // namespace tracescope::inline viz
