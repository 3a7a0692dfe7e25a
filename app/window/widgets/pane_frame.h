#pragma once

// Places a pane, and the lines between panes, in screen coordinates.

#include <functional>

#include "app/window/widgets/screen_painter.h"
#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

/// Nothing is drawn into an area without room.
void pane(const char* name, const Rect& area, const std::function<void()>& draw, bool is_padded = true);
void rule(const Toolkit& ui, const Rect& line);
/// A grip in the gap between two panes. Returns how far it was dragged, in ems.
float splitter(const Toolkit& ui, const char* name, const Rect& gap);

}  // namespace tracescope::inline app
