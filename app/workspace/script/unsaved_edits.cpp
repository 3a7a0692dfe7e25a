#include "app/workspace/script/unsaved_edits.h"

#include <fmt/format.h>

#include <cstdint>

namespace tracescope::inline app {
namespace {

/// The FNV-1a hash of the script's real path, which unlike std::hash is the same in every build.
std::string key_of_script(const std::filesystem::path& script) {
  std::error_code unknown;
  std::filesystem::path real = std::filesystem::weakly_canonical(script, unknown);
  if (unknown) real = script;
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : real.native()) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return fmt::format("{:016x}", hash);
}

}  // namespace

// The copy is the edited text, a zero byte, and the file as it was when the edits began.

bool UnsavedEdits::restore(ScriptBuffer& buffer) {
  const std::optional<std::string> copy = file_.take_over(key_of_script(buffer.path()));
  const size_t end = copy ? copy->rfind('\0') : std::string::npos;
  if (!copy || end == std::string::npos) return false;
  buffer.restore(copy->substr(end + 1), copy->substr(0, end));
  return buffer.is_modified();
}

void UnsavedEdits::follow(const ScriptBuffer& buffer) {
  if (!buffer.is_modified() || !buffer.is_editable()) return discard();
  if (kept_text_ == buffer.text) return;
  kept_text_ = buffer.text;
  file_.write(key_of_script(buffer.path()), buffer.text + '\0' + buffer.known_bytes());
}

void UnsavedEdits::discard() {
  kept_text_.reset();
  file_.remove();
}

}  // namespace tracescope::inline app
