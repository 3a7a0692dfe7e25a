#include "formats/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace tracescope {
namespace {

constexpr char32_t kReplacement = 0xfffd;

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

}  // namespace

char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t tail = lead >= 0xf0 ? 3 : (lead >= 0xe0 ? 2 : 1);
  if (lead < 0xc2 || lead > 0xf4 || text.size() < tail) return kReplacement;
  char32_t code_point = lead & (0x3f >> tail);
  for (size_t index = 0; index < tail; ++index) {
    const auto byte = static_cast<uint8_t>(text[index]);
    if ((byte & 0xc0) != 0x80) return kReplacement;
    code_point = code_point << 6 | (byte & 0x3f);
  }
  const bool overlong = (tail == 2 && code_point < 0x800) || (tail == 3 && code_point < 0x10000);
  if (overlong || code_point > 0x10ffff || (code_point >= 0xd800 && code_point < 0xe000)) return kReplacement;
  text.remove_prefix(tail);
  return code_point;
}

void append_code_point(std::string& text, char32_t code_point) {
  if (code_point < 0x80) {
    text += static_cast<char>(code_point);
    return;
  }
  const int tail = code_point < 0x800 ? 1 : (code_point < 0x10000 ? 2 : 3);
  text += static_cast<char>((0xff80 >> tail) | (code_point >> (6 * tail)));
  for (int shift = 6 * (tail - 1); shift >= 0; shift -= 6) {
    text += static_cast<char>(0x80 | ((code_point >> shift) & 0x3f));
  }
}

std::string printable(std::string_view bytes, bool keep_lines) {
  if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte < 0x7f; })) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const std::string_view before = bytes;
    const char32_t code_point = take_code_point(bytes);
    const std::string_view encoded = before.substr(0, before.size() - bytes.size());
    const bool is_layout = keep_lines && (code_point == '\n' || code_point == '\t');
    const bool is_control = code_point < ' ' || (code_point >= 0x7f && code_point < 0xa0);
    const bool is_malformed = (code_point == kReplacement && encoded.size() == 1) || (code_point | 1) == 0xffff;
    if (keep_lines && code_point == '\r' && bytes.starts_with('\n')) continue;
    if (is_layout || (!is_control && !is_malformed)) {
      text += encoded;
      continue;
    }
    for (const char byte : encoded) text += fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
  return text;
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

}  // namespace tracescope
