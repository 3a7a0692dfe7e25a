#pragma once

#include <vector>

#include "engine/analysis/weight_finder.h"

namespace tracescope::inline engine {

/// As in ModelFacts.
struct FoundLayers {
  std::vector<Layer> all;
  std::vector<LayerId> of_op;
  /// Keras 3 opens each scope twice, so every one has a counter that its author did not write.
  bool has_added_counters = false;
};

/// The notes, which may be null, say which scopes are layers and models. Of the others, a scope is taken for a model
/// if its weights are used in scopes further in.
FoundLayers find_layers(const FlatGraph& flat, const std::vector<Role>& roles, const FoundWeights& weights,
                        const ModelNotes* notes);

}  // namespace tracescope::inline engine
