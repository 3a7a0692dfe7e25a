#pragma once

#include <string_view>

namespace tracescope::inline viz {

/// In ems, for text that is placed by the middle of its line.
inline constexpr double kBaselineBelowMiddle = 0.35;

/// The width of UTF-8 text set in Inter at `size` units per em, erring on the wide side. It comes from a table and not
/// from the installed fonts, so a graph has the same layout on every machine.
double text_width(std::string_view text, double size);

}  // namespace tracescope::inline viz
