#pragma once

#include <memory>
#include <vector>

#include "app/window/context/ui.h"
#include "formats/facts/op_times.h"

namespace tracescope::inline app {

/// When each op ran on TensorFlow, with a row for each thread. A click selects an op in the picture, and the picture's
/// selection is marked here. The picture must have a scene with times.
class TimelinePane {
 public:
  bool is_shown = true;

  /// What it needs to show all its rows.
  float height(const Ui& ui);
  void draw(const Ui& ui);

 private:
  /// What is known of one of the profile's ops.
  struct Look {
    Color hue;
    bool is_critical = false;
    bool is_selected = false;
  };

  void adopt(const Ui& ui);
  void follow_selection(const Ui& ui);
  void show_one_call();
  void move(float left, float width);
  void draw_heading(const Ui& ui);
  void draw_row(const Ui& ui, const Profile::Thread& thread, ImVec2 corner, float width, bool is_pointed_at) const;

  std::shared_ptr<const Outline> outline_;
  std::shared_ptr<const OpTimes> times_;
  std::vector<const Profile::Thread*> threads_;
  std::vector<Look> looks_;
  std::optional<Selection> selection_;
  bool marks_critical_path_ = false;
  double start_ = 0;
  double end_ = 0;
};

}  // namespace tracescope::inline app
