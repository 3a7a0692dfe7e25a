#include "formats/system/file_watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>

namespace tracescope::inline formats {
namespace {

constexpr std::chrono::milliseconds kSettleTime{150};
constexpr int kGrowthMilliseconds = 500;
constexpr int kMostEntriesWatched = 100'000;
constexpr uint32_t kEntryEvents = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO;

}  // namespace

FileWatcher::FileWatcher(const std::filesystem::path& path, bool reports_growth, std::function<void()> wake)
    : reports_growth_(reports_growth), wake_(std::move(wake)), quit_(::eventfd(0, EFD_CLOEXEC)) {
  std::error_code unknown;
  path_ = std::filesystem::absolute(path, unknown);
  watch_folders();
  if (quit_.is_open() && !names_by_watch_.empty()) thread_ = std::thread([this] { serve(); });
}

FileWatcher::~FileWatcher() {
  if (!thread_.joinable()) return;
  ::eventfd_write(quit_.get(), 1);
  thread_.join();
}

void FileWatcher::watch_folder(const std::filesystem::path& folder, const std::string& name, bool holds_content) {
  const uint32_t writing = IN_CLOSE_WRITE | (reports_growth_ ? IN_MODIFY : 0);
  const int watch = ::inotify_add_watch(events_.get(), folder.c_str(),
                                        IN_ONLYDIR | IN_MASK_ADD | kEntryEvents | (holds_content ? writing : 0));
  if (watch >= 0) names_by_watch_[watch].insert(name);
}

void FileWatcher::watch_folders() {
  namespace fs = std::filesystem;
  events_ = Descriptor(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  names_by_watch_.clear();
  std::error_code absent;
  if (fs::path resolved = fs::canonical(path_, absent); !absent) target_ = std::move(resolved);
  const bool is_folder = fs::is_directory(target_, absent);
  // Only the folder above an entry sees it being replaced, or made again.
  for (const fs::path& way : {path_, target_}) {
    fs::path folder = way.root_path();
    for (const fs::path& name : way.relative_path()) {
      if (!name.empty()) watch_folder(folder, name.string(), !is_folder && folder / name == target_);
      folder /= name;
    }
  }
  if (!is_folder) return;
  watch_folder(target_, "", true);
  fs::recursive_directory_iterator entry(target_, fs::directory_options::skip_permission_denied, absent);
  for (int seen = 0; !absent && entry != fs::recursive_directory_iterator() && seen < kMostEntriesWatched;
       entry.increment(absent), ++seen) {
    std::error_code gone;
    if (!entry->is_symlink(gone) && entry->is_directory(gone)) watch_folder(entry->path(), "", true);
  }
}

bool FileWatcher::read_events() {
  alignas(inotify_event) std::array<char, 8192> buffer;
  const ssize_t size = ::read(events_.get(), buffer.data(), buffer.size());
  bool matters = false;
  for (ssize_t offset = 0; offset < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + offset);
    offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    const std::set<std::string>& names = names_by_watch_[event->wd];
    const bool has_lost_events = (event->mask & IN_Q_OVERFLOW) != 0;
    if (!has_lost_events && (event->len == 0 || !(names.contains("") || names.contains(event->name)))) continue;
    matters = true;
    are_watches_stale_ |= has_lost_events || (event->mask & kEntryEvents) != 0;
  }
  return matters;
}

void FileWatcher::serve() {
  using Clock = std::chrono::steady_clock;
  for (std::optional<Clock::time_point> settled_at;;) {
    std::array<pollfd, 2> waits = {{{events_.get(), POLLIN, 0}, {quit_.get(), POLLIN, 0}}};
    const int64_t patience =
        settled_at
            ? std::max<int64_t>(std::chrono::ceil<std::chrono::milliseconds>(*settled_at - Clock::now()).count(), 0)
            : -1;
    const int ready = ::poll(waits.data(), waits.size(), static_cast<int>(patience));
    if (waits[1].revents != 0) return;
    if (ready > 0 && read_events()) settled_at = Clock::now() + kSettleTime;
    if (!settled_at) continue;
    if (reports_growth_) {
      // A growing file never settles. Its events pile up meanwhile, where the system merges like ones.
      if (::poll(&waits[1], 1, kGrowthMilliseconds) > 0) return;
      read_events();
    } else if (Clock::now() < *settled_at) {
      continue;
    }
    settled_at.reset();
    // Whatever happened before the new watches began is covered by the report that follows.
    if (std::exchange(are_watches_stale_, false)) watch_folders();
    std::error_code absent;
    if (!std::filesystem::exists(path_, absent)) continue;
    changed_ = true;
    wake_();
  }
}

}  // namespace tracescope::inline formats
