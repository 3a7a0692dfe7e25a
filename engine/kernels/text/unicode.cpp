#include "engine/kernels/text/unicode.h"

#include <re2/re2.h>

#include <array>
#include <clocale>
#include <cwctype>

#include "engine/core/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

locale_t unicode_locale() {
  static const auto locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (locale == nullptr) fail(ErrorKind::kUnsupported, "changing the case of UTF-8 text without the locale C.UTF-8");
  return locale;
}

std::string character_text(char32_t letter) {
  std::string text;
  append_code_point(text, letter);
  return text;
}

/// Marks, apostrophes and the like, which do not end a word.
bool is_case_ignorable(char32_t letter) {
  static const RE2 pattern(R"([\p{Mn}\p{Me}\p{Cf}\p{Lm}\p{Sk}'.:\x{b7}\x{387}\x{55f}\x{5f4}\x{2018}\x{2019}\x{2024})"
                           R"(\x{2027}\x{fe13}\x{fe52}\x{fe55}\x{ff07}\x{ff0e}\x{ff1a}])");
  return RE2::FullMatch(character_text(letter), pattern);
}

bool has_rare_long_capital(char32_t letter) {
  static const RE2 pattern(
      R"([\x{149}\x{1f0}\x{390}\x{3b0}\x{587}\x{1e96}-\x{1e9a}\x{1f50}\x{1f52}\x{1f54}\x{1f56}\x{1f80}-\x{1faf})"
      R"(\x{1fb2}-\x{1fb7}\x{1fbc}\x{1fc2}-\x{1fc7}\x{1fcc}\x{1fd2}-\x{1fd7}\x{1fe2}-\x{1fe4}\x{1fe6}\x{1fe7})"
      R"(\x{1ff2}-\x{1ff7}\x{1ffc}\x{fb13}-\x{fb17}])");
  return letter > 0xff && RE2::FullMatch(character_text(letter), pattern);
}

}  // namespace

std::optional<char32_t> take_valid_character(std::string_view& text) {
  const std::string_view whole = text;
  const char32_t letter = take_code_point(text);
  if (letter != kReplacementCharacter || whole.size() - text.size() > 1) return letter;
  for (size_t length = 2; length <= std::min<size_t>(3, whole.size()); ++length) {
    const std::string completed = std::string(whole.substr(0, length)) + "\x80\x80";
    std::string_view rest = completed;
    if (take_character(rest).size() > length) text = whole.substr(length);
  }
  return std::nullopt;
}

std::string unicode_lowercase(std::string_view text) {
  const auto locale = unicode_locale();
  text = text.substr(0, text.find('\0'));
  const bool has_sigma = text.find("Σ") != std::string_view::npos;
  std::string lower;
  // A sigma has another form at the end of a word. It is written so, and corrected if the word goes on.
  size_t final_sigma = std::string::npos;
  bool is_in_word = false;
  while (!text.empty()) {
    const char32_t letter = take_valid_character(text).value_or(kReplacementCharacter);
    const bool may_end_word = letter == U'Σ' && is_in_word;
    if (has_sigma && !is_case_ignorable(letter)) {
      is_in_word = iswlower_l(letter, locale) != 0 || iswupper_l(letter, locale) != 0;
      if (is_in_word && final_sigma != std::string::npos) lower.replace(final_sigma, 2, "σ");
      final_sigma = may_end_word ? lower.size() : std::string::npos;
    }
    append_code_point(lower, may_end_word ? U'ς' : towlower_l(letter, locale));
    if (letter == U'İ') append_code_point(lower, 0x307);  // It keeps its dot.
  }
  return lower;
}

std::string unicode_uppercase(std::string_view text) {
  constexpr char32_t kFirstLigature = 0xfb00;
  constexpr std::array kLigatures = {"FF", "FI", "FL", "FFI", "FFL", "ST", "ST"};
  const auto locale = unicode_locale();
  text = text.substr(0, text.find('\0'));
  std::string upper;
  while (!text.empty()) {
    const char32_t letter = take_valid_character(text).value_or(kReplacementCharacter);
    if (has_rare_long_capital(letter))
      fail(ErrorKind::kUnsupported, "the upper case of U+{:04X}", static_cast<uint32_t>(letter));
    if (letter == U'ß') {
      upper += "SS";
    } else if (letter - kFirstLigature < kLigatures.size()) {
      upper += kLigatures[letter - kFirstLigature];
    } else {
      append_code_point(upper, towupper_l(letter, locale));
    }
  }
  return upper;
}

}  // namespace tracescope::inline engine
