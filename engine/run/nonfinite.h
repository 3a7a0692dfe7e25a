#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/run/stepper.h"
#include "formats/values/array_statistics.h"

namespace tracescope {

/// An element that an op made NaN or infinite.
struct NonFinite {
  /// What one input had to do with it. The texts are printable.
  struct Source {
    std::string name;
    std::string value;  ///< Its element at the same place if the op works element by element, and otherwise its range.
  };

  std::string tensor;  ///< The output, or the variable.
  Dims coordinates;
  double value = 0;
  int64_t count = 0;  ///< Of the elements that are as bad.
  std::vector<Source> sources;

  /// "nan at [0, 3] of log:0, and in 4 more places".
  std::string to_string() const;
};

/// Whether the step turned finite inputs into NaN or infinity, or infinite ones into NaN. An op that only hands a
/// value on, such as a constant, never does.
std::optional<NonFinite> find_nonfinite(const Stepper::Entry& entry);

}  // namespace tracescope
