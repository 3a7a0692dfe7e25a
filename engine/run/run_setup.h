#pragma once

// Getting a graph from a file ready to run.

#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::inline engine {

/// Makes the tensor a constant, so that nothing behind it runs for its sake. The graph must not have been planned yet.
void feed_tensor(OpGraph& graph, Endpoint tensor, const Array& value);
/// The same for many tensors, in one pass over the graph.
void feed_tensors(OpGraph& graph, std::span<const std::pair<Endpoint, Array>> values);
/// Whether feeding makes a constant of the tensor's own op. Otherwise that op stays, and a new constant stands in.
bool is_fed_in_place(const OpGraph& graph, Endpoint tensor);

/// Whatever reads one of the tensors reads a new constant instead.
void redirect_readers(OpGraph& graph, std::span<const std::pair<Endpoint, Array>> values);
/// Adds a constant that the file does not have.
Endpoint add_stand_in(OpGraph& graph, std::string name, const Array& value);

/// Calls `visit` once for each node that a run of `graph` needs, and for those of the functions that it may reach.
void for_each_needed_node(OpGraph& graph, const std::function<void(OpGraph& owner, NodeId node)>& visit);

/// Throws EngineError if the graph's calls multiply to more ops than any run could finish. Loops are not counted.
void check_run_length(const OpGraph& graph);

/// Whether the executor can do nothing with the node.
bool lacks_kernel(const OpGraph& graph, const OpNode& node);

/// Decodes a constant's value now, and not in each round of a loop. One that is damaged or huge is left to fail later.
void preload_constant(OpNode& node);

/// Runs the graph's `control_outputs` as far as it can, and returns the message of each op that failed.
std::vector<std::string> run_leniently(const OpGraph& graph, Runtime& runtime, const std::stop_token& stop);

}  // namespace tracescope::inline engine
