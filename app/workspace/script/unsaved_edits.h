#pragma once

#include <filesystem>
#include <string>

#include "app/workspace/script/script_buffer.h"
#include "formats/system/file_locks.h"

namespace tracescope::inline app {

/// A copy of the editor's unsaved text, which is there however the program ends. Each window has its own. For one
/// thread.
class UnsavedEdits {
 public:
  explicit UnsavedEdits(std::filesystem::path folder) : file_(std::move(folder)) {}

  /// Gives a newly opened script the edits that an ended window left. Returns whether it did. Throws FileError.
  bool restore(ScriptBuffer& buffer);
  /// Brings the copy up to date. It writes only if the text has changed. Throws FileError.
  void follow(const ScriptBuffer& buffer);
  void discard();

 private:
  RecoveryFile file_;
  std::optional<std::string> kept_text_;
};

}  // namespace tracescope::inline app
