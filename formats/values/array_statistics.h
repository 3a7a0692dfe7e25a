#pragma once

#include <string>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// Whether the elements are numbers or bools.
bool is_numeric(const Array& array);

/// Ordered from harmless to worst.
enum class Finiteness : uint8_t { kFinite, kInfinite, kNaN };

Finiteness finiteness_of(double value);
/// The worst among the elements; kFinite for anything but floats.
Finiteness finiteness_of(const Array& array);

/// Of the finite elements, with the others only counted.
struct ArrayStatistics {
  /// The array must be numeric.
  explicit ArrayStatistics(const Array& array);

  /// "min -1, max 2, mean 0.5, std 1, 3 NaN".
  std::string to_string() const;

  int64_t finite_count = 0;
  int64_t nan_count = 0;
  int64_t infinity_count = 0;
  int64_t zero_count = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  double deviation = 0;
};

/// How many finite elements fall into each of `bin_count` equal stretches from the least to the greatest.
std::vector<int64_t> histogram_of(const Array& array, const ArrayStatistics& statistics, int bin_count);

/// The position of the element with this row-major index.
Dims coordinates_of(const Dims& dims, int64_t index);

}  // namespace tracescope::inline formats
