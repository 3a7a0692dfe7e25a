#pragma once

// What lets several running programs share a folder of the user's state. Where a file system has no locks, each
// program acts as if it were alone.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/system/file_io.h"

namespace tracescope::inline formats {

/// Waits until no other program holds the folder, and holds it while it lives.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  Descriptor folder_;
};

/// A file that outlives its program, for a later one to take over. Only its user can read it. For one thread.
class RecoveryFile {
 public:
  explicit RecoveryFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Takes over the newest file of that key whose program has ended, and gives its content. Throws FileError.
  std::optional<std::string> take_over(const std::string& key);
  /// Replaces the content in one step. It does not wait for the disk, so it may follow each keystroke. Throws
  /// FileError.
  void write(const std::string& key, std::string_view content);
  void remove();

 private:
  std::filesystem::path folder_;
  std::filesystem::path path_;  ///< Empty while there is no file.
  Descriptor file_;             ///< Its lock tells other programs that this one is running.
};

}  // namespace tracescope::inline formats
