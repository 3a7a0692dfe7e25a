#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/window/widgets/text_editor.h"
#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

/// Python text with line numbers and syntax colours, to read, search or edit.
class CodeView {
 public:
  /// Each line is meant by its number.
  struct Marks {
    std::span<const int32_t> numbers;  ///< Of the text's lines; if empty, they count from 1. A 0 is not shown.
    int32_t lit_line = 0;
    int32_t error_line = 0;
    std::pair<int32_t, int32_t> skipped_lines;  ///< [first, end).
    /// How many ops a line made; a click on its number is then reported.
    std::function<int64_t(int32_t line)> op_count;
    /// A few words after the end of a line; may give none.
    std::function<std::string(int32_t line)> remark;
    bool shrinks = false;  ///< The letters get somewhat smaller if that lets the whole text be seen.
  };

  using Edit = std::function<void(const std::string& text)>;

  /// Fills the rest of the pane with valid UTF-8. `edit` gets the whole text after each change; without it, the text is
  /// only read. A change from outside can be undone, unless `file` has changed too, which also scrolls to the top.
  /// Returns the line whose number was clicked, or 0.
  int32_t draw(const Toolkit& ui, const std::string& file, const std::string& text, const Edit& edit,
               const Marks& marks);

  // As of the last frame.
  /// The line under the pointer, or else that of the cursor; 0 if neither is here.
  int32_t pointed_line() const { return pointed_line_; }
  bool is_whole() const { return is_whole_; }

 private:
  /// Where the text is on screen in this frame.
  struct Page {
    std::vector<std::string_view> lines;  ///< Into the editor's text.
    ImVec2 corner;
    float gutter = 0;
  };

  void draw_find_bar(const Toolkit& ui);
  void handle_keys(bool is_editable);
  void handle_pointer(const Page& page, ImVec2 size);
  int32_t draw_lines(const Toolkit& ui, const Page& page, const Marks& marks);
  void draw_selection(const Toolkit& ui, std::string_view line, ImVec2 start) const;
  void draw_cursor(const Toolkit& ui, const Page& page, const Marks& marks);

  TextEditor editor_;
  std::string file_;
  bool has_focus_ = false;
  bool field_had_keyboard_ = false;
  bool is_finding_ = false;
  bool starts_finding_ = false;
  bool has_match_ = true;
  std::string wanted_;
  size_t shown_cursor_ = 0;
  int32_t shown_line_ = 0;
  int32_t pointed_line_ = 0;
  bool is_whole_ = true;
};

}  // namespace tracescope::inline app
