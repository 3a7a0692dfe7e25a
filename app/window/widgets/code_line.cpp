#include "app/window/widgets/code_line.h"

#include <fmt/format.h>

#include <cmath>

#include "app/window/widgets/text_editor.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kLongestCodeLine = 2000;
constexpr std::string_view kKeywords =
    " and as assert break class continue def del elif else except False finally for from global if import in is lambda "
    "None nonlocal not or pass raise return True try while with yield ";

/// Removes the first token from a line. A string that spans lines is coloured only on its first.
std::pair<std::string_view, Color> take_token(std::string_view& line, const Palette& palette) {
  const char first = line[0];
  size_t end = 1;
  Color color = palette.text;
  if (first == '#') {
    end = line.size();
    color = palette.muted_text;
  } else if (first == '"' || first == '\'') {
    while (end < line.size() && line[end] != first) end += line[end] == '\\' ? 2 : 1;
    ++end;
    color = palette.incoming;
  } else if (is_in_word(first) || first == '@') {
    const bool is_special = first == '@' || std::isdigit(static_cast<unsigned char>(first)) != 0;
    while (end < line.size() && (is_in_word(line[end]) || (is_special && line[end] == '.'))) ++end;
    if (is_special) color = palette.outgoing;
    if (kKeywords.find(fmt::format(" {} ", line.substr(0, end))) != std::string_view::npos) color = palette.accent;
  }
  const std::string_view token = line.substr(0, end);
  line.remove_prefix(token.size());
  return {token, color};
}

float glyph_width(std::string_view character) {
  return ImGui::GetFont()->CalcTextSizeA(em(), FLT_MAX, 0, character.data(), character.data() + character.size()).x;
}

/// ImGui holds a character in 16 bits, and one that steers the direction of text would mislead.
bool has_glyph(std::string_view character) {
  if (character.size() == 1) return character[0] >= ' ' && character[0] < 0x7f;
  return character.size() < 4 && printable(character) == character;
}

/// Where the pen is after a character that starts at `x`.
float pen_after(std::string_view character, float x) {
  if (has_glyph(character)) return x + glyph_width(character);
  const float cell = glyph_width(" ");
  return character == "\t" ? (std::floor(x / (4 * cell) + 0.01F) + 1) * 4 * cell : x + cell;
}

void draw_frame_for(const Toolkit& ui, std::string_view character, ImVec2 low, ImVec2 high) {
  ImGui::GetWindowDrawList()->AddRect({low.x + 1, low.y + em(0.15F)}, {high.x - 1, high.y - em(0.15F)},
                                      packed(ui.palette.outgoing));
  if (ImGui::IsMouseHoveringRect(low, high) && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup))
    ImGui::SetTooltip("U+%04X cannot be drawn here. It is kept as it is.",
                      static_cast<unsigned>(take_code_point(character)));
}

}  // namespace

float code_width(std::string_view text) {
  float x = 0;
  for (text = text.substr(0, kLongestCodeLine); !text.empty();) x = pen_after(take_character(text), x);
  return x;
}

size_t position_in_code(std::string_view line, float x) {
  float pen = 0;
  for (std::string_view rest = line; !rest.empty();) {
    const size_t position = line.size() - rest.size();
    const float next = pen_after(take_character(rest), pen);
    if (x < (pen + next) / 2) return position;
    pen = next;
  }
  return line.size();
}

float draw_code_line(const Toolkit& ui, std::string_view line, ImVec2 start, double fading) {
  float pen = 0;
  for (line = line.substr(0, kLongestCodeLine); !line.empty();) {
    auto [token, color] = take_token(line, ui.palette);
    const ImU32 ink = packed(color.mixed_with(ui.palette.panel, fading));
    while (!token.empty()) {
      const std::string_view character = take_character(token);
      const ImVec2 low(start.x + pen, start.y);
      pen = pen_after(character, pen);
      if (has_glyph(character)) {
        ui.fonts.require(character);
        ImGui::GetWindowDrawList()->AddText(low, ink, character.data(), character.data() + character.size());
      } else if (character != "\t") {
        draw_frame_for(ui, character, low, {start.x + pen, start.y + em()});
      }
    }
  }
  return pen;
}

}  // namespace tracescope::inline app
