#pragma once

#include "formats/facts/model_facts.h"

namespace tracescope {

/// Looks at the layer's ops and decodes some of their attributes.
LayerDescription describe_layer(const ModelFacts& facts, LayerId layer);

}  // namespace tracescope
