#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/window/widgets/toolkit.h"

namespace tracescope {

/// Python text with line numbers and syntax colours, to read or to edit.
class CodeView {
 public:
  struct Marks {
    int32_t lit_line = 0;
    int32_t error_line = 0;
    std::pair<int32_t, int32_t> skipped_lines;  ///< [first, end).
    /// How many ops a line made; a click on its number is then reported.
    std::function<int64_t(int32_t line)> op_count;
  };

  /// Fills the rest of the pane. `id` must change when `text` is replaced from outside. Returns the line whose number
  /// was clicked, or 0.
  int32_t draw(const Toolkit& ui, int id, std::string& text, bool is_editable, const Marks& marks);

 private:
  static int on_edit(ImGuiInputTextCallbackData* data);
  int32_t draw_lines(const Toolkit& ui, std::span<const std::string_view> lines, ImVec2 corner, float gutter,
                     const Marks& marks) const;
  void draw_cursor(const Toolkit& ui, std::string_view text, ImVec2 corner);

  int cursor_ = 0;
  int length_ = 0;
  int shown_cursor_ = -1;
  int32_t shown_line_ = 0;
};

}  // namespace tracescope
