#pragma once

#include "app/window/context/ui.h"

namespace tracescope {

/// The model's layers, with their costs.
class LayersTab {
 public:
  void draw(const Ui& ui);
};

}  // namespace tracescope
