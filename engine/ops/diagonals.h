#pragma once

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// A part of the linear algebra family that needs no Eigen. Gradient rules that are already registered stay.
void register_diagonal_ops(OpRegistry& ops);

}  // namespace tracescope::inline engine
