#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "formats/system/file_io.h"

namespace tracescope::inline formats {

/// A file that one writer appends to. It holds the file's `flock`, so that no other takes it meanwhile. Nothing is
/// buffered, so a killed program loses nothing. Not thread-safe. Every function throws FileError.
class ClaimedFile {
 public:
  /// A kind of file, known by its first bytes.
  struct Kind {
    std::string_view mark;
    std::string_view name;  ///< For messages, with its article.
    /// Is given the file that is about to be replaced, while no other writer can take it, and may rename it.
    void (*before_replacing)(const std::filesystem::path& earlier);
  };

  /// Puts a file that holds `start` at `path`. Only an empty file or one of this kind is replaced; any other is an
  /// error. Null if another writer has the file.
  [[nodiscard]] static std::unique_ptr<ClaimedFile> replace(const std::filesystem::path& path, std::string_view start,
                                                            Kind kind);
  /// Null if anything is at `path` already.
  [[nodiscard]] static std::unique_ptr<ClaimedFile> create(const std::filesystem::path& path, std::string_view start);

  ~ClaimedFile();
  ClaimedFile(const ClaimedFile&) = delete;
  ClaimedFile& operator=(const ClaimedFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  void append(std::string_view content);

 private:
  ClaimedFile(std::filesystem::path path, Descriptor file, std::string_view start);

  std::filesystem::path path_;
  Descriptor file_;
  int owner_;
};

}  // namespace tracescope::inline formats
