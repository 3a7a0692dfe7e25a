#pragma once

// One line of Python in the current font, which must be the monospaced one. The text must be valid UTF-8. A character
// that cannot be drawn, such as an emoji, takes one cell and shows as a frame.

#include <string_view>

#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

/// Of the start of a line.
float code_width(std::string_view text);
/// The boundary between characters that is nearest to `x`, in bytes.
size_t position_in_code(std::string_view line, float x);
/// With syntax colours, faded towards the background by `fading`, from 0 to 1. Returns its width.
float draw_code_line(const Toolkit& ui, std::string_view line, ImVec2 start, double fading);

}  // namespace tracescope::inline app
