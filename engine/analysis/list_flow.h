#pragma once

// Follows what is put into tensor lists and optionals, through which loops and branches hand on their values. The ops'
// own rules know only what a list declares, as TensorFlow's do, so this is for reading a file and not for tracing.

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// Adds to what the node's own rule made of its outputs. `inputs` must be all of the node's.
void follow_lists(const OpNode& node, const ValueInfos& inputs, ValueInfos& outputs);

}  // namespace tracescope::inline engine
