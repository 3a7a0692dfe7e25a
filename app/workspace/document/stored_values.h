#pragma once

// Comparing what two graphs' files hold besides ops. A value that cannot be read is noted as an omission, and is no
// error.

#include <stop_token>

#include "app/workspace/document/comparison.h"
#include "engine/analysis/real_weight.h"
#include "engine/loading/weight_reader.h"

namespace tracescope::inline app {

/// The weights of two graphs, by side. The graphs must outlive it. Not thread-safe.
class StoredWeights {
 public:
  /// Throws FileError.
  explicit StoredWeights(const ComparedGraphs& graphs);

  const ModelFacts& facts(size_t side) const { return *facts_[side]; }
  /// As real numbers. These two throw a std::runtime_error that says why there is no value.
  Array read(size_t side, WeightId weight);
  /// With the room that its type's rounding, or its quantisation, leaves each element.
  RealWeight read_with_slack(size_t side, WeightId weight);
  /// Whether it is state, such as a recurrent op's, for which the file holds no value.
  bool is_unstored_state(size_t side, WeightId weight);
  /// Where the values that were read come from.
  std::string origins() const;

 private:
  const ComparedGraphs& graphs_;
  std::array<std::shared_ptr<const ModelFacts>, 2> facts_;
  std::array<WeightReader, 2> readers_;
};

/// Compares the weights that `diff` pairs, with one pair in memory at a time. Throws Cancelled.
WeightDiff compare_weights(const ComparedGraphs& graphs, const GraphDiff& diff, const std::stop_token& stop);

/// Fills the paired lookup tables as loading each model would, and marks those with other entries as changed ops.
/// Throws Cancelled.
void compare_tables(const ComparedGraphs& graphs, GraphDiff& diff, WeightDiff& weights, const std::stop_token& stop);

}  // namespace tracescope::inline app
