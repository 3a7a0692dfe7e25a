#include "formats/system/unsafe_characters.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/system/text.h"

namespace tracescope::inline formats {

std::string with_json_escapes(std::string json) {
  if (std::ranges::all_of(json, [](char byte) { return static_cast<uint8_t>(byte) < 0x7f; })) return json;
  std::string escaped;
  for (std::string_view rest = json; !rest.empty();) {
    const char32_t character = take_code_point(rest);
    if (character >= ' ' && is_unsafe_character(character)) {
      escaped += fmt::format("\\u{:04x}", static_cast<uint32_t>(character));
    } else {
      append_code_point(escaped, character);
    }
  }
  return escaped;
}

}  // namespace tracescope::inline formats
