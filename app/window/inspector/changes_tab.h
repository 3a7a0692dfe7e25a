#pragma once

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// The list of a comparison's changes, and the details of the selected one.
class ChangesTab {
 public:
  /// The workspace must show a comparison.
  void draw(const Ui& ui);

 private:
  void draw_rewrites(const Ui& ui, const GraphDiff& diff);

  int64_t shown_change_ = -1;
};

}  // namespace tracescope::inline app
