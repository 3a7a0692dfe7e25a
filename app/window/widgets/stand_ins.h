#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tracescope {

/// Carries text through ImGui's text box unharmed. The box holds a character in 16 bits, so it destroys an emoji, and
/// it drops control and private-use characters from whatever is pasted. Each such character is therefore given a
/// stand-in that the box treats as an ordinary letter. The stand-ins are taken from one block of rare ideographs, whose
/// own characters get stand-ins too, so that none is ever mistaken for another.
class StandIns {
 public:
  /// Gives U+FFFD once all 6,592 stand-ins are in use.
  char16_t hide(char32_t character);
  /// These two take and give UTF-8.
  std::string hide(std::string_view text);
  std::string restore(std::string_view text) const;
  /// Nothing if it is no stand-in.
  std::optional<char32_t> original_of(char32_t character) const;

 private:
  std::u32string originals_;
  std::map<char32_t, char16_t> stand_ins_;
};

}  // namespace tracescope
