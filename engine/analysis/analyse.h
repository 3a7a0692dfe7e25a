#pragma once

#include <memory>

#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// It takes time in proportion to the graph, and reads no weights.
std::shared_ptr<const ModelFacts> analyse(std::shared_ptr<const FlatGraph> flat, const GraphOrigin& origin = {});

}  // namespace tracescope::inline engine
