#include "app/window/widgets/text_editor.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr std::string_view kIndentSpaces = "    ";

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

size_t indent_length(std::string_view line) { return std::min(line.find_first_not_of(" \t"), line.size()); }

}  // namespace

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

size_t TextEditor::line_start(size_t position) const { return position == 0 ? 0 : text_.rfind('\n', position - 1) + 1; }

size_t TextEditor::line_end(size_t position) const { return std::min(text_.find('\n', position), text_.size()); }

std::string_view TextEditor::indent_unit() const {
  return text_.find("\n\t") != std::string::npos ? "\t" : kIndentSpaces;
}

void TextEditor::reset(std::string text) {
  *this = {};
  text_ = std::move(text);
}

void TextEditor::replace_all(std::string_view text) {
  size_t start = std::mismatch(text_.begin(), text_.end(), text.begin(), text.end()).first - text_.begin();
  while (start > 0 && continues_character(text_[start])) --start;
  const auto skipped = static_cast<int64_t>(start);
  size_t kept = std::mismatch(text_.rbegin(), text_.rend() - skipped, text.rbegin(), text.rend() - skipped).first -
                text_.rbegin();
  while (kept > 0 && continues_character(text_[text_.size() - kept])) --kept;
  replace(start, text_.size() - kept, text.substr(start, text.size() - kept - start));
}

void TextEditor::replace(size_t start, size_t end, std::string_view text, Run run) {
  const std::string removed = text_.substr(start, end - start);
  if (removed == text) return place(end, false);
  Step* last = run != Run::kNone && run == run_ && cursor_ == anchor_ ? &done_.back() : nullptr;
  if (last != nullptr && start == last->start + last->length) {
    last->length += text.size();
    last->text += removed;
  } else if (last != nullptr && end == last->start) {
    last->start = start;
    last->text.insert(0, removed);
  } else {
    done_.push_back({start, text.size(), removed, cursor_, anchor_});
  }
  undone_.clear();
  text_.replace(start, end - start, text);
  place(start + text.size(), false);
  run_ = run;
}

void TextEditor::travel(std::vector<Step>& from, std::vector<Step>& to) {
  if (from.empty()) return;
  const Step step = std::move(from.back());
  from.pop_back();
  to.push_back({step.start, step.text.size(), text_.substr(step.start, step.length), cursor_, anchor_});
  text_.replace(step.start, step.length, step.text);
  place(step.anchor, false);
  place(step.cursor, true);
}

void TextEditor::place(size_t position, bool extends) {
  cursor_ = std::min(position, text_.size());
  if (!extends) anchor_ = cursor_;
  kept_column_ = -1;
  run_ = Run::kNone;
}

size_t TextEditor::target_of(Move move) const {
  size_t at = cursor_;
  const size_t start = line_start(at);
  switch (move) {
    case Move::kLeft:
      while (at > 0 && continues_character(text_[--at])) continue;
      return at;
    case Move::kRight:
      while (at < text_.size() && continues_character(text_[++at])) continue;
      return at;
    case Move::kWordLeft:
      while (at > start && !is_in_word(text_[at - 1])) --at;
      while (at > start && is_in_word(text_[at - 1])) --at;
      return at == cursor_ && at > 0 ? at - 1 : at;
    case Move::kWordRight:
      while (at < text_.size() && text_[at] != '\n' && !is_in_word(text_[at])) ++at;
      while (is_in_word(text_[at])) ++at;
      return at == cursor_ ? std::min(at + 1, text_.size()) : at;
    case Move::kLineStart: {
      const size_t code = start + indent_length(std::string_view(text_).substr(start));
      return at == code ? start : code;
    }
    case Move::kLineEnd: return line_end(at);
    case Move::kUp: return start == 0 ? 0 : line_start(start - 1);
    case Move::kDown: return std::min(line_end(at) + 1, text_.size());
    case Move::kStart: return 0;
    case Move::kEnd: break;
  }
  return text_.size();
}

void TextEditor::move(Move move, bool extends) {
  if (!extends && cursor_ != anchor_ && (move == Move::kLeft || move == Move::kRight))
    return place(move == Move::kLeft ? selection_start() : selection_end(), false);
  if (move != Move::kUp && move != Move::kDown) return place(target_of(move), extends);
  const size_t start = line_start(cursor_);
  const std::string_view before = std::string_view(text_).substr(start, cursor_ - start);
  const int64_t column =
      kept_column_ >= 0 ? kept_column_ : std::ssize(before) - std::ranges::count_if(before, continues_character);
  place(target_of(move), extends);
  const size_t end = line_start(cursor_) == start ? cursor_ : line_end(cursor_);
  for (int64_t count = 0; count < column && cursor_ < end; ++count) place(target_of(Move::kRight), extends);
  kept_column_ = column;
}

