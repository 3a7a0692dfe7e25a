#include "formats/system/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <thread>

#include "formats/system/error.h"
#include "formats/system/file_io.h"

namespace tracescope::inline formats {

struct Mapping {
  std::atomic<char*> begin = nullptr;
  std::atomic<size_t> size = 0;
  std::atomic<bool> has_lost_pages = false;
};

namespace {

// A fixed table of atomics, because the signal handler can neither lock nor allocate.
std::array<Mapping, 256> mappings;
struct sigaction previous_handler;
size_t page_size = 0;
thread_local MappingScope* innermost_scope = nullptr;

void replace_lost_pages(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (Mapping& mapping : mappings) {
    char* const begin = mapping.begin;
    const size_t size = mapping.size;
    const size_t offset = address - reinterpret_cast<uintptr_t>(begin);
    if (begin == nullptr || offset >= size) continue;
    mapping.has_lost_pages = true;
    const size_t page = offset - offset % page_size;
    if (::mmap(begin + page, size - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  // Not ours: the faulting instruction runs again and meets the earlier handler.
  ::sigaction(SIGBUS, &previous_handler, nullptr);
}

void install_handler() {
  page_size = ::sysconf(_SC_PAGESIZE);
  struct sigaction action {};
  action.sa_sigaction = replace_lost_pages;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, &previous_handler);
}

}  // namespace

/// What has become of one file since it was mapped. It outlives the mapping, so that a change is remembered.
/// Thread-safe.
class MappedFile {
 public:
  MappedFile(const std::filesystem::path& path, Descriptor file, size_t size, const Mapping& mapping)
      : path_(path.string()), file_(std::move(file)), size_(static_cast<off_t>(size)), mapping_(&mapping) {
    struct stat status {};
    ::fstat(file_.get(), &status);
    written_at_ = status.st_mtim;
    ends_ = read_ends();
  }

  void allow_growth() {
    const std::lock_guard lock(mutex_);
    may_grow_ = true;
  }

  void note_unmapped() {
    const std::lock_guard lock(mutex_);
    look();
    mapping_ = nullptr;
    file_ = Descriptor();
  }

  /// Whether it can no longer fail a check.
  bool is_done_with() {
    const std::lock_guard lock(mutex_);
    return mapping_ == nullptr && is_intact();
  }

  void check() {
    const std::lock_guard lock(mutex_);
    look();
    if (is_intact()) return;
    throw FileError(path_, std::string(change_ == Change::kCutShort ? "it was cut short" : "it was rewritten") +
                               " while it was in use, so what was read from it cannot be trusted");
  }

 private:
  enum class Change { kNone, kGrown, kRewritten, kCutShort };

  bool is_intact() const { return change_ == Change::kNone || (change_ == Change::kGrown && may_grow_); }

  /// The first and the last of the mapped bytes, which tell a file that has grown from a longer one written over it.
  std::string read_ends() const {
    const off_t count = std::min<off_t>(size_, 4096);
    std::string ends(2 * count, '\0');
    const bool is_read = ::pread(file_.get(), ends.data(), count, 0) == count &&
                         ::pread(file_.get(), ends.data() + count, count, size_ - count) == count;
    return is_read ? ends : "";
  }

  Change present_change() const {
    struct stat status {};
    if (mapping_->has_lost_pages || ::fstat(file_.get(), &status) != 0 || status.st_size < size_)
      return Change::kCutShort;
    if (status.st_size > size_) return read_ends() == ends_ ? Change::kGrown : Change::kRewritten;
    const bool is_as_old = status.st_mtim.tv_sec == written_at_.tv_sec && status.st_mtim.tv_nsec == written_at_.tv_nsec;
    return is_as_old ? Change::kNone : Change::kRewritten;
  }

  void look() {
    if (mapping_ == nullptr || change_ > Change::kGrown) return;
    change_ = present_change();
    if (change_ != Change::kRewritten) return;
    // An append sets the file's time just before its size, so it may have been caught in between.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    change_ = std::max(present_change(), Change::kGrown);
  }

  std::mutex mutex_;
  std::string path_;
  Descriptor file_;
  off_t size_;
  const Mapping* mapping_;  ///< Null once it is unmapped.
  timespec written_at_{};
  std::string ends_;
  bool may_grow_ = false;
  Change change_ = Change::kNone;
};

void MappedFiles::add(const MappedFiles& others) {
  std::erase_if(files_, [](const auto& file) { return file->is_done_with(); });
  for (const auto& file : others.files_) {
    if (std::ranges::find(files_, file) == files_.end()) files_.push_back(file);
  }
}

void MappedFiles::allow_growth() const {
  for (const auto& file : files_) file->allow_growth();
}

void MappedFiles::check() const {
  for (const auto& file : files_) file->check();
}

MappingScope::MappingScope() : outer_(std::exchange(innermost_scope, this)) {}

MappingScope::~MappingScope() { innermost_scope = outer_; }

const MappedFiles& MappingScope::files() {
  static const MappedFiles none;
  return innermost_scope != nullptr ? innermost_scope->files_ : none;
}

void MappingScope::rely_on(const MappedFiles& files) {
  if (innermost_scope != nullptr) innermost_scope->files_.add(files);
}

std::optional<Bytes> map_file(const std::filesystem::path& path, int descriptor, size_t size) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);

  Descriptor kept(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!kept.is_open()) return std::nullopt;
  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return std::nullopt;
  char* const begin = static_cast<char*>(address);
  for (Mapping& mapping : mappings) {
    char* vacant = nullptr;
    if (!mapping.begin.compare_exchange_strong(vacant, begin)) continue;
    mapping.has_lost_pages = false;
    mapping.size = size;
    const auto file = std::make_shared<MappedFile>(path, std::move(kept), size, mapping);
    std::shared_ptr<const void> owner(begin, [&mapping, size, file](char* mapped) {
      file->note_unmapped();
      mapping.size = 0;
      mapping.begin = nullptr;
      ::munmap(mapped, size);
    });
    MappingScope::rely_on(MappedFiles(file));
    return Bytes({begin, size}, std::move(owner));
  }
  ::munmap(address, size);
  return std::nullopt;
}

}  // namespace tracescope::inline formats
