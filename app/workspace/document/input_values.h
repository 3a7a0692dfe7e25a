#pragma once

// The ways in which a user gives a tensor's value.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/values/array.h"

namespace tracescope::inline app {

/// "8x224x224x3", "8,224,224,3" or "(None, 3)"; an empty text is a scalar's. Throws UsageError.
Shape parse_shape(std::string_view text);

/// The value for the tensor `name`, from one of:
///   zeros, ones or random, with ":SHAPE" if the tensor's own is not to be used (its unknown sizes become 1)
///   a number, nan, inf, true, false, "text", or nested lists of those
///   FILE.npy, FILE.npz or FILE.npz:KEY
/// Random values depend on the seed and the name. Throws UsageError, saying what was expected, or FileError.
Array input_value(const std::string& name, const std::string& text, const TensorType& expected, uint64_t seed);

/// The keys of an .npz file; nothing if `path` is anything else. Throws FileError.
std::optional<std::vector<std::string>> array_names(const std::string& path);
/// The arrays of an .npz file, by key. Throws FileError.
std::map<std::string, Array> read_arrays(const std::string& path);
/// The array as a value for that tensor. Floats are rounded to its float type, and integers are converted to any type
/// of number that holds them exactly. Throws UsageError unless it fits.
Array checked_input(const std::string& name, const Array& value, const TensorType& expected);

}  // namespace tracescope::inline app
