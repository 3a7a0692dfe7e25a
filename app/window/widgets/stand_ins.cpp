#include "app/window/widgets/stand_ins.h"

#include "formats/support/text.h"
#include "formats/support/unsafe_characters.h"

namespace tracescope {
namespace {

// CJK Unified Ideographs Extension A.
constexpr char32_t kFirstStandIn = 0x3400;
constexpr char32_t kLastStandIn = 0x4dbf;

bool needs_stand_in(char32_t character) {
  const bool is_private = character >= 0xe000 && character <= 0xf8ff;
  return character > 0xffff || is_private || (character >= kFirstStandIn && character <= kLastStandIn) ||
         (is_unsafe_character(character) && character != '\n' && character != '\t');
}

}  // namespace

char16_t StandIns::hide(char32_t character) {
  if (!needs_stand_in(character)) return static_cast<char16_t>(character);
  if (const auto known = stand_ins_.find(character); known != stand_ins_.end()) return known->second;
  const size_t next = kFirstStandIn + originals_.size();
  if (next > kLastStandIn) return u'\ufffd';
  originals_ += character;
  return stand_ins_[character] = static_cast<char16_t>(next);
}

std::string StandIns::hide(std::string_view text) {
  std::string hidden;
  while (!text.empty()) append_code_point(hidden, hide(take_code_point(text)));
  return hidden;
}

std::string StandIns::restore(std::string_view text) const {
  std::string restored;
  while (!text.empty()) {
    const char32_t character = take_code_point(text);
    append_code_point(restored, original_of(character).value_or(character));
  }
  return restored;
}

std::optional<char32_t> StandIns::original_of(char32_t character) const {
  if (character < kFirstStandIn || character - kFirstStandIn >= originals_.size()) return std::nullopt;
  return originals_[character - kFirstStandIn];
}

}  // namespace tracescope
