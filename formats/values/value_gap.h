#pragma once

#include <optional>
#include <string>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// How two arrays of one shape differ.
struct ValueGap {
  std::optional<double> largest;  ///< Among the elements that are finite in both; none if those are equal.
  int64_t nonfinite = 0;          ///< Differing elements that are NaN or infinite in either.
  /// The Euclidean norm of the difference over that of the earlier array, or of the later one if the earlier is zero.
  double relative = 0;
  bool is_within_slack = false;  ///< No element differs by more than it may.

  /// "largest difference 0.03".
  std::string to_string() const;
};

/// None if they are equal. NaN equals NaN. `slack`, if it has a value, holds a float32 for each element: how much that
/// may differ. Throws FormatError if the shapes differ, or the dtypes cannot be compared.
std::optional<ValueGap> gap_between(const Array& before, const Array& after, const Array& slack = {});

}  // namespace tracescope::inline formats
