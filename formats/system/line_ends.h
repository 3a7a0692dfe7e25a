#pragma once

#include <string>
#include <string_view>

namespace tracescope::inline formats {

/// With each CR LF, and each CR alone, as a line feed, which is how Python reads them.
inline std::string with_line_feeds_only(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

}  // namespace tracescope::inline formats
