#pragma once

#include "viz/figure/figure.h"

namespace tracescope::inline viz {

/// Gives everything its place. A figure that is too long for a page is cut, where few lines cross, into as many bands
/// as fill a page best: columns if the data flows down, and rows if it flows right. One whose skips nest is bent into a
/// U instead. Throws Cancelled.
Figure place_figure(Diagram diagram, Direction direction, Placer& placer, const std::stop_token& stop);

}  // namespace tracescope::inline viz
