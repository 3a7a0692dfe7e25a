#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/values/value_gap.h"

namespace tracescope::inline viz {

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
  /// Layers that one model spells out in simpler ops, so that only their weights were compared.
  std::vector<std::string> rewritten;
  int64_t rounded_count = 0;  ///< Of the weights that differ by no more than rounding or a quantisation step.
  Changed most_rounded;

  /// Notes the outcome of comparing one weight.
  void add(std::string_view name, OpId later_op, const std::optional<ValueGap>& gap);
  /// Puts the weights with NaN or infinity first, and the others by falling relative error.
  void rank();
  /// Makes both texts printable.
  void omit(std::string_view name, std::string_view reason);
  /// "1 weight differs"; empty if there is nothing to say.
  std::string summary() const;
  /// Sentences that say what was compared, and what was not.
  std::vector<std::string> notes() const;
};

}  // namespace tracescope::inline viz
