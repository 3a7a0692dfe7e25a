#pragma once

#include "formats/values/array.h"

namespace tracescope::inline engine {

struct ProductSizes {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

/// Adds the product of two dense row-major matrices to a third. For float and double.
template <typename T>
void add_product(const T* a, const T* b, T* result, ProductSizes sizes);

/// The product of the last two axes of `a` and `b`, broadcast over the axes before them, added to `result`.
/// The shapes must already fit. This is the only place that instantiates Eigen's matrix product, which is slow to
/// compile.
void multiply_matrices(const Array& a, const Array& b, bool transpose_a, bool transpose_b, Array& result);

}  // namespace tracescope::inline engine
