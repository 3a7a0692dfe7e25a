#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "formats/graph/ops/op_family.h"

namespace tracescope::inline viz {

struct Color {
  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;
  uint8_t alpha = 0;  ///< A default Color is invisible.

  static constexpr Color rgb(uint32_t hex) {
    return {static_cast<uint8_t>(hex >> 16), static_cast<uint8_t>(hex >> 8), static_cast<uint8_t>(hex), 255};
  }
  /// `share` of the way from this colour to `other`.
  Color mixed_with(Color other, double share) const;
  /// "#rrggbb".
  std::string hex() const;
  bool operator==(const Color&) const = default;
};

/// The colours of a theme. Its hues are those of Okabe and Ito, which stay apart for colour-blind readers.
struct Palette {
  Color background;
  Color panel;
  Color text;
  Color muted_text;
  Color line;
  Color border;
  Color accent;    ///< The selection, and run time.
  Color incoming;  ///< What feeds the selection, and what has run.
  Color outgoing;  ///< What the selection feeds, and trace time.
  Color error;
  std::array<Color, kOpFamilyCount> hues;  ///< By OpFamily.

  Color fill_for(Color hue) const;
};

const Palette& light_palette();
const Palette& dark_palette();

}  // namespace tracescope::inline viz
