#pragma once

#include "engine/analysis/real_weight.h"
#include "engine/analysis/step_matching.h"

namespace tracescope::inline engine {

/// A model and the way to its values. The facts must outlive it.
struct WeighedModel {
  const ModelFacts* facts = nullptr;
  ReadWeight read;
};
using WeighedModels = std::array<WeighedModel, 2>;

struct ComparedWeight {
  std::string name;               ///< From the model that is nearer to its author. Any bytes.
  std::optional<ValueGap> gap{};  ///< None if the two are equal.
  std::string problem{};          ///< Why it could not be compared; empty if it was.
};

/// Compares the weights of matched steps as real numbers, in Keras's layout, with one pair in memory at a time. Unless
/// both models keep a normalisation apart, it is folded into its neighbour in both. A missing bias counts as zeros.
std::vector<ComparedWeight> compare_paired_weights(const WeighedModels& models, const std::array<LayerSteps, 2>& steps,
                                                   const StepMatch& match);

}  // namespace tracescope::inline engine
