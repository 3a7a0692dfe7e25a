#pragma once

// Reading the names that converters leave.

#include <string>
#include <string_view>

#include "formats/graph/flat_graph.h"

namespace tracescope::inline formats {

/// Of an op that its reader has named anew: the name that it has in its file.
inline constexpr std::string_view kOwnNameAttr = "_own_name";
/// Empty for an op that kept its name.
std::string own_name(const FlatGraph& flat, OpId op);

/// TensorFlow Lite's converter joins the names of all the ops that it fused with semicolons. This gives the one whose
/// last part starts with the lower-case word `work`, or else the first.
std::string_view fused_op_name(std::string_view joined, std::string_view work);

}  // namespace tracescope::inline formats
