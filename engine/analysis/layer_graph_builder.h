#pragma once

#include "formats/facts/layer_graph.h"

namespace tracescope::inline engine {

/// It takes time in proportion to the graph, and reads no weights.
LayerGraph build_layer_graph(const ModelFacts& facts);

}  // namespace tracescope::inline engine
