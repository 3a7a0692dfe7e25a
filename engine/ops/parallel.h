#pragma once

#include <cstdint>
#include <functional>

namespace tracescope {

/// Calls `work(begin, end)` for stretches of at most `grain` that cover [0, count), on all cores, and waits for them.
/// `work` must not throw. Thread-safe, and safe after a fork: without the helpers, the caller does it all.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t begin, int64_t end)>& work);

/// Below this many elements, another thread costs more than it saves.
inline constexpr int64_t kElementsPerTask = 32'768;

}  // namespace tracescope
