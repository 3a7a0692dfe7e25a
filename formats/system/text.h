#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracescope::inline formats {

/// Removes and returns the first character of non-empty UTF-8 text. A malformed byte reads as U+FFFD.
char32_t take_code_point(std::string_view& text);
/// The same, but gives the character's bytes, or the one malformed byte.
std::string_view take_character(std::string_view& text);
/// `code_point` must be at most U+10FFFF.
void append_code_point(std::string& text, char32_t code_point);

/// UTF-16 as UTF-8. Half a surrogate pair reads as U+FFFD, and an odd last byte is dropped.
std::string from_utf16(std::string_view bytes, std::endian order);

/// Valid UTF-8 without control characters, safe for a terminal, XML or a label. The rest is shown as `\xNN`.
/// Line feeds and tabs are kept only if `keep_lines`.
std::string printable(std::string_view bytes, bool keep_lines = false);

/// As inside a C string literal, with octal escapes for all but printable ASCII.
std::string c_escaped(std::string_view bytes);

/// At most `limit` characters, cut in the middle: the end of a name is often what tells it apart.
std::string shortened(std::string_view text, size_t limit);

std::string lowercased(std::string_view text);

/// "50,698", whatever the locale.
std::string with_commas(int64_t number);
/// "1 op" or "1,831 ops".
std::string counted(int64_t count, std::string_view noun);

/// "870 µs", "12.3 ms" or "1.5 s".
std::string duration_text(double seconds);
/// "a", "a and b" or "a, b and c". After `most` items, the rest are only counted.
std::string enumerated(std::span<const std::string> items, size_t most = 6);

/// The pieces point into `text`. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);

/// How many bytes must be added, removed or replaced to make one text of the other.
size_t edit_distance(std::string_view from, std::string_view to);
/// Up to three candidates that most resemble `name`, as "'a', 'b'", for a "did you mean" message.
std::string nearest_names(std::string_view name, std::span<const std::string> candidates);

}  // namespace tracescope::inline formats
