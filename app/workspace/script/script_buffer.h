#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tracescope::inline app {

/// The open script as it is being edited. Saving it changes no byte outside the edits: the byte order mark and the
/// ending of each line are remembered beside the text. For one thread.
class ScriptBuffer {
 public:
  /// Throws FileError.
  explicit ScriptBuffer(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// A new line ends as the one does in which it is made.
  void set_text(std::string edited);
  /// Whether the text differs from the file's.
  bool is_modified() const { return text != file_text_; }
  /// The file's text as it was last seen.
  const std::string& file_text() const { return file_text_; }
  /// The file as it was when the edits began.
  const std::string& known_bytes() const { return known_bytes_; }
  /// False for a file that is not UTF-8.
  bool is_editable() const { return is_editable_; }

  /// Takes up the file's present text, unless there are edits to lose. Returns whether the two now agree.
  /// Throws FileError.
  bool follow_file();
  /// Goes on with edits that were made when the file held `known_bytes`. Throws FileError.
  void restore(std::string known_bytes, std::string edited);
  /// Whether `path` is the script's own file, and holds something that was never taken up.
  bool has_newer_save_at(const std::filesystem::path& path) const;
  /// It then belongs to that path. Throws FileError, or UsageError for a bundled script.
  void save_as(const std::filesystem::path& path);

  /// With plain line feeds and no byte order mark. Valid UTF-8 if it is editable. Change it only with `set_text`.
  std::string text;

 private:
  enum class LineEnd : char { kFeed, kReturnAndFeed, kReturn };

  void take_up(std::string bytes);
  std::string encoded() const;

  std::filesystem::path path_;
  std::vector<LineEnd> line_ends_;  ///< One for each line feed in the text.
  /// Those of earlier texts, by their hashes, so that undoing a deletion brings its line ends back too.
  std::map<size_t, std::vector<LineEnd>> earlier_line_ends_;
  std::string known_bytes_;  ///< The file as it was last taken up or saved.
  std::string file_text_;    ///< Its text as it was last seen, taken up or not.
  bool is_editable_ = true;
};

}  // namespace tracescope::inline app
