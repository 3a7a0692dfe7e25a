#pragma once

#include <filesystem>
#include <string_view>

#include "formats/system/bytes.h"

namespace tracescope::inline formats {

/// The whole of a regular file. Large files are mapped, so pages that nobody reads cost nothing; mapped_file.h says
/// what follows if such a file changes while it is in use. Throws FileError.
[[nodiscard]] Bytes read_file(const std::filesystem::path& path);

/// Replaces the file in one step, through a temporary beside it. On failure it throws FileError and what was at
/// `path` is untouched.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Writes all of `content`, resuming after signals. Returns false with errno set on failure.
[[nodiscard]] bool write_all(int descriptor, std::string_view content);

/// Unbuffered. Throws FileError.
void write_standard_output(std::string_view content);

/// Owns a file descriptor and closes it.
class Descriptor {
 public:
  explicit Descriptor(int value = -1) : value_(value) {}
  Descriptor(Descriptor&& other) noexcept : value_(std::exchange(other.value_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Descriptor();

  int get() const { return value_; }
  bool is_open() const { return value_ >= 0; }

 private:
  int value_;
};

/// A new folder, private to the user, among the temporary files. It is removed with all that it holds.
class ScratchFolder {
 public:
  /// Throws FileError.
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tracescope::inline formats
