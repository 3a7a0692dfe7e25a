#pragma once

// Asks the program `tracescope-unpack`, which links libhdf5 and libarchive. In a process of their own they cost nothing
// until a file needs them, and a damaged file that crashes or hangs libhdf5 becomes an error.
// All of this is thread-safe, and throws FormatError.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/saved/foreign/foreign_tensor.h"
#include "formats/support/bytes.h"

namespace tracescope {

struct ArchiveMember {
  std::string name;
  std::optional<Bytes> content;  ///< Nothing if it is compressed.
};

/// `content` is that of the zip file at `path`.
std::vector<ArchiveMember> list_zip(const std::filesystem::path& path, const Bytes& content);

/// Writes the regular files of an archive, or the content of a compressed file, into the folder and nowhere else.
void unpack(const std::filesystem::path& archive, const std::filesystem::path& folder);

struct Hdf5File {
  std::string model_config;  ///< The attribute of that name; may be empty.
  std::vector<std::pair<std::string, ForeignTensor>> datasets;
};

/// `part` is an HDF5 file that lies in `whole`, the content of the file at `path`. No link is followed.
Hdf5File list_hdf5(const std::filesystem::path& path, const Bytes& whole, const Bytes& part);

}  // namespace tracescope