void TextEditor::select_word() {
  place(cursor_, false);
  while (anchor_ > 0 && is_in_word(text_[anchor_ - 1])) --anchor_;
  while (is_in_word(text_[cursor_])) ++cursor_;
}

bool TextEditor::find(std::string_view wanted, size_t from, bool backwards) {
  const std::string all = lowercased(text_);
  const std::string part = lowercased(wanted);
  size_t at = backwards ? (from == 0 ? std::string::npos : all.rfind(part, from - 1)) : all.find(part, from);
  if (at == std::string::npos) at = backwards ? all.rfind(part) : all.find(part);
  if (at == std::string::npos || part.empty()) return false;
  place(at, false);
  place(at + part.size(), true);
  return true;
}

void TextEditor::type(std::string_view character) {
  if (is_in_word(character[0]) && cursor_ > 0 && !is_in_word(text_[cursor_ - 1])) run_ = Run::kNone;
  replace(selection_start(), selection_end(), character, Run::kTyping);
}

void TextEditor::paste(std::string_view text) { replace(selection_start(), selection_end(), text); }

void TextEditor::break_line() {
  const size_t start = line_start(selection_start());
  const std::string line = text_.substr(start, selection_start() - start);
  paste("\n" + line.substr(0, indent_length(line)) + std::string(line.ends_with(':') ? indent_unit() : ""));
}

void TextEditor::erase(Move move) {
  if (cursor_ != anchor_) return paste("");
  const size_t start = line_start(cursor_);
  const bool is_in_indent = move == Move::kLeft && cursor_ > start && text_.find_first_not_of(' ', start) >= cursor_;
  const size_t target = is_in_indent ? cursor_ - 1 - (cursor_ - 1 - start) % kIndentSpaces.size() : target_of(move);
  const size_t first = std::min(cursor_, target);
  replace(first, std::max(cursor_, target), "", is_in_word(text_[first]) ? Run::kErasing : Run::kNone);
}

/// `change` gets the lines that are not blank, to change in place. A selection then covers the lines.
template <typename Change>
void TextEditor::change_lines(Change change) {
  const bool has_selection = cursor_ != anchor_;
  // A selection that ends at the start of a line does not touch that line.
  const bool ends_below = has_selection && text_[selection_end() - 1] == '\n';
  const size_t start = line_start(selection_start());
  const size_t end = line_end(selection_end() - (ends_below ? 1 : 0));
  const size_t from_end = end - std::min(end, cursor_);
  std::vector<std::string> lines;
  for (const std::string_view line : split(std::string_view(text_).substr(start, end - start), '\n'))
    lines.emplace_back(line);
  std::vector<std::string*> filled;
  for (std::string& line : lines) {
    if (indent_length(line) < line.size() || lines.size() == 1) filled.push_back(&line);
  }
  if (filled.empty()) return;
  change(filled);
  std::string joined;
  for (const std::string& line : lines) joined += line + "\n";
  joined.pop_back();
  replace(start, end, joined);
  place(has_selection ? start : start + joined.size() - std::min(from_end, joined.size()), false);
  if (has_selection) place(start + joined.size() + (ends_below ? 1 : 0), true);
}

void TextEditor::indent() {
  const std::string_view unit = indent_unit();
  if (cursor_ == anchor_) return paste(unit.substr((cursor_ - line_start(cursor_)) % unit.size()));
  change_lines([&](const std::vector<std::string*>& lines) {
    for (std::string* line : lines) line->insert(0, unit);
  });
}

void TextEditor::unindent() {
  change_lines([](const std::vector<std::string*>& lines) {
    for (std::string* line : lines)
      line->erase(0, line->starts_with('\t') ? 1 : std::min(indent_length(*line), kIndentSpaces.size()));
  });
}

void TextEditor::toggle_comment() {
  change_lines([](const std::vector<std::string*>& lines) {
    size_t column = std::string::npos;
    bool are_comments = true;
    for (const std::string* line : lines) {
      column = std::min(column, indent_length(*line));
      are_comments &= (*line)[indent_length(*line)] == '#';
    }
    for (std::string* line : lines) {
      const size_t mark = indent_length(*line);
      are_comments ? line->erase(mark, line->compare(mark, 2, "# ") == 0 ? 2 : 1) : line->insert(column, "# ");
    }
  });
}

}  // namespace tracescope::inline app
