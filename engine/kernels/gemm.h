#pragma once

#include "engine/kernels/matrix_product.h"

namespace tracescope::inline engine {

/// `add_product` for floats, with AVX2 or AVX-512 and on all cores. Returns false, having done nothing, on a processor
/// that lacks AVX2. Eigen chooses its instructions when it is compiled, and a package must start on any x86-64.
bool add_gemm(const float* a, const float* b, float* result, ProductSizes sizes);

}  // namespace tracescope::inline engine
