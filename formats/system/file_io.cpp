#include "formats/system/file_io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "formats/system/error.h"
#include "formats/system/mapped_file.h"
#include "formats/system/opened_files.h"

namespace tracescope::inline formats {
namespace {

constexpr off_t kMapThreshold = off_t{64} << 20;
constexpr off_t kLargestFile = off_t{64} << 30;

[[noreturn]] void fail(const std::filesystem::path& path, const std::string& action) {
  throw FileError(path.string(), action + ": " + std::strerror(errno));
}

bool give_name(const Descriptor& unnamed, const std::filesystem::path& path) {
  const std::string link = "/proc/self/fd/" + std::to_string(unnamed.get());
  return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

Descriptor::~Descriptor() {
  if (value_ >= 0) ::close(value_);
}

Bytes read_file(const std::filesystem::path& path) {
  OpenedFiles::note(path);
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file.is_open() || ::fstat(file.get(), &status) != 0) fail(path, "cannot open");
  if (S_ISDIR(status.st_mode)) throw FileError(path.string(), "is a folder, not a file");
  if (!S_ISREG(status.st_mode)) throw FileError(path.string(), "is not a regular file");
  if (status.st_size > kLargestFile)
    throw FileError(path.string(), "is larger than the limit of " + std::to_string(kLargestFile >> 30) + " GiB");

  if (status.st_size >= kMapThreshold) {
    if (auto mapped = map_file(path, file.get(), status.st_size)) return *mapped;
  }
  std::string content(status.st_size, '\0');
  size_t filled = 0;
  while (filled < content.size()) {
    const ssize_t count = ::read(file.get(), content.data() + filled, content.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(path, "cannot read");
    if (count > 0) filled += count;
  }
  if (filled < content.size() && ::fstat(file.get(), &status) == 0 && status.st_size < std::ssize(content))
    throw FileError(path.string(), "it was cut short while it was being read");
  content.resize(filled);
  return Bytes(std::move(content));
}

bool write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t count = ::write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) content.remove_prefix(count);
  }
  return true;
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  MappingScope::files().check();
  struct stat existing {};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) throw FileError(path.string(), "cannot write: not a regular file");

  // Renaming over a link would replace the link and leave its target stale.
  std::error_code unresolved;
  std::filesystem::path target = exists ? std::filesystem::canonical(path, unresolved) : path;
  if (unresolved) target = path;

  static std::atomic<int> serial = 0;
  const auto temporary =
      target.parent_path() / (".tracescope-" + std::to_string(::getpid()) + "-" + std::to_string(serial++) + ".tmp");
  const auto fill = [&](const Descriptor& file) {
    if (exists && file.is_open()) ::fchmod(file.get(), existing.st_mode & 0777);
    return file.is_open() && write_all(file.get(), content) && ::fdatasync(file.get()) == 0;
  };
  // A file that gets its name only when it is whole leaves nothing behind if the program is killed. Not every file
  // system can make one.
  const auto write_unnamed = [&] {
    const Descriptor file(::open((target.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
    return fill(file) && give_name(file, temporary);
  };
  const bool is_written =
      write_unnamed() || fill(Descriptor(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)));
  if (!is_written || ::rename(temporary.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    ::unlink(temporary.c_str());
    errno = cause;
    fail(path, "cannot write");
  }
}

void write_standard_output(std::string_view content) {
  MappingScope::files().check();
  if (!write_all(STDOUT_FILENO, content)) fail("standard output", "cannot write");
}

ScratchFolder::ScratchFolder() {
  std::error_code unknown;
  std::string pattern = (std::filesystem::temp_directory_path(unknown) / "tracescope-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) fail(pattern, "cannot create");
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace tracescope::inline formats
