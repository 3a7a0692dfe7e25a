#include "app/workspace/script/script_buffer.h"

#include "app/workspace/script/script_runner.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"

namespace tracescope {

ScriptBuffer::ScriptBuffer(std::filesystem::path path) : path_(std::move(path)) { follow_file(); }

bool ScriptBuffer::follow_file() {
  const bool was_modified = is_modified();
  saved_text_ = read_script(path_);
  uses_carriage_returns_ = std::erase(saved_text_, '\r') > 0;
  is_editable_ = printable(saved_text_, true) == saved_text_;
  if (was_modified || text == saved_text_) return !is_modified();
  text = saved_text_;
  ++replacements;
  return true;
}

void ScriptBuffer::save_as(const std::filesystem::path& path) {
  if (is_bundled(path))
    throw UsageError(path.string() + ": a bundled script is never overwritten; save it somewhere else");
  if (!is_script(path)) throw UsageError(path.string() + ": a script's name must end in .py");
  std::string content;
  for (const char letter : text) content += letter == '\n' && uses_carriage_returns_ ? "\r\n" : std::string(1, letter);
  // The folder for one's own lessons does not exist at first. If this fails, writing says why.
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  write_file(path, content);
  path_ = path;
  saved_text_ = text;
}

}  // namespace tracescope
