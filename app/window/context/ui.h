#pragma once

#include <optional>
#include <vector>

#include "app/window/widgets/toolkit.h"
#include "app/workspace/workspace.h"

namespace tracescope::inline app {

/// What a right click was on: a box or row, the edges of a line, or with neither the picture's background.
struct MenuSubject {
  Selection thing;
  std::vector<EdgeId> edges;
};

/// What a pane draws with during one frame: the toolkit, and the workspace that it shows and commands.
class Ui : public Toolkit {
 public:
  Ui(const Toolkit& toolkit, Workspace& shown)
      : Toolkit(toolkit), workspace(shown), picture(shown.picture()), cursor(shown.cursor()) {}

  /// Whether the right mouse button has just been clicked on the last ImGui item.
  static bool is_right_clicked() { return ImGui::IsItemHovered() && ImGui::IsMouseReleased(ImGuiMouseButton_Right); }
  /// Gives the last ImGui item, which stands for this box of the picture, the box's context menu.
  void offer_menu_for_item(ItemId item) const {
    if (is_right_clicked()) wanted_menu = MenuSubject{{item, picture.scene()->outline->item(item).op}};
  }
  /// The same for an op, which may be folded into another's box.
  void offer_menu_for_op(OpId op) const {
    if (is_right_clicked()) wanted_menu = MenuSubject{{picture.scene()->outline->item_of(op), op}};
  }

  Workspace& workspace;
  // The two parts of the workspace that nearly every pane needs.
  Picture& picture;
  Cursor& cursor;
  /// The context menu that opens at the end of this frame.
  mutable std::optional<MenuSubject> wanted_menu;
};

}  // namespace tracescope::inline app
