#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "app/window/ui.h"

namespace tracescope {

/// What the script printed, each line marked as from trace time, from run time or from plain Python, and then any
/// traceback.
class OutputPane {
 public:
  /// The document must have a log.
  void draw(const Ui& ui);

 private:
  struct Line {
    std::string_view text;  ///< Into the document.
    OutputPhase phase = OutputPhase::kEager;
    bool is_error = false;
  };

  std::shared_ptr<const Document> document_;
  std::vector<Line> lines_;
  int frames_to_scroll_ = 0;
};

}  // namespace tracescope
