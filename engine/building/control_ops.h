#pragma once

// The If and While nodes themselves: what building one and differentiating one have in common.
// Everything here throws EngineError.

#include <array>
#include <memory>
#include <string_view>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// The `then` body and the `else` body.
using Branches = std::array<std::shared_ptr<OpGraph>, 2>;

/// Adds an If node. `fed` has the tensors for each branch's captures. Both branches come to take all of them.
Tensors add_if(const Tensor& condition, const Branches& branches, const std::array<Tensors, 2>& fed,
               std::string_view name);
/// Makes an If node run these bodies, and gives it any outputs that they have gained.
void direct_if(OpGraph& graph, NodeId node, const Branches& branches);

struct LoopBodies {
  std::shared_ptr<OpGraph> condition;
  std::shared_ptr<OpGraph> body;
};

/// Adds a While node. The bodies have one parameter per input, and no captures.
Tensors add_while(const Tensors& inputs, const LoopBodies& loop, std::vector<Shape> shapes, int64_t parallel_iterations,
                  std::string_view name);
/// Makes a While node run these bodies, and gives it any outputs that they have gained.
void direct_while(OpGraph& graph, NodeId node, const LoopBodies& loop);

/// The body that the node's attribute names.
const std::shared_ptr<OpGraph>& body_of(const OpGraph& graph, NodeId node, std::string_view attr);
/// The input of `body` that a variable's handle comes from, through any loops and calls that hand it on.
Endpoint origin_of_handle(const OpGraph& body, Endpoint handle);

Tensors if_gradient(const GradientContext& context);
Tensors while_gradient(const GradientContext& context);

}  // namespace tracescope::inline engine
