#pragma once

// Both give the same bytes for the same scene and installed fonts, and throw FormatError.

#include <stop_token>
#include <string>

#include "viz/paint/paint.h"

namespace tracescope {

inline constexpr double kLongestPngSide = 1'000'000;
inline constexpr double kMostPngPixels = 2e9;

/// `options.scale` is in pixels per unit. It is drawn in bands, so memory does not grow with the picture's height.
/// Also throws Cancelled.
std::string to_png(const Scene& scene, const PaintOptions& options, const std::stop_token& stop = {});

/// One page with real text, shrunk if need be to the largest page that viewers accept.
std::string to_pdf(const Scene& scene, const PaintOptions& options);

}  // namespace tracescope
