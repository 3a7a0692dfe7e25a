#include "formats/support/file_watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace tracescope {
namespace {

constexpr int kSettleMilliseconds = 150;
constexpr int kGrowthMilliseconds = 500;

/// Whether the waiting events concern `name`, or with an empty name, anything.
bool drain_events(int descriptor, const std::string& name) {
  alignas(inotify_event) std::array<char, 8192> buffer;
  const ssize_t size = ::read(descriptor, buffer.data(), buffer.size());
  bool matches = false;
  for (ssize_t offset = 0; offset < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(buffer.data() + offset);
    matches |= event->len > 0 && (name.empty() || name == event->name);
    offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
  }
  return matches;
}

}  // namespace

FileWatcher::FileWatcher(const std::filesystem::path& path, bool reports_growth, std::function<void()> wake)
    : wake_(std::move(wake)), events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), quit_(::eventfd(0, EFD_CLOEXEC)) {
  std::error_code absent;
  const auto target = std::filesystem::canonical(path, absent);
  const bool is_folder = std::filesystem::is_directory(target, absent);
  // Editors replace a file by renaming another over it, which only its folder sees.
  const auto folder = is_folder ? target : target.parent_path();
  const uint32_t wanted = IN_CLOSE_WRITE | IN_MOVED_TO | (reports_growth ? IN_MODIFY : 0);
  if (!quit_.is_open() || ::inotify_add_watch(events_.get(), folder.c_str(), wanted) < 0) return;
  thread_ = std::thread(
      [this, reports_growth, name = is_folder ? "" : target.filename().string()] { watch(name, reports_growth); });
}

FileWatcher::~FileWatcher() {
  if (!thread_.joinable()) return;
  ::eventfd_write(quit_.get(), 1);
  thread_.join();
}

void FileWatcher::watch(const std::string& name, bool reports_growth) {
  for (bool is_settling = false;;) {
    std::array<pollfd, 2> waits = {{{events_.get(), POLLIN, 0}, {quit_.get(), POLLIN, 0}}};
    const int ready = ::poll(waits.data(), waits.size(), is_settling ? kSettleMilliseconds : -1);
    if (waits[1].revents != 0) return;
    if (ready > 0) is_settling |= drain_events(events_.get(), name);
    if (is_settling && reports_growth) {
      // A growing file never settles. Its events pile up meanwhile, where the system merges like ones.
      if (::poll(&waits[1], 1, kGrowthMilliseconds) > 0) return;
      drain_events(events_.get(), name);
    } else if (ready != 0) {
      continue;
    }
    is_settling = false;
    changed_ = true;
    wake_();
  }
}

}  // namespace tracescope
