#pragma once

#include "app/window/widgets/toolkit.h"
#include "app/workspace/workspace.h"

namespace tracescope {

/// What a pane draws with during one frame: the toolkit, and the workspace that it shows and commands.
class Ui : public Toolkit {
 public:
  Ui(const Toolkit& toolkit, Workspace& shown)
      : Toolkit(toolkit), workspace(shown), picture(shown.picture()), cursor(shown.cursor()) {}

  Workspace& workspace;
  // The two parts of the workspace that nearly every pane needs.
  Picture& picture;
  Cursor& cursor;
};

}  // namespace tracescope
