#pragma once

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// One line with the lesson's title, a dot for each lesson of the course, and the way to its neighbours. The workspace
/// must have a lesson.
void draw_lesson_header(const Ui& ui);

}  // namespace tracescope::inline app
