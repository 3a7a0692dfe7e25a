#pragma once

#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

/// The keys that no menu shows, and what the picture's marks and colours mean. To be called on every frame.
void draw_help_dialog(const Toolkit& ui, bool should_open);

}  // namespace tracescope::inline app
