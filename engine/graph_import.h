#pragma once

#include <memory>

#include "engine/op_graph.h"
#include "formats/module.h"

namespace tracescope {

/// The module's top-level graph with the functions that it reaches, ready to run. Node ids are the same as in the
/// module, and outputs have the types that it stores. A function that calls itself is left without its callee, so
/// running that call fails.
std::shared_ptr<OpGraph> load_graph(const Module& module);

}  // namespace tracescope
