#pragma once

#include "app/window/ui.h"

namespace tracescope {

/// Why the shown function was traced each time, and which calls each trace served.
class HistoryTab {
 public:
  /// The shown graph must be a trace.
  void draw(const Ui& ui);

 private:
  const GraphEntry* shown_entry_ = nullptr;
  /// Of each trace's card when it was last drawn, so that cards out of sight cost nothing.
  std::vector<float> heights_;
};

}  // namespace tracescope
