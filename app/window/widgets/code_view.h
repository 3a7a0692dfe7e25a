#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/window/widgets/stand_ins.h"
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
    /// A few words after the end of a line; may give none.
    std::function<std::string(int32_t line)> remark;
  };

  using Edit = std::function<void(std::string text)>;

  /// Fills the rest of the pane. `edit` gets the whole text after each change; without it, the text is only read.
  /// Returns the line whose number was clicked, or 0.
  int32_t draw(const Toolkit& ui, const std::string& text, const Edit& edit, const Marks& marks);
  /// Whether every character of this valid UTF-8 would come back from editing as it is.
  bool can_edit(const std::string& text);

 private:
  void take_up(const std::string& text);
  /// Returns whether the text was changed.
  bool draw_text_box(ImVec2 size, bool is_editable);
  void draw_stand_ins(const Toolkit& ui, std::string_view line, ImVec2 start) const;
  static int on_edit(ImGuiInputTextCallbackData* data);
  int32_t draw_lines(const Toolkit& ui, std::span<const std::string_view> lines, ImVec2 corner, float gutter,
                     const Marks& marks) const;
  void draw_cursor(const Toolkit& ui, std::string_view text, ImVec2 corner);

  std::string text_;
  StandIns stand_ins_;
  std::string boxed_text_;  ///< `text_` as ImGui's text box has it, with stand-ins.
  /// The box keeps a copy of its text while it is in use, so text that comes from outside gets a new box.
  int box_id_ = 0;
  std::optional<std::string> judged_text_;
  bool is_judged_text_editable_ = true;
  bool is_typed_in_ = false;
  int cursor_ = 0;
  int length_ = 0;
  int shown_cursor_ = -1;
  int32_t shown_line_ = 0;
};

}  // namespace tracescope
