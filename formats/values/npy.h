#pragma once

// NumPy's .npy files, and .npz archives of them. Every function throws FormatError.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// Numbers, bools and fixed-width strings, in either byte order and either axis order. Pickled objects are refused.
Array read_npy(std::string_view content);
/// bfloat16, which NumPy lacks, is written as float32.
std::string write_npy(const Array& array);

bool is_npz(std::string_view content);
/// By name, without the ".npy".
std::map<std::string, Array> read_npz(std::string_view content);
/// These two leave the other arrays unread.
std::vector<std::string> npz_names(std::string_view content);
Array read_npz_member(std::string_view content, std::string_view name);

}  // namespace tracescope::inline formats
