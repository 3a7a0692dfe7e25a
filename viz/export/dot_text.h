#pragma once

// What every DOT export writes in the same way. Users' text goes into DOT only through these.

#include <string>
#include <string_view>
#include <vector>

#include "viz/paint/palette.h"

namespace tracescope::inline viz {

/// A quoted plain label with these lines. Empty ones are left out.
std::string dot_label(const std::vector<std::string>& lines);
std::string dot_id(std::string_view text);
/// The statements that give the graph, its clusters, its nodes and its edges the colours of a theme.
std::string dot_theme(const Palette& palette);
/// The statement of a box. `id` is as `dot_id` gives it, and each of `attributes` starts with a comma.
std::string dot_box(std::string_view id, const std::vector<std::string>& lines, Color hue, const Palette& palette,
                    std::string_view attributes = "");

}  // namespace tracescope::inline viz
