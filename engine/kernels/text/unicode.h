#pragma once

// UTF-8 as TensorFlow's kernels treat it.

#include <optional>
#include <string>
#include <string_view>

namespace tracescope::inline engine {

inline constexpr char32_t kReplacementCharacter = 0xfffd;

/// Removes and returns the first character of non-empty text. If it is malformed, returns nothing and removes as many
/// bytes as could have begun a character, and at least one.
std::optional<char32_t> take_valid_character(std::string_view& text);

/// Both read up to the first NUL, and make U+FFFD of what is malformed. They use the C library's tables, and throw
/// EngineError if it has none.
std::string unicode_lowercase(std::string_view text);
/// Also throws for a letter whose capital is several letters, other than a sharp s or a Latin ligature.
std::string unicode_uppercase(std::string_view text);

}  // namespace tracescope::inline engine
