#include "app/workspace/script/printed_lines.h"

#include <algorithm>

#include "formats/system/text.h"

namespace tracescope::inline app {

std::vector<PrintedLine> printed_lines(const TraceLog& log) {
  std::vector<PrintedLine> lines;
  int32_t output_index = 0;
  const auto add = [&](std::string_view text, OutputPhase phase, bool is_error) {
    if (text.ends_with('\n')) text.remove_suffix(1);
    if (text.empty()) lines.push_back({text, phase, is_error, output_index});
    for (const std::string_view line : split(text, '\n')) lines.push_back({line, phase, is_error, output_index});
  };
  for (const OutputRecord& output : log.outputs) {
    add(output.text, output.phase, false);
    ++output_index;
  }
  for (const ErrorRecord& error : log.errors) add(error.traceback, OutputPhase::kEager, true);
  return lines;
}

std::vector<bool> unpaired_lines(const std::vector<PrintedLine>& own, const std::vector<PrintedLine>& other) {
  const size_t rows = std::min(own.size(), kMostComparedLines);
  const size_t columns = std::min(other.size(), kMostComparedLines);
  // How many can be paired from each two positions on.
  std::vector<std::vector<uint16_t>> pairs(rows + 1, std::vector<uint16_t>(columns + 1));
  for (size_t row = rows; row-- > 0;) {
    for (size_t column = columns; column-- > 0;) {
      pairs[row][column] = own[row].text == other[column].text
                               ? pairs[row + 1][column + 1] + 1
                               : std::max(pairs[row + 1][column], pairs[row][column + 1]);
    }
  }
  std::vector<bool> is_unpaired(rows, true);
  for (size_t row = 0, column = 0; row < rows && column < columns;) {
    if (own[row].text == other[column].text) {
      is_unpaired[row++] = false;
      ++column;
    } else {
      // Both runs must break a tie the same way, or they would mark different pairs.
      const int lead = pairs[row + 1][column] - pairs[row][column + 1];
      ++(lead > 0 || (lead == 0 && own[row].text < other[column].text) ? row : column);
    }
  }
  return is_unpaired;
}

}  // namespace tracescope::inline app
