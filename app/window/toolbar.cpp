#include "app/window/toolbar.h"

namespace tracescope {

void Toolbar::draw(const Ui& ui) {
  ImGui::AlignTextToFramePadding();
  ui.text(ui.workspace.entry()->name, {}, Face::kStrong);
}

}  // namespace tracescope
