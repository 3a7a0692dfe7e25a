#include "formats/system/file_locks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <set>

#include "formats/system/error.h"

namespace tracescope::inline formats {

FolderLock::FolderLock(const std::filesystem::path& folder) : folder_(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  while (::flock(folder_.get(), LOCK_EX) != 0 && errno == EINTR) continue;
}

// Closing is not enough, since a child that another thread has forked shares the lock.
FolderLock::~FolderLock() { ::flock(folder_.get(), LOCK_UN); }

std::optional<std::string> RecoveryFile::take_over(const std::string& key) {
  std::set<std::filesystem::path, std::greater<>> newest_first;
  std::error_code absent;
  for (std::filesystem::directory_iterator entry(folder_, absent), end; !absent && entry != end;
       entry.increment(absent)) {
    if (entry->path().stem() == key) newest_first.insert(entry->path());
  }
  for (const std::filesystem::path& path : newest_first) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!file.is_open() || (::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)) continue;
    std::string content(read_file(path).view());
    path_ = path;
    file_ = std::move(file);
    return content;
  }
  return std::nullopt;
}

void RecoveryFile::write(const std::string& key, std::string_view content) {
  std::error_code reported_below;
  std::filesystem::create_directories(folder_, reported_below);
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  std::filesystem::path path =
      path_.stem() == key ? path_ : folder_ / fmt::format("{}.{:020}-{}", key, now.count(), ::getpid());
  std::string temporary = (folder_ / ".tracescope-XXXXXX").string();
  Descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  ::flock(file.get(), LOCK_EX | LOCK_NB);
  if (!file.is_open() || !write_all(file.get(), content) || ::rename(temporary.c_str(), path.c_str()) != 0) {
    const std::string cause = file.is_open() ? std::strerror(errno) : "no file can be made there";
    ::unlink(temporary.c_str());
    throw FileError(folder_.string(), "cannot write: " + cause);
  }
  if (path != path_) remove();
  path_ = std::move(path);
  file_ = std::move(file);
}

void RecoveryFile::remove() {
  if (path_.empty()) return;
  ::unlink(path_.c_str());
  path_.clear();
  file_ = Descriptor();
}

}  // namespace tracescope::inline formats
