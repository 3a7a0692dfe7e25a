#include "formats/system/claimed_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

[[noreturn]] void fail_to_claim(const std::filesystem::path& path) {
  throw FileError(path.string(), std::string("cannot write: ") + std::strerror(errno));
}

/// False only if another writer holds the file. Some file systems have no locks.
bool try_claim(const Descriptor& file) { return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace

std::unique_ptr<ClaimedFile> ClaimedFile::replace(const std::filesystem::path& path, std::string_view start,
                                                  Kind kind) {
  struct stat named {};
  if (::stat(path.c_str(), &named) == 0 && !S_ISREG(named.st_mode))
    throw FileError(path.string(), "cannot write: not a regular file");
  Descriptor earlier(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!earlier.is_open()) fail_to_claim(path);
  const bool is_free = try_claim(earlier);

  std::string head(kind.mark.size(), '\0');
  const ssize_t count = ::pread(earlier.get(), head.data(), head.size(), 0);
  struct stat opened {};
  if (count < 0 || ::fstat(earlier.get(), &opened) != 0 || ::stat(path.c_str(), &named) != 0) fail_to_claim(path);
  head.resize(count);
  if (!kind.mark.starts_with(head))
    throw FileError(path.string(), fmt::format("it is not {}, so it is kept; choose another name", kind.name));
  // Another writer may have put its own file there since this one was opened.
  if (!is_free || opened.st_ino != named.st_ino) return nullptr;
  if (head.empty()) return std::unique_ptr<ClaimedFile>(new ClaimedFile(path, std::move(earlier), start));

  // Whoever still reads the earlier file keeps it whole. Renaming over a link would leave its target stale.
  const std::filesystem::path target = std::filesystem::canonical(path);
  std::string temporary = (target.parent_path() / ".tracescope-XXXXXX").string();
  Descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.is_open()) fail_to_claim(path);
  ::fchmod(file.get(), opened.st_mode & 0777);
  try {
    std::unique_ptr<ClaimedFile> claimed(new ClaimedFile(path, std::move(file), start));
    kind.before_replacing(target);
    if (::rename(temporary.c_str(), target.c_str()) != 0) fail_to_claim(path);
    return claimed;
  } catch (const FileError&) {
    ::unlink(temporary.c_str());
    throw;
  }
}

std::unique_ptr<ClaimedFile> ClaimedFile::create(const std::filesystem::path& path, std::string_view start) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open() && errno == EEXIST) return nullptr;
  if (!file.is_open()) fail_to_claim(path);
  return std::unique_ptr<ClaimedFile>(new ClaimedFile(path, std::move(file), start));
}

ClaimedFile::ClaimedFile(std::filesystem::path path, Descriptor file, std::string_view start)
    : path_(std::move(path)), file_(std::move(file)), owner_(::getpid()) {
  try_claim(file_);
  append(start);
}

ClaimedFile::~ClaimedFile() {
  // A forked child shares the lock. It must neither keep it after its parent, nor take it away from it.
  if (::getpid() == owner_) ::flock(file_.get(), LOCK_UN);
}

void ClaimedFile::append(std::string_view content) {
  if (!write_all(file_.get(), content)) fail_to_claim(path_);
}

}  // namespace tracescope::inline formats
