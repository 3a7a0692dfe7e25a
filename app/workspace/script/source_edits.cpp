#include "app/workspace/script/source_edits.h"

#include <algorithm>

namespace tracescope::inline app {

std::optional<std::string> with_edits(const std::string& text, std::vector<SourceEdit> edits) {
  std::vector<size_t> starts = {0};
  for (size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', end + 1))
    starts.push_back(end + 1);
  starts.push_back(text.size() + 1);
  // From the end, so that each leaves the places of the others as they are.
  std::ranges::sort(edits, std::greater(), [](const SourceEdit& edit) { return std::pair(edit.at.line, edit.begin); });
  std::string edited = text;
  size_t limit = text.size();
  for (const SourceEdit& edit : edits) {
    if (edit.at.line < 1 || edit.line_count < 0 ||
        std::max<int64_t>(edit.line_count, 1) > std::ssize(starts) - edit.at.line)
      return std::nullopt;
    const size_t start = starts[edit.at.line - 1];
    const bool wraps = edit.line_count == 0;
    const size_t line_end = starts[edit.at.line - 1 + std::max<int64_t>(edit.line_count, 1)] - 1;
    const size_t begin = wraps ? start + edit.begin : text.find_first_not_of(" \t", start);
    const size_t end = wraps ? start + edit.end : line_end;
    if (begin < start || begin > end || end > std::min(line_end, limit)) return std::nullopt;
    edited.replace(begin, end - begin, edit.before + (wraps ? text.substr(begin, end - begin) : "") + edit.after);
    limit = begin;
  }
  return edits.empty() ? std::nullopt : std::optional(std::move(edited));
}

}  // namespace tracescope::inline app
