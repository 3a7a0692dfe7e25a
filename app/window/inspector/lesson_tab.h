#pragma once

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// A lesson's steps, its question with the learner's prediction, and how its exercise stands.
class LessonTab {
 public:
  /// The workspace must have a lesson.
  void draw(const Ui& ui);

 private:
  void draw_question(const Ui& ui, const Lesson& lesson);

  std::string title_;
  std::string typed_;
  bool shows_answer_ = false;
  bool had_run_ = false;
  /// What the last frame said of the exercise. When that changes, it is scrolled into view.
  std::string feedback_;
};

}  // namespace tracescope::inline app
