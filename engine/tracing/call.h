#pragma once

// Calls of finished bodies, and their gradients. Everything here throws EngineError.

#include <memory>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

class OutsideOps;

/// Runs the body when executing eagerly, and otherwise adds a call op. `inputs` are its parameters and then its
/// captures. Active tapes see the call as one op.
Tensors call_body(const std::shared_ptr<OpGraph>& body, const Tensors& inputs, OutsideOps* outside = nullptr);

/// The rule of the call ops. It redirects the node to a body that also returns what the backward pass needs.
Tensors call_gradient(const GradientContext& context);

}  // namespace tracescope::inline engine
