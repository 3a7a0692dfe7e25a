#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>

#include "formats/system/file_io.h"

namespace tracescope::inline formats {

/// Notices, without polling, when what a path names has changed: a file that is rewritten or replaced, or anything
/// under a folder. It follows the path, not the file, so it outlasts the removal of any folder or link on the way.
/// While the path names nothing, or if the system cannot watch it, no change is reported.
class FileWatcher {
 public:
  /// `wake` is called on another thread, once a change has settled. With `reports_growth` it is also called while a
  /// file is still being written, twice a second at most.
  FileWatcher(const std::filesystem::path& path, bool reports_growth, std::function<void()> wake);
  ~FileWatcher();

  /// Whether there was a change since the last call.
  bool take_change() { return changed_.exchange(false); }

 private:
  /// Starts afresh with the folders that exist now.
  void watch_folders();
  void watch_folder(const std::filesystem::path& folder, const std::string& name, bool holds_content);
  /// Whether any of the waiting events matters.
  bool read_events();
  void serve();

  std::filesystem::path path_;
  bool reports_growth_;
  std::function<void()> wake_;
  // Once the thread runs, these four are its own.
  std::filesystem::path target_;  ///< Where the path's links led when it last named something.
  Descriptor events_;
  std::map<int, std::set<std::string>> names_by_watch_;  ///< The entries that matter. An empty name stands for all.
  bool are_watches_stale_ = false;
  Descriptor quit_;
  std::atomic<bool> changed_ = false;
  std::thread thread_;
};

}  // namespace tracescope::inline formats
