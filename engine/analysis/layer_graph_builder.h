#pragma once

#include "formats/facts/layer_graph.h"

namespace tracescope {

LayerGraph build_layer_graph(const ModelFacts& facts);

}  // namespace tracescope
