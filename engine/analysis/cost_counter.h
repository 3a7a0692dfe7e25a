#pragma once

#include "formats/facts/costs.h"
#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// `outputs` are the top-level ops whose results a run returns, if the graph's origin says so. It reads no weights. The
/// facts' graph must outlive the result.
Costs count_costs(const ModelFacts& facts, const std::optional<std::vector<OpId>>& outputs);

}  // namespace tracescope::inline engine
