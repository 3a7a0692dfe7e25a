#pragma once

#include <optional>

#include "viz/figure/diagram.h"

namespace tracescope::inline viz {

/// A diagram that shrinks its data and grows it again, with skips from the way down to the way up.
struct UShape {
  struct Skip {
    PartId from = 0;
    PartId to = 0;

    auto operator<=>(const Skip&) const = default;
  };

  std::vector<Skip> skips;  ///< Each lies within the one before it.
  PartId turn = 0;          ///< The first part of the way up.

  /// Where each stretch begins, and the last one ends. But for the skips, one value passes from a stretch to the next.
  std::vector<PartId> cuts(PartId part_count) const;
};

std::optional<UShape> find_u_shape(const Diagram& diagram);

}  // namespace tracescope::inline viz
