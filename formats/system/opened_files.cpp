#include "formats/system/opened_files.h"

#include <utility>

namespace tracescope::inline formats {
namespace {

thread_local OpenedFiles* innermost_opened_files = nullptr;

}  // namespace

OpenedFiles::OpenedFiles() : outer_(std::exchange(innermost_opened_files, this)) {}

OpenedFiles::~OpenedFiles() { innermost_opened_files = outer_; }

void OpenedFiles::note(const std::filesystem::path& path) {
  if (innermost_opened_files != nullptr) innermost_opened_files->paths_.push_back(path);
}

}  // namespace tracescope::inline formats
