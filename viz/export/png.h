#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace tracescope::inline viz {

/// Encodes an image of which only one row need exist at a time. `row` is asked for each in turn, from the top, and
/// gives its pixels as 0x00RRGGBB words that stay valid until the next call. Throws FormatError, and what `row` throws.
std::string encode_png(int width, int height, const std::function<const uint32_t*(int y)>& row);

}  // namespace tracescope::inline viz
