#include "viz/scene/text_metrics.h"

#include <array>

#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

// The advance of each printable ASCII character of Inter Medium, in hundredths of an em.
constexpr std::array<uint8_t, 95> kAdvances = {
    27, 30, 40, 64, 65, 83, 66, 22, 38, 38, 53, 67, 29, 47, 29, 37, 65, 48, 62, 65, 66, 63, 64, 58,
    64, 64, 29, 29, 67, 67, 67, 53, 97, 70, 66, 74, 73, 61, 59, 75, 75, 27, 56, 67, 57, 90, 75, 77,
    64, 77, 65, 65, 66, 74, 70, 98, 67, 69, 64, 38, 37, 38, 48, 46, 50, 57, 63, 57, 63, 59, 37, 62,
    61, 25, 25, 56, 25, 89, 60, 61, 62, 62, 39, 54, 38, 60, 57, 83, 56, 57, 56, 38, 35, 38, 67};
constexpr int kOtherAdvance = 70;
constexpr int kWideAdvance = 100;
constexpr char32_t kFirstWideCharacter = 0x1100;

}  // namespace

double text_width(std::string_view text, double size) {
  int total = 0;
  while (!text.empty()) {
    const char32_t code_point = take_code_point(text);
    if (code_point >= ' ' && code_point - ' ' < kAdvances.size()) {
      total += kAdvances[code_point - ' '];
    } else {
      total += code_point < kFirstWideCharacter ? kOtherAdvance : kWideAdvance;
    }
  }
  return total * size / 100;
}

}  // namespace tracescope::inline viz
