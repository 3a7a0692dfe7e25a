#pragma once

// Numbers to text and back, as TensorFlow's kernels do it, whatever the program's locale.

#include <string>
#include <string_view>

#include "formats/values/array.h"

namespace tracescope::inline engine {

inline constexpr std::string_view kAsciiSpaces = " \t\n\v\f\r";

std::string_view without_outer_spaces(std::string_view text);

/// Reads each string as a number of `dtype`, into that dtype's wide type. Spaces around it are allowed. A float that is
/// too large becomes infinite. Throws EngineError for any other string that is no such number.
Array parsed_numbers(const Array& strings, DType dtype);

/// Prints each element of a numeric array with a printf format. That takes one `double` for floats, and for integers
/// one `long long`.
Array printed_numbers(const Array& numbers, const std::string& format);

}  // namespace tracescope::inline engine
