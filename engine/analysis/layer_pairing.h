#pragma once

// Which layer of one model is which layer of another, whatever their formats. Arrays of two go by side: the earlier
// model, then the later one.

#include "engine/analysis/paired_weights.h"

namespace tracescope::inline engine {

/// Its texts are printable.
struct LayerDifference {
  std::string_view kind;  ///< "type", "attribute", "inputs" or "shapes".
  std::string name;       ///< Of an attribute.
  std::array<std::string, 2> values;
};

struct LayerPair {
  /// In the order of the data. A fused layer stands beside all that it replaces, and the last nodes of the two sides
  /// give the same tensor, up to its layout and its quantisation, unless it `is_deferred`.
  std::array<std::vector<LayerNodeId>, 2> nodes;
  std::vector<StepMatch> matches;
  std::vector<LayerDifference> differences;  ///< A difference in shapes comes last.

  /// A converter has moved its bias or its scaling into the next layer, so the two results are not the same.
  bool is_deferred = false;
};

struct LayerPairing {
  std::array<LayerSteps, 2> models;
  std::vector<LayerPair> pairs;  ///< In the order of the later model.
  /// The layers that were removed, and those that were added. What a converter adds or drops is not among them.
  std::array<std::vector<LayerNodeId>, 2> unpaired;
};

/// It reads weights only where names and structure leave a doubt.
LayerPairing pair_layers(const WeighedModels& models);

}  // namespace tracescope::inline engine
