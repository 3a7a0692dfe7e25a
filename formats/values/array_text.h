#pragma once

#include <string>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// One element as `tf.print` shows it: six significant digits, bools as 0 and 1, strings quoted and escaped.
std::string element_text(const Array& array, int64_t index);

/// The array as `tf.print` shows it, keeping `edge_items` entries at both ends of each axis, or all if negative.
std::string array_text(const Array& array, int64_t edge_items);

/// The first elements on one line, in about `width` characters.
std::string array_preview(const Array& array, size_t width);

}  // namespace tracescope::inline formats
