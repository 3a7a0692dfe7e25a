#pragma once

#include "app/window/context/ui.h"

namespace tracescope {

/// A lesson's steps, its question, and how its exercise stands.
class LessonPane {
 public:
  /// The workspace must have a lesson.
  void draw(const Ui& ui, const std::vector<ListedLesson>& lessons);

 private:
  std::string answered_title_;
};

}  // namespace tracescope
