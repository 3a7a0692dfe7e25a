#pragma once

#include <cstdint>

namespace tracescope::inline formats {

/// The bytes that this process could still fill, by the system's estimate and its control group's limit. The kernel
/// grants more than that, and then kills whoever uses it. Thread-safe.
int64_t free_memory();

}  // namespace tracescope::inline formats
