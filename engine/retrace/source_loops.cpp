#include "engine/retrace/source_loops.h"

#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr size_t kBlank = std::string_view::npos;

/// kBlank for a line that says nothing about the blocks, such as one that only closes a bracket.
size_t indent_of(std::string_view line) {
  const size_t indent = line.find_first_not_of(" \t\r");
  return indent == kBlank || line[indent] == '#' || line[indent] == ')' || line[indent] == ']' ? kBlank : indent;
}

bool starts_with_word(std::string_view line, std::string_view word) {
  const size_t indent = indent_of(line);
  return indent != kBlank && line.substr(indent).starts_with(word);
}

bool is_loop(std::string_view line) { return starts_with_word(line, "for ") || starts_with_word(line, "while "); }

bool has_comprehension(std::string_view line) {
  line = line.substr(0, line.find('#'));
  return line.find(" in ", line.find(" for ")) != std::string_view::npos;
}

}  // namespace

SourceLoops::SourceLoops(const TraceLog& log) {
  for (const SourceFile& source : log.sources) lines_.push_back(split(source.text, '\n'));
}

SourceLine SourceLoops::loop_around(SourceLine place) const {
  if (!place.is_known() || place.line > std::ssize(lines_[place.source])) return {};
  const auto& lines = lines_[place.source];
  if (has_comprehension(lines[place.line - 1])) return place;
  size_t inner = kBlank;
  for (int32_t line = place.line; line > 0 && inner > 0; --line) {
    const std::string_view text = lines[line - 1];
    if (indent_of(text) >= inner) continue;
    if (is_loop(text)) return {place.source, line};
    if (line < place.line && starts_with_word(text, "def ")) break;
    inner = indent_of(text);
  }
  return {};
}

SourceLine SourceLoops::first_loop_in(SourceLine definition) const {
  if (!definition.is_known()) return {};
  const auto& lines = lines_[definition.source];
  size_t own_indent = kBlank;
  for (int32_t line = definition.line; line <= std::ssize(lines); ++line) {
    const std::string_view text = lines[line - 1];
    // A definition starts at its first decorator.
    if (own_indent == kBlank) {
      if (starts_with_word(text, "def ")) own_indent = indent_of(text);
      continue;
    }
    if (indent_of(text) <= own_indent) break;
    if (is_loop(text) || has_comprehension(text)) return {definition.source, line};
  }
  return {};
}

}  // namespace tracescope
