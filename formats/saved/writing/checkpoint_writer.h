#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "formats/values/array.h"

namespace tracescope {

/// Writes `PREFIX.index` and `PREFIX.data-00000-of-00001`, whose folder must exist. Each is replaced in one step, the
/// index last. Throws FileError, or FormatError for a value that is no tensor.
void write_checkpoint(const std::filesystem::path& prefix, const std::map<std::string, Array>& tensors);

}  // namespace tracescope
