#pragma once

#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// As in ModelFacts.
struct FoundWeights {
  std::vector<Weight> all;
  std::vector<WeightId> of_op;
};

/// Their names are still their ops', and their kinds and users are not settled.
FoundWeights find_weights(const FlatGraph& flat, const ModelNotes* notes);

/// The variable that the op changes, if any.
WeightId updated_weight(const FlatGraph& flat, const FoundWeights& weights, OpId op);

/// Tells parameters from other state by the roles of the ops that use them, and trainable ones from frozen ones.
void settle_weights(const FlatGraph& flat, const std::vector<Role>& roles, const ModelNotes* notes,
                    FoundWeights& weights);

}  // namespace tracescope::inline engine
