#include "viz/paint/palette.h"

#include <fmt/format.h>

namespace tracescope::inline viz {
namespace {

constexpr auto rgb = Color::rgb;

constexpr std::array<Color, kOpFamilyCount> kHues = {
    rgb(0x8a919c), rgb(0x009e73), rgb(0xa89a78), rgb(0xd4b800), rgb(0x1f7fd0),
    rgb(0x56b4e9), rgb(0xe06a1b), rgb(0xcc79a7), rgb(0x8b9bb4), rgb(0x8f6fd6),
};

}  // namespace

Color Color::mixed_with(Color other, double share) const {
  const auto mix = [&](uint8_t ours, uint8_t theirs) { return static_cast<uint8_t>(ours + (theirs - ours) * share); };
  return {mix(red, other.red), mix(green, other.green), mix(blue, other.blue), mix(alpha, other.alpha)};
}

std::string Color::hex() const { return fmt::format("#{:02x}{:02x}{:02x}", red, green, blue); }

Color Palette::fill_for(Color hue) const { return background.mixed_with(hue, background.red < 128 ? 0.26 : 0.17); }

const Palette& light_palette() {
  static constexpr Palette kLight = {rgb(0xffffff), rgb(0xf3f5f8), rgb(0x1c2230), rgb(0x5a6475),
                                     rgb(0x78828f), rgb(0xc5ccd6), rgb(0x0b6bcb), rgb(0x008561),
                                     rgb(0xb86200), rgb(0xc8321e), kHues};
  return kLight;
}

const Palette& dark_palette() {
  static constexpr Palette kDark = {rgb(0x15181e), rgb(0x1e222a), rgb(0xe4e8ee), rgb(0x9da7b5),
                                    rgb(0x7d8796), rgb(0x3d4552), rgb(0x5eb1ff), rgb(0x3fcf9f),
                                    rgb(0xf0a830), rgb(0xff7a66), kHues};
  return kDark;
}

}  // namespace tracescope::inline viz
