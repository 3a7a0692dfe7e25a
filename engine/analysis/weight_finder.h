#pragma once

#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope {

/// As in ModelFacts.
struct FoundWeights {
  std::vector<Weight> all;
  std::vector<WeightId> of_op;
};

/// Their names are still their ops', and their kinds and users are not settled.
FoundWeights find_weights(const FlatGraph& flat, const ModelNotes* notes);

/// Tells parameters from other state by the roles of the ops that use them.
void settle_weights(const FlatGraph& flat, const std::vector<Role>& roles, FoundWeights& weights);

}  // namespace tracescope
