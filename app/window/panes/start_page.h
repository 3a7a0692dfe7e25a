#pragma once

#include "app/window/context/ui.h"
#include "app/workspace/settings.h"

namespace tracescope::inline app {

/// What the window shows while no file is open. Returns whether the user asked for the open dialog.
bool draw_start_page(const Ui& ui, const Settings& settings);

}  // namespace tracescope::inline app
