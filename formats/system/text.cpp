#include "formats/system/text.h"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "formats/system/unsafe_characters.h"

namespace tracescope::inline formats {
namespace {

constexpr char32_t kReplacement = 0xfffd;

}  // namespace

char32_t take_code_point(std::string_view& text) {
  constexpr size_t kLongestCharacter = 4;
  const char* position = text.data();
  // Most text is ASCII, which needs no check. The checked `next` would throw, which is too slow for binary strings.
  const bool is_valid = static_cast<uint8_t>(*position) <= 0x7f ||
                        utf8::find_invalid(position, position + std::min(text.size(), kLongestCharacter)) != position;
  const char32_t code_point = is_valid ? utf8::unchecked::next(position) : kReplacement;
  text.remove_prefix(is_valid ? position - text.data() : 1);
  return code_point;
}

std::string_view take_character(std::string_view& text) {
  const std::string_view before = text;
  take_code_point(text);
  return before.substr(0, before.size() - text.size());
}

void append_code_point(std::string& text, char32_t code_point) {
  utf8::unchecked::append(code_point, std::back_inserter(text));
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  std::u16string units(bytes.size() / 2, u'\0');
  char* const storage = reinterpret_cast<char*>(units.data());
  for (size_t index = 0; index < units.size() * 2; ++index)
    storage[index] = bytes[order == std::endian::native ? index : index ^ 1];
  // utfcpp refuses half a surrogate pair, but one in a comment must not keep a file from opening.
  const auto is_first_half = [](char16_t unit) { return unit >= 0xd800 && unit < 0xdc00; };
  const auto is_second_half = [](char16_t unit) { return unit >= 0xdc00 && unit < 0xe000; };
  for (size_t index = 0; index < units.size(); ++index) {
    if (is_first_half(units[index]) && is_second_half(units[index + 1])) {
      ++index;
    } else if (is_first_half(units[index]) || is_second_half(units[index])) {
      units[index] = kReplacement;
    }
  }
  std::string text;
  utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  return text;
}

std::string printable(std::string_view bytes, bool keep_lines) {
  std::string text;
  while (true) {
    const size_t plain =
        std::ranges::find_if(bytes, [](char byte) { return byte < ' ' || byte >= 0x7f; }) - bytes.begin();
    text += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (bytes.empty()) return text;
    const std::string_view before = bytes;
    const char32_t code_point = take_code_point(bytes);
    const std::string_view encoded = before.substr(0, before.size() - bytes.size());
    const bool is_layout = keep_lines && (code_point == '\n' || code_point == '\t');
    const bool is_malformed = code_point == kReplacement && encoded.size() == 1;
    if (keep_lines && code_point == '\r' && bytes.starts_with('\n')) continue;
    if (is_layout || (!is_unsafe_character(code_point) && !is_malformed)) {
      text += encoded;
      continue;
    }
    for (const char byte : encoded) text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
}

std::string c_escaped(std::string_view bytes) {
  constexpr std::string_view kSpecial = "\n\r\t\"'\\";
  constexpr std::string_view kLetters = "nrt\"'\\";
  std::string text;
  for (const char byte : bytes) {
    if (const size_t special = kSpecial.find(byte); special != std::string_view::npos) {
      text += {'\\', kLetters[special]};
    } else if (byte >= ' ' && byte < 0x7f) {
      text += byte;
    } else {
      text += fmt::format("\\{:03o}", static_cast<uint8_t>(byte));
    }
  }
  return text;
}

std::string shortened(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  std::vector<size_t> starts;
  for (std::string_view rest = text; !rest.empty(); take_code_point(rest)) starts.push_back(text.size() - rest.size());
  if (starts.size() <= limit) return std::string(text);
  if (limit < 2) return "…";
  const size_t head = (limit - 1) * 2 / 5;
  const size_t tail = limit - 1 - head;
  return fmt::format("{}…{}", text.substr(0, starts[head]), text.substr(starts[starts.size() - tail]));
}

std::string lowercased(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string with_commas(int64_t number) {
  std::string text = std::to_string(number);
  const int64_t sign_length = number < 0 ? 1 : 0;
  for (int64_t position = std::ssize(text) - 3; position > sign_length; position -= 3) text.insert(position, ",");
  return text;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.1f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.1f} ms", seconds * 1e3)
                         : fmt::format("{:.{}f} µs", seconds * 1e6, seconds > 0 && seconds < 1e-5 ? 1 : 0);
}

std::string enumerated(std::span<const std::string> items, size_t most) {
  std::string text;
  for (size_t index = 0; index < std::min(items.size(), most); ++index)
    text += (index == 0 ? "" : (index + 1 == items.size() ? " and " : ", ")) + items[index];
  return items.size() > most ? fmt::format("{} and {} more", text, items.size() - most) : text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (text.empty()) return pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t substituted = diagonal + (letter == to[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({substituted, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string nearest_names(std::string_view name, std::span<const std::string> candidates) {
  // Only the ends are compared, which bounds the work on enormous names.
  const auto ending = [](std::string_view text) {
    return lowercased(text.substr(text.size() - std::min<size_t>(text.size(), 64)));
  };
  const std::string wanted = ending(name);
  std::vector<std::pair<size_t, size_t>> ranked;
  for (size_t index = 0; index < candidates.size(); ++index) {
    const std::string candidate = ending(candidates[index]);
    ranked.emplace_back(candidate.ends_with(wanted) ? 0 : edit_distance(wanted, candidate), index);
  }
  std::ranges::sort(ranked);
  std::string text;
  for (size_t place = 0; place < std::min<size_t>(ranked.size(), 3); ++place) {
    text += fmt::format("{}'{}'", place > 0 ? ", " : "", printable(candidates[ranked[place].second]));
  }
  return text;
}

}  // namespace tracescope::inline formats
