#pragma once

#include "app/window/ui.h"

namespace tracescope {

/// Steps through a recorded call of the shown trace, with the inputs and outputs of each op.
/// The workspace must have a scene.
void draw_step_tab(const Ui& ui);

}  // namespace tracescope
