#pragma once

// Arithmetic on sizes that a file claims. A negative size is unknown, and so is any result that it or an overflow
// leads to.

#include <algorithm>
#include <initializer_list>

#include "formats/values/shape.h"

namespace tracescope::inline formats {

inline int64_t size_product(std::initializer_list<int64_t> factors) {
  int64_t product = 1;
  for (const int64_t factor : factors) {
    if (factor < 0 || __builtin_mul_overflow(product, factor, &product)) return kNone;
  }
  return product;
}

inline int64_t size_sum(std::initializer_list<int64_t> terms) {
  int64_t sum = 0;
  for (const int64_t term : terms) {
    if (term < 0 || __builtin_add_overflow(sum, term, &sum)) return kNone;
  }
  return sum;
}

inline int64_t size_difference(int64_t size, int64_t less) { return less < 0 || size < less ? kNone : size - less; }

inline int64_t size_quotient(int64_t size, int64_t divisor, bool rounds_up = false) {
  return size < 0 || divisor <= 0 ? kNone : size / divisor + (rounds_up && size % divisor != 0 ? 1 : 0);
}

/// From the first element that a dilated window covers to the last.
inline int64_t window_extent(int64_t window, int64_t dilation) {
  return size_sum({size_product({size_difference(window, 1), dilation}), 1});
}

/// How many places a window takes along an axis that is already padded.
inline int64_t window_count(int64_t size, int64_t extent, int64_t stride, bool rounds_up = false) {
  return size_sum({size_quotient(size_difference(size, extent), stride, rounds_up), 1});
}

inline Shape broadcast_shape(const Shape& left, const Shape& right) {
  if (!left.has_rank() || !right.has_rank()) return Shape::unknown();
  Dims dims(std::max(left.rank(), right.rank()));
  for (int64_t back = 1; back <= std::ssize(dims); ++back) {
    const int64_t ours = back > left.rank() ? 1 : left.dim(-back);
    const int64_t theirs = back > right.rank() ? 1 : right.dim(-back);
    dims[dims.size() - back] = ours == 1 || (ours == kNone && theirs != 1) ? theirs : ours;
  }
  return dims;
}

}  // namespace tracescope::inline formats
