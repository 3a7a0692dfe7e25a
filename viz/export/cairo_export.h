#pragma once

// Both give the same bytes for the same sheet and installed fonts, and throw FormatError. Cairo needs X11's
// libraries, which a server may lack, so they are in a module that is loaded on first use.

#include <stop_token>
#include <string>

#include "viz/export/sheet.h"

namespace tracescope::inline viz {

inline constexpr double kLongestPngSide = 1'000'000;
inline constexpr double kMostPngPixels = 2e9;

/// `scale` is in pixels per unit. It is drawn in bands, so memory does not grow with the picture's height.
/// Also throws Cancelled.
std::string to_png(const Sheet& sheet, double scale, const std::stop_token& stop = {});

/// One page with real text, shrunk if need be to the largest page that viewers accept.
std::string to_pdf(const Sheet& sheet);

/// What the module gives.
struct CairoWriters {
  decltype(&to_png) png;
  decltype(&to_pdf) pdf;
};

}  // namespace tracescope::inline viz
