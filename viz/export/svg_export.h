#pragma once

#include <string>

#include "viz/paint/paint.h"

namespace tracescope {

/// The picture as an SVG document with real text. The same scene always gives the same bytes.
std::string to_svg(const Scene& scene, const PaintOptions& options = {});

}  // namespace tracescope
