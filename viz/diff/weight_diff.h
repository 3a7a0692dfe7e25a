#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/values/array.h"

namespace tracescope {

/// How two arrays of one shape differ.
struct ValueGap {
  std::optional<double> largest;  ///< Among the elements that are finite in both; none if those are equal.
  int64_t nonfinite = 0;          ///< Differing elements that are NaN or infinite in either.

  /// "largest difference 0.03".
  std::string to_string() const;
};

/// None if they are equal. NaN equals NaN. Throws FormatError if the shapes differ, or the dtypes cannot be compared.
std::optional<ValueGap> gap_between(const Array& before, const Array& after);

/// What was found in the values that two graphs' files store. Names and texts are printable.
struct WeightDiff {
  struct Changed {
    std::string name;
    OpId later_op = kNoOp;
    ValueGap gap;
  };
  /// Weights or tables that were not compared, for one reason.
  struct Omission {
    std::string reason;
    std::vector<std::string> names;
  };

  std::vector<Changed> changed;
  int64_t compared_count = 0;  ///< Of variables.
  std::string origins;         ///< Where their values come from.
  std::vector<Omission> omissions;

  /// Makes both texts printable.
  void omit(std::string_view name, std::string_view reason);
  /// "1 weight differs"; empty if there is nothing to say.
  std::string summary() const;
  /// Sentences that say what was compared, and what was not.
  std::vector<std::string> notes() const;
};

}  // namespace tracescope
