#include "app/window/inspector/layers_tab.h"

namespace tracescope {

void LayersTab::draw(const Ui& /*ui*/) {}

}  // namespace tracescope
