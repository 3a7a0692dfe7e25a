#pragma once

#include "app/window/ui.h"
#include "formats/array.h"

namespace tracescope {

/// A value under its name and type: a scalar on one line, and anything larger as a table that scrolls, with one
/// column for each entry of its last axis.
void draw_tensor(const Ui& ui, std::string_view name, const Array& value);

}  // namespace tracescope
