#pragma once

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// Steps through what the program did: each lookup in a function's cache, each trace op by op, and each run.
class ReplayTab {
 public:
  /// The controls, the caption and the state, one below the other.
  void draw(const Ui& ui);
  /// For a lesson, which has the controls and the caption in a bar of their own. Returns whether the caption is whole.
  bool draw_bar(const Ui& ui);
  /// The cache and the Python variables.
  static void draw_state(const Ui& ui);

  bool is_playing() const { return next_move_at_ >= 0; }
  void stop() { next_move_at_ = -1; }

 private:
  void draw_controls(const Ui& ui);

  double next_move_at_ = -1;
};

}  // namespace tracescope::inline app
