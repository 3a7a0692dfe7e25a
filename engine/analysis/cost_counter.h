#pragma once

#include "formats/facts/costs.h"
#include "formats/facts/model_facts.h"

namespace tracescope {

/// It reads no weights. The facts' graph must outlive the result.
Costs count_costs(const ModelFacts& facts);

}  // namespace tracescope
