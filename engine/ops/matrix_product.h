#pragma once

#include "formats/array.h"

namespace tracescope {

/// The product of the last two axes of `a` and `b`, broadcast over the axes before them, added to `result`.
/// The shapes must already fit. This is the only place that instantiates Eigen's matrix product, which is slow to
/// compile.
void multiply_matrices(const Array& a, const Array& b, bool transpose_a, bool transpose_b, Array& result);

}  // namespace tracescope
