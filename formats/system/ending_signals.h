#pragma once

#include <stop_token>
#include <thread>

namespace tracescope::inline formats {

/// Gives its scope the time to clean up. While one lives, TERM, INT and HUP only trigger its token. The signal then
/// takes its course when the last one dies. Any thread may make one.
class DeferredSignals {
 public:
  /// `stop` triggers the token too.
  explicit DeferredSignals(const std::stop_token& stop);
  ~DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace tracescope::inline formats
