#pragma once

#include <memory>
#include <vector>

#include "app/window/context/ui.h"
#include "app/window/widgets/screen_painter.h"

namespace tracescope::inline app {

/// The whole picture in a corner of the canvas, with the visible part outlined. A click or drag in it moves there.
/// It stays away while everything is in view.
class Minimap {
 public:
  /// Before the canvas takes the pointer. `canvas` is its rectangle on screen. Returns whether the pointer is on the
  /// map.
  bool handle_pointer(const Ui& ui, const Rect& canvas, Camera& camera);
  void draw(const Ui& ui, const Rect& canvas, const Camera& camera);

 private:
  void choose_boxes();
  Rect on_map(const Rect& rect) const;

  std::shared_ptr<const Scene> scene_;
  std::vector<BoxId> boxes_;  ///< The outermost ones, as many as are worth drawing.
  Rect frame_;
  bool is_shown_ = false;
  bool is_dragged_ = false;
};

/// What the boxes' colours mean, in the canvas's lower left corner.
void draw_legend(const Ui& ui, const Rect& canvas);

}  // namespace tracescope::inline app
