#pragma once

#include "viz/scene/scene.h"

namespace tracescope::inline viz {

/// The gap between two rows of boxes that a wire's label needs, or 0 if any gap will do.
double gap_for_label(std::string_view label, Direction direction);

/// Finds a place beside its wire for each label directly inside an open box, clear of the boxes and of each other.
/// A label that has none is dropped.
void place_wire_labels(Scene& scene, BoxId group);

}  // namespace tracescope::inline viz
