#pragma once

#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// A guess at the outputs of a top-level graph that declares none, in stored order: a training graph's predictions, or
/// else the results that nothing uses.
std::vector<Endpoint> guess_outputs(const ModelFacts& facts);

}  // namespace tracescope::inline engine
