#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "app/workspace/script/lesson.h"

namespace tracescope {

/// The open script as it is being edited. For one thread.
class ScriptBuffer {
 public:
  /// Throws FileError.
  explicit ScriptBuffer(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  bool is_modified() const { return text != saved_text_; }
  /// False for a file in an encoding that saving would change the meaning of.
  bool is_editable() const { return is_editable_; }
  /// Takes up the file's present text, unless there are edits to lose. Returns whether the two now agree.
  /// Throws FileError.
  bool follow_file();
  /// It then belongs to that path. Throws FileError, or UsageError for a bundled script.
  void save_as(const std::filesystem::path& path);

  std::string text;  ///< UTF-8 with plain line feeds.
  /// Counts the times that `text` was replaced from outside the editor, which holds a copy of its own while in use.
  int replacements = 0;

 private:
  std::filesystem::path path_;
  std::string saved_text_;
  bool uses_carriage_returns_ = false;
  bool is_editable_ = true;
};

}  // namespace tracescope
