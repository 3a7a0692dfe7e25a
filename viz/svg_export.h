#pragma once

#include <string>

#include "viz/paint.h"

namespace tracescope {

/// The picture as an SVG document with real text. The same scene always gives the same bytes.
std::string to_svg(const Scene& scene, const PaintOptions& options = {});

/// The part of the scene that an export with these options covers.
Rect export_bounds(const Scene& scene, const PaintOptions& options);

}  // namespace tracescope
