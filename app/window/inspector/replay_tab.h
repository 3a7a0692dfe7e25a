#pragma once

#include "app/window/context/ui.h"

namespace tracescope {

/// Steps through what the program did: each lookup in a function's cache, each trace op by op, and each run.
class ReplayTab {
 public:
  void draw(const Ui& ui);
  bool is_playing() const { return next_move_at_ >= 0; }
  void stop() { next_move_at_ = -1; }

 private:
  void draw_controls(const Ui& ui, int64_t count);

  double next_move_at_ = -1;
};

}  // namespace tracescope
