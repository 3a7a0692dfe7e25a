#include "formats/system/ending_signals.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>

namespace tracescope::inline formats {
namespace {

constexpr std::array kDeferrable = {SIGTERM, SIGINT, SIGHUP};
constexpr std::chrono::milliseconds kBetweenLooks{20};

std::atomic<int> deferred_signal = 0;
std::mutex deferral_mutex;
int deferral_count = 0;
std::array<struct sigaction, kDeferrable.size()> usual_actions;

}  // namespace

DeferredSignals::DeferredSignals(const std::stop_token& stop)
    // A signal handler may not run a token's callbacks, so a thread looks at what it noted.
    : watcher_([this, stop](const std::stop_token& done) {
        const std::stop_callback pass_on(stop, [this] { source_.request_stop(); });
        std::mutex mutex;
        std::condition_variable_any sleep;
        std::unique_lock lock(mutex);
        while (!done.stop_requested()) {
          if (deferred_signal != 0) source_.request_stop();
          sleep.wait_for(lock, done, kBetweenLooks, [] { return false; });
        }
      }) {
  const std::lock_guard lock(deferral_mutex);
  if (deferral_count++ > 0) return;
  struct sigaction note {};
  note.sa_handler = [](int signal) { deferred_signal = signal; };
  note.sa_flags = SA_RESTART;
  for (size_t index = 0; index < kDeferrable.size(); ++index) {
    ::sigaction(kDeferrable[index], nullptr, &usual_actions[index]);
    // What is ignored, as under `nohup`, stays so.
    if (usual_actions[index].sa_handler != SIG_IGN) ::sigaction(kDeferrable[index], &note, nullptr);
  }
}

DeferredSignals::~DeferredSignals() {
  const std::lock_guard lock(deferral_mutex);
  if (--deferral_count > 0) return;
  for (size_t index = 0; index < kDeferrable.size(); ++index)
    ::sigaction(kDeferrable[index], &usual_actions[index], nullptr);
  if (const int signal = deferred_signal.exchange(0)) ::raise(signal);
}

}  // namespace tracescope::inline formats
