#pragma once

// Asks the program `tracescope-unpack`, which links libhdf5 and libarchive. In a process of their own they cost nothing
// until a file needs them, and a damaged file that crashes or hangs libhdf5 becomes an error.
// All of this is thread-safe, and throws FormatError.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/reader/foreign_tensor.h"
#include "formats/system/bytes.h"

namespace tracescope::inline formats {

class ScratchFolder;

struct ArchiveMember {
  std::string name;
  std::optional<Bytes> content;  ///< Nothing if it is compressed.
};

/// `content` is that of the zip file at `path`.
std::vector<ArchiveMember> list_zip(const std::filesystem::path& path, const Bytes& content);

/// Writes the regular files of an archive, or the content of a compressed file, into a new folder and nowhere else. If
/// this process ends before it has removed the folder, in whatever way, the helper removes it. Also throws FileError.
std::shared_ptr<const ScratchFolder> unpack(const std::filesystem::path& archive);

struct Hdf5File {
  // The attributes of these names; each may be empty.
  std::string model_config;
  std::string keras_version;
  std::string backend;
  std::vector<std::string> layer_names;  ///< Of the group `model_weights`.
  std::vector<std::pair<std::string, ForeignTensor>> datasets;
};

/// `part` is an HDF5 file that lies in `whole`, the content of the file at `path`. No link is followed.
Hdf5File list_hdf5(const std::filesystem::path& path, const Bytes& whole, const Bytes& part);

}  // namespace tracescope::inline formats
