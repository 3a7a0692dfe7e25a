#pragma once

#include "app/window/ui.h"

namespace tracescope {

/// The strip above the canvas, with the way from the graph down to the selection.
class Toolbar {
 public:
  /// The workspace must have a scene.
  void draw(const Ui& ui);
};

}  // namespace tracescope
