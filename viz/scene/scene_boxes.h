#pragma once

#include "viz/scene/scene.h"

namespace tracescope::inline viz {

/// Fills `boxes` and `box_of_item` from the scene's outline and view. The boxes have their texts and marks but no
/// places yet, which is enough to colour them. Throws Cancelled.
void describe_boxes(Scene& scene, const Routing& routing, const std::stop_token& stop = {});

}  // namespace tracescope::inline viz
