#pragma once

#include <string>

#include "app/window/context/ui.h"
#include "app/workspace/trail.h"

namespace tracescope::inline app {

/// The strip above the canvas: Back and Forward, the breadcrumb from the graph down to the selection, the focus, and
/// search.
class Toolbar {
 public:
  /// The workspace must have a scene.
  void draw(const Ui& ui, Trail& trail);
  void start_search() {
    wants_keyboard_ = true;
    typed_in_frame_ = ImGui::GetFrameCount();
  }
  /// For a layout that shows the toolbar only then. The field takes a few frames to get the keyboard.
  bool is_searching() const { return !query_.empty() || typed_in_frame_ + 3 >= ImGui::GetFrameCount(); }
  /// Goes to the next hit, or with -1 to the one before. If the search is still running, it waits for the hits.
  void next_hit(int direction) { pending_direction_ = direction; }

 private:
  void draw_search(const Ui& ui, float width);
  float draw_hit_number(const Ui& ui, float right) const;
  void draw_hits(const Ui& ui, ImVec2 top_right);

  std::string query_;
  bool is_regex_ = false;
  bool wants_keyboard_ = false;
  bool shows_hits_ = false;
  int typed_in_frame_ = -4;
  int pending_direction_ = 0;
  int64_t hit_ = -1;
};

}  // namespace tracescope::inline app
