#pragma once

// Automatic control dependencies: what makes the effects in a traced function happen in program order.

#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// Adds the control edges that TensorFlow adds when a trace ends, and sets the body's control outputs. Each use of a
/// variable waits for its last write, a write also waits for the reads since, other stateful ops form one chain, and
/// the outputs wait for all of them.
void order_effects(OpGraph& body);

/// The positions of the variables among `inputs` that none of the bodies changes. `first` is that of the bodies' first.
std::vector<int64_t> read_only_inputs(const Tensors& inputs, size_t first,
                                      std::initializer_list<const OpGraph*> bodies);

/// Whether running the body reads or changes any state.
bool has_stateful_op(const OpGraph& body);

}  // namespace tracescope::inline engine
