#pragma once

// A mapped file is not a copy: if another program cuts it short or writes over it, its bytes change under whoever is
// reading them. Nothing can prevent that, so work that reads files is done inside `with_intact_files`, which finds
// out before the work's result is used.

#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "formats/system/bytes.h"

namespace tracescope::inline formats {

class MappedFile;

/// Maps a file read-only, or returns nothing if it cannot. Touching a mapped page that the file has since lost would
/// kill the process, so the first call installs a SIGBUS handler that puts zeros there and notes the loss. Thread-safe.
[[nodiscard]] std::optional<Bytes> map_file(const std::filesystem::path& path, int descriptor, size_t size);

/// The mapped files that some result rests on. It does not keep them mapped. Any thread may call the const methods.
class MappedFiles {
 public:
  MappedFiles() = default;
  explicit MappedFiles(std::shared_ptr<MappedFile> file) : files_{std::move(file)} {}

  void add(const MappedFiles& others);
  /// For logs, whose writers append to them.
  void allow_growth() const;
  /// Throws FileError if one of them changed while it was mapped. One that was removed or renamed over is unchanged.
  void check() const;

 private:
  std::vector<std::shared_ptr<MappedFile>> files_;
};

/// While it is the innermost one on its thread, it gathers the files that the thread maps or relies on.
class MappingScope {
 public:
  MappingScope();
  ~MappingScope();
  MappingScope(const MappingScope&) = delete;
  MappingScope& operator=(const MappingScope&) = delete;

  /// Those of this thread's innermost scope; none if there is no scope.
  static const MappedFiles& files();
  /// For files that were mapped earlier, or by another thread. Without a scope, it does nothing.
  static void rely_on(const MappedFiles& files);

 private:
  MappingScope* outer_;
  MappedFiles files_;
};

/// Returns what `work` returns. If a file that it mapped or relied on has changed, it throws FileError instead, also in
/// place of the work's own exception, which the change has probably caused. Within the work, `write_file` and
/// `write_standard_output` make the same check before they write.
template <typename Work>
auto with_intact_files(Work work) {
  const MappingScope scope;
  try {
    auto result = work();
    MappingScope::files().check();
    return result;
  } catch (const std::exception&) {
    MappingScope::files().check();
    throw;
  }
}

}  // namespace tracescope::inline formats
