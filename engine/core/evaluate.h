#pragma once

// One node at a time: its shape rule and its kernel.

#include <span>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// What is known of the outputs of a node whose inputs are in `graph`. Throws EngineError (kValue) if the inputs
/// cannot fit the op.
ValueInfos infer_outputs(const OpGraph& graph, const OpNode& node);
/// The same, for other inputs than those that it has in its graph.
ValueInfos infer_outputs(const OpNode& node, const ValueInfos& inputs);

/// Checks the inputs against the signature and the shape rule, then computes. It trusts nothing about the node, which
/// may come from a file. Subnormal floats count as zero meanwhile. Throws EngineError, naming the node and its inputs.
/// `graph` has the functions that the node names.
Arrays run_kernel(const OpNode& node, std::span<const Array> inputs, Runtime& runtime, const OpGraph* graph = nullptr);

}  // namespace tracescope::inline engine
