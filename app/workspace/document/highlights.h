#pragma once

#include "viz/paint/paint.h"

namespace tracescope::inline app {

/// What the user has picked: an op, which may be folded into a box, or a group.
struct Selection {
  ItemId item = kNoItem;
  OpId op = kNoOp;

  bool operator==(const Selection&) const = default;
};

/// Marks the selection, what feeds it, what it feeds, and the lines between them.
void highlight_selection(const Scene& scene, const Selection& selection, Overlay& overlay);

}  // namespace tracescope::inline app
