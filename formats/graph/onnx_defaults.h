#pragma once

// The values that ONNX's standard gives the attributes that an op leaves out.

#include <string_view>

#include "formats/graph/attr.h"

namespace tracescope::inline formats {

/// Gives the op the defaults of the attributes that it leaves out and that `other`, a like op's, states. A list gets
/// the length of the other's.
void fill_onnx_defaults(std::string_view op, Attrs& attrs, const Attrs& other);

}  // namespace tracescope::inline formats
