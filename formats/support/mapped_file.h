#pragma once

#include <optional>

#include "formats/support/bytes.h"

namespace tracescope {

/// Maps a file read-only, or returns nothing if it cannot. Touching a mapped page that the file has since lost would
/// kill the process, so the first call installs a SIGBUS handler that puts zeros there instead. Thread-safe.
[[nodiscard]] std::optional<Bytes> map_file(int descriptor, size_t size);

}  // namespace tracescope
