#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline formats {

struct FileContent {
  std::filesystem::path path;
  std::string content;
};

/// `PREFIX.data-00000-of-00001` and then `PREFIX.index`. Throws FormatError for a value that is no tensor.
std::vector<FileContent> checkpoint_files(const std::filesystem::path& prefix,
                                          const std::map<std::string, Array>& tensors);

/// Replaces none of the files until all are on the disk, so a full disk leaves the earlier ones whole. Their folders
/// must exist. Throws FileError.
void write_together(const std::vector<FileContent>& files);

}  // namespace tracescope::inline formats
