#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracescope::inline app {

/// Python text with a cursor, a selection and a history of changes. It draws nothing. Positions are bytes, and stay
/// between characters as long as all text is valid UTF-8. For one thread.
class TextEditor {
 public:
  enum class Move : uint8_t { kLeft, kRight, kWordLeft, kWordRight, kUp, kDown, kLineStart, kLineEnd, kStart, kEnd };

  const std::string& text() const { return text_; }
  size_t cursor() const { return cursor_; }
  size_t selection_start() const { return std::min(cursor_, anchor_); }
  size_t selection_end() const { return std::max(cursor_, anchor_); }
  std::string selected_text() const { return text_.substr(selection_start(), selection_end() - selection_start()); }

  /// Another file's text, with no history.
  void reset(std::string text);
  /// One step that can be undone.
  void replace_all(std::string_view text);

  /// With `extends`, the other end of the selection stays.
  void place(size_t position, bool extends);
  void move(Move move, bool extends);
  void select_word();
  /// Selects the first match that starts at or after `from`, or with `backwards` before it, going around the ends and
  /// ignoring the case of ASCII letters. Returns whether there is one.
  bool find(std::string_view wanted, size_t from, bool backwards = false);

  /// These replace the selection. What is typed is undone a word at a time.
  void type(std::string_view character);
  void paste(std::string_view text);
  /// The new line keeps the indentation, and has more after a colon.
  void break_line();
  /// The selection, or else as far as the move goes.
  void erase(Move move);

  /// These three act on every line that the selection touches. Without one, `indent` fills up to the next tab stop.
  void indent();
  void unindent();
  void toggle_comment();

  void undo() { travel(done_, undone_); }
  void redo() { travel(undone_, done_); }

 private:
  enum class Run : uint8_t { kNone, kTyping, kErasing };

  /// What takes a step back: `length` bytes at `start` become `text`.
  struct Step {
    size_t start;
    size_t length;
    std::string text;
    size_t cursor;
    size_t anchor;
  };

  size_t target_of(Move move) const;
  size_t line_start(size_t position) const;
  size_t line_end(size_t position) const;
  std::string_view indent_unit() const;
  /// With the run of the step before, and next to that, it becomes a part of that step.
  void replace(size_t start, size_t end, std::string_view text, Run run = Run::kNone);
  template <typename Change>
  void change_lines(Change change);
  void travel(std::vector<Step>& from, std::vector<Step>& to);

  std::string text_;
  size_t cursor_ = 0;
  size_t anchor_ = 0;
  /// The column, in characters, that moving up and down tries to keep; -1 after anything else.
  int64_t kept_column_ = -1;
  Run run_ = Run::kNone;
  std::vector<Step> done_;
  std::vector<Step> undone_;
};

/// Whether the byte can be part of a Python name or number.
bool is_in_word(char letter);

}  // namespace tracescope::inline app
