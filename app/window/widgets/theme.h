#pragma once

#include "viz/paint/palette.h"

namespace tracescope::inline app {

/// Sets ImGui's style from its defaults, so that scaling never compounds.
void apply_theme(const Palette& palette, float scale);

}  // namespace tracescope::inline app
