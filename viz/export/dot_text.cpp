#include "viz/export/dot_text.h"

#include <fmt/format.h>

#include "formats/system/text.h"

namespace tracescope::inline viz {

/// In a label, a backslash starts an escape and an ampersand an entity.
std::string dot_label(const std::vector<std::string>& lines) {
  std::string label = "\"";
  for (const std::string& line : lines) {
    if (!line.empty() && label.size() > 1) label += "\\n";
    for (const char byte : line) {
      if (byte == '"' || byte == '\\') label += '\\';
      label += byte;
      if (byte == '&') label += "amp;";
    }
  }
  return label + '"';
}

/// In an id, only a quote can be escaped, so backslashes before a quote or at the end are doubled to keep it closed.
/// Graphviz's scanner overflows on long strings, and joins those that have a plus between them.
std::string dot_id(std::string_view text) {
  constexpr size_t kLongestPiece = 4000;
  std::string quoted = "\"";
  size_t piece_length = 0;
  size_t backslashes = 0;
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    piece_length += character.size();
    if (piece_length > kLongestPiece && backslashes % 2 == 0) {
      quoted += "\" + \"";
      piece_length = 0;
    }
    if (character == "\"") quoted.append(backslashes % 2 + 1, '\\');
    backslashes = character == "\\" ? backslashes + 1 : 0;
    quoted += character;
  }
  return quoted.append(backslashes % 2, '\\') + '"';
}

std::string dot_theme(const Palette& palette) {
  return fmt::format(
      "  graph [bgcolor=\"{0}\", fontcolor=\"{1}\", color=\"{2}\"];\n"
      "  node [fontcolor=\"{1}\"];\n"
      "  edge [color=\"{2}\", fontcolor=\"{3}\"];\n",
      palette.background.hex(), palette.text.hex(), palette.line.hex(), palette.muted_text.hex());
}

std::string dot_box(std::string_view id, const std::vector<std::string>& lines, Color hue, const Palette& palette,
                    std::string_view attributes) {
  return fmt::format("{} [label={}, color=\"{}\", fillcolor=\"{}\"{}];\n", id, dot_label(lines), hue.hex(),
                     palette.fill_for(hue).hex(), attributes);
}

}  // namespace tracescope::inline viz
