#pragma once

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// What is known of a finished body's results when it is called with these inputs, which may say more than the
/// parameters that it was traced for. It never throws for inputs that do not fit: running the call will report that.
ValueInfos infer_results(const OpGraph& body, const ValueInfos& inputs);

}  // namespace tracescope::inline engine
