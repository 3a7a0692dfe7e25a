#pragma once

#include "viz/scene/scene.h"

namespace tracescope {

/// Finds a place beside its wire for each label directly inside an open box, clear of the boxes and of each other.
/// A label that has none is dropped.
void place_wire_labels(Scene& scene, BoxId group);

}  // namespace tracescope
