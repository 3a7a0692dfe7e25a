#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <thread>

#include "formats/support/file_io.h"

namespace tracescope {

/// Notices when a file has been rewritten or replaced, or a folder's files have, without polling. If the system
/// cannot watch it, no change is ever reported.
class FileWatcher {
 public:
  /// `wake` is called on another thread, once a change has settled. With `reports_growth` it is also called while the
  /// file is still being written, twice a second at most.
  FileWatcher(const std::filesystem::path& path, bool reports_growth, std::function<void()> wake);
  ~FileWatcher();

  /// Whether there was a change since the last call.
  bool take_change() { return changed_.exchange(false); }

 private:
  void watch(const std::string& name, bool reports_growth);

  std::function<void()> wake_;
  Descriptor events_;
  Descriptor quit_;
  std::atomic<bool> changed_ = false;
  std::thread thread_;
};

}  // namespace tracescope
