#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "app/window/context/ui.h"

namespace tracescope {

/// What the script printed, each line marked as from trace time, from run time or from plain Python, and then any
/// traceback.
class OutputPane {
 public:
  /// The document must have a log. With `output_count`, only that many of its outputs are shown.
  void draw(const Ui& ui, const std::shared_ptr<const Document>& document, std::optional<int32_t> output_count = {});

 private:
  struct Line {
    std::string_view text;  ///< Into the document.
    OutputPhase phase = OutputPhase::kEager;
    bool is_error = false;
  };

  std::shared_ptr<const Document> document_;
  std::vector<Line> lines_;
  std::optional<int32_t> output_count_;
  int frames_to_scroll_ = 0;
};

}  // namespace tracescope
