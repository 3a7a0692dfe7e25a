#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/core/op_graph.h"
#include "formats/graph/module.h"

namespace tracescope::inline engine {

/// One node of one of the module's graphs, with default attributes filled in.
OpNode load_node(const Module& module, const Graph& source, NodeId id);

/// One of the module's graphs with the functions that it reaches, ready to run. Node ids are the same as in the
/// module, and outputs have the types that it stores. A function that calls itself is left without its callee, so
/// running that call fails. So does an op that `may_run_from_file` refuses.
std::shared_ptr<OpGraph> load_graph(const Module& module, const Graph& root);

/// `tf.import_graph_def`: adds the module's nodes to the current graph, under a name scope made from `name`, and
/// returns their ids in the module's order. `input_map` replaces tensors of the module, by name, with others. An op
/// that the engine lacks is imported all the same, and fails if it is run. Throws EngineError.
std::vector<NodeId> import_graph(const Module& module, std::string_view name,
                                 const std::map<std::string, Tensor>& input_map);

}  // namespace tracescope::inline engine
