#pragma once

#include <string>

namespace tracescope::inline formats {

/// Whether the character would act on a terminal or a viewer instead of being shown: a control character, a mark that
/// reorders or breaks the text around it, or one of the two that XML forbids.
constexpr bool is_unsafe_character(char32_t character) {
  const auto is_within = [character](char32_t first, char32_t last) { return character >= first && character <= last; };
  return character < ' ' || is_within(0x7f, 0x9f) || character == 0x61c || is_within(0x200e, 0x200f) ||
         is_within(0x2028, 0x202e) || is_within(0x2066, 0x2069) || is_within(0xfffe, 0xffff);
}

/// The same JSON, with those characters written as `\uNNNN`. JSON itself asks that only of the ones below a space.
std::string with_json_escapes(std::string json);

}  // namespace tracescope::inline formats
