#pragma once

#include <string>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// The op with that path, or else the first with that name. Throws UsageError, with the nearest paths.
OpId require_op(const FlatGraph& flat, const std::string& path);

}  // namespace tracescope
