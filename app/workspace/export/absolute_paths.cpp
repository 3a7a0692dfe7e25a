#include "app/workspace/export/absolute_paths.h"

#include <algorithm>
#include <cctype>

namespace tracescope::inline app {
namespace {

constexpr std::string_view kEllipsis = "…";
constexpr std::string_view kPathEnders = " \t\n\"'`<>|,;()[]{}";

bool is_name_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || (byte & 0x80) != 0; }

/// Whether a slash after this text continues a relative path, an address or a division.
bool continues_word(std::string_view before) {
  if (before.empty() || before.ends_with("://")) return false;
  for (const std::string_view escape : {"\\n", "\\t", "\\r", "\\x0a", "\\x09", "\\x0d"}) {
    if (before.ends_with(escape)) return false;
  }
  // A terminal's colour code, such as "[1;32m", ends in a letter too.
  if (before.size() > 2 && before.back() == 'm') {
    const size_t start = before.find_last_not_of("0123456789;", before.size() - 2);
    if (start != std::string_view::npos && before[start] == '[' && start + 2 < before.size()) return false;
  }
  return is_name_byte(before.back()) || std::string_view("_.~/)]}").find(before.back()) != std::string_view::npos;
}

bool opens_quote(std::string_view before) { return before.ends_with('"') || before.ends_with('\''); }

/// Whether a path starts with `$NAME`, which a trace has in place of an environment variable's value.
bool starts_with_variable(std::string_view before, std::string_view rest) {
  if (rest.size() < 2 || rest[0] != '$' || (!is_name_byte(rest[1]) && rest[1] != '_')) return false;
  if (before.ends_with('/') && continues_word(before)) return false;
  const size_t end = rest.find_first_of(opens_quote(before) ? "/$\"'\n" : "/$\"'\n \t`<>|,;()[]{}", 1);
  return end != std::string_view::npos && rest[end] == '/';
}

/// How many bytes at the start of `rest` are the root of a path; 0 if no path starts there.
size_t root_size(std::string_view before, std::string_view rest) {
  // Shortening may have cut the root off.
  if (rest.starts_with(kEllipsis)) return kEllipsis.size();
  if (starts_with_variable(before, rest)) return 1;
  const bool has_drive = std::isalpha(static_cast<unsigned char>(rest[0])) != 0 &&
                         (rest.substr(1).starts_with(":\\") || rest.substr(1).starts_with(":/"));
  if (has_drive) return rest.substr(1).starts_with("://") || continues_word(before) ? 0 : 3;
  if (rest.size() < 2 || rest[0] != '/' || continues_word(before)) return 0;
  if (!is_name_byte(rest[1]) && rest[1] != '.' && rest[1] != '_') return 0;
  const size_t first_end = rest.find_first_of("/: \n", 1);
  const bool is_device = first_end != std::string_view::npos && rest[first_end] == ':';
  return is_device ? 0 : 1;
}

/// A folder's name may have spaces. So a path in quotes ends with them, and another takes in each next word that has a
/// separator inside it.
size_t path_size(std::string_view before, std::string_view rest) {
  const auto end_from = [&](size_t start, std::string_view enders) {
    return std::min(rest.find_first_of(enders, start), rest.size());
  };
  if (opens_quote(before)) return end_from(0, "\"'\n");
  size_t end = end_from(0, kPathEnders);
  while (end < rest.size() && rest[end] == ' ') {
    const size_t next_end = end_from(end + 1, kPathEnders);
    const std::string_view word = rest.substr(end + 1, next_end - end - 1);
    const size_t separator = word.find_first_of("/\\:");
    if (separator == 0 || separator == std::string_view::npos || word[separator] == ':') break;
    end = next_end;
  }
  return end;
}

}  // namespace

std::string without_absolute_paths(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const std::string_view before = text.substr(0, at);
    const size_t root = root_size(before, text.substr(at));
    if (root == 0) {
      result += text[at++];
      continue;
    }
    const std::string_view path = text.substr(at, std::max(root, path_size(before, text.substr(at))));
    at += path.size();
    // In any other path, a backslash starts an escape.
    const std::string_view separators = path.substr(1).starts_with(':') ? "/\\" : "/";
    const size_t last = path.find_last_of(separators, path.find_last_not_of(separators));
    const size_t cut = path.rfind(kEllipsis);
    if (cut != std::string_view::npos && (last == std::string_view::npos || cut > last)) {
      result += last == std::string_view::npos ? path : path.substr(cut);
    } else {
      result.append(last == 0 ? "" : kEllipsis).append(path.substr(last));
    }
  }
  return result;
}

}  // namespace tracescope::inline app
