#pragma once

#include <string>

#include "viz/export/sheet.h"

namespace tracescope::inline viz {

/// The picture as an SVG document with real text. The same sheet always gives the same bytes.
std::string to_svg(const Sheet& sheet);
inline std::string to_svg(const Scene& scene, const PaintOptions& options = {}) {
  return to_svg(sheet_of(scene, options));
}

}  // namespace tracescope::inline viz
