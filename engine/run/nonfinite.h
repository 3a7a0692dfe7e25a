#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/run/stepper.h"
#include "formats/values/array_statistics.h"

namespace tracescope::inline engine {

/// An element that is NaN or infinite, at the step where it arose.
struct NonFinite {
  /// What one input had to do with it. The texts are printable.
  struct Source {
    std::string name;
    std::string value;  ///< Its element at the same place if the op works element by element, and otherwise its range.
    bool is_element = false;
    const void* buffer = nullptr;  ///< Only to know the tensor by.
  };

  std::string tensor;  ///< The output, or the variable.
  Dims dims;
  Dims coordinates;
  double value = 0;
  int64_t count = 0;  ///< Of the elements that are as bad.
  /// No op made it: it was fed in, stored in a weight, or came from outside.
  bool is_brought_in = false;
  std::vector<Source> sources;  ///< Every input, and then each variable that the op was given.

  /// "NaN at [0, 3] of log:0, and in 4 more places".
  std::string to_string() const;
};

/// Whether the step computes its outputs from its inputs, and does not just fetch them from somewhere.
bool can_make_nonfinite(const Stepper::Entry& entry);

/// The first element at that level which the step gave, or with `is_brought_in` found in a variable. Nothing if there
/// is none.
std::optional<NonFinite> describe_nonfinite(const Stepper::Entry& entry, Finiteness level, bool is_brought_in);

/// "[3, 2] = nan" for the first of the array's worst elements; empty if all are finite.
std::string worst_element_text(const Array& array);

}  // namespace tracescope::inline engine
