#pragma once

#include "app/window/window.h"

namespace tracescope::inline app {

/// As `run_window`. The two programs differ only in this: `tracescope-window` has the window, and `tracescope` hands
/// its `arguments` over to that one, so that it starts without OpenGL or X11.
void open_window(const WindowOptions& options, char** arguments);

}  // namespace tracescope::inline app
