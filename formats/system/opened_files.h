#pragma once

#include <filesystem>
#include <vector>

namespace tracescope::inline formats {

/// While it is the innermost one on its thread, it gathers the files that the thread reads with `read_file`.
class OpenedFiles {
 public:
  OpenedFiles();
  ~OpenedFiles();
  OpenedFiles(const OpenedFiles&) = delete;
  OpenedFiles& operator=(const OpenedFiles&) = delete;

  /// A reader calls this for a file that belongs to its input, but that it reads later or never.
  static void note(const std::filesystem::path& path);

  const std::vector<std::filesystem::path>& paths() const { return paths_; }

 private:
  OpenedFiles* outer_;
  std::vector<std::filesystem::path> paths_;
};

}  // namespace tracescope::inline formats
