#pragma once

#include <string>

#include "viz/figure/figure.h"
#include "viz/paint/palette.h"

namespace tracescope::inline viz {

/// The figure as Graphviz source, to edit or restyle: a node per box, a cluster per frame, and the caption as the
/// graph's label. dot places it anew, and starts a new column or row wherever the figure does.
std::string to_dot(const Figure& figure, const Palette& palette = light_palette());

}  // namespace tracescope::inline viz
