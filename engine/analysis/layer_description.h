#pragma once

// The words for a layer's meaning.

#include "engine/analysis/layer_meaning.h"
#include "formats/graph/ops/op_words.h"

namespace tracescope::inline engine {

/// A note of the layer outranks what its ops imply.
LayerDescription describe_layer(const ModelFacts& facts, const Layer& layer, const LayerMeaning& found);
/// It reads only that layer's ops, so a picture pays for no layer that it does not show.
LayerDescription describe_layer(const ModelFacts& facts, LayerId layer);

}  // namespace tracescope::inline engine
