#pragma once

#include <string>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// The engine has no XLA, but must not run what TensorFlow would refuse to compile. This gives the error for a finished
/// body that is compiled or calls one that is, or else nothing. It knows of strings, Python callbacks and datasets.
std::string find_xla_obstacle(const OpGraph& body);

}  // namespace tracescope::inline engine
