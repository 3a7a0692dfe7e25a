#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>

namespace tracescope::inline engine {

/// Calls `work(begin, end)` for stretches of at most `grain` that cover [0, count), on all cores, and waits for them.
/// Thread-safe, may be nested, and safe after a fork: when the helper threads are busy or gone, the caller does it all.
/// If `work` throws, the stretches that are under way finish, the rest are dropped, and the first exception is thrown
/// here. Throws EngineError if a KernelInterrupt cuts it short.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t begin, int64_t end)>& work);

/// While one lives, this thread's long kernels give up soon after a stop is requested.
class KernelInterrupt {
 public:
  explicit KernelInterrupt(std::stop_token stop);
  ~KernelInterrupt();
  KernelInterrupt(const KernelInterrupt&) = delete;
  KernelInterrupt& operator=(const KernelInterrupt&) = delete;

 private:
  std::stop_token previous_;
};

/// Below this many elements, another thread costs more than it saves.
inline constexpr int64_t kElementsPerTask = 32'768;

}  // namespace tracescope::inline engine
