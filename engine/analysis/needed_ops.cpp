#include "engine/analysis/needed_ops.h"

#include "engine/analysis/conventions.h"
#include "formats/graph/op_signature.h"

namespace tracescope::inline engine {
namespace {

/// `tf.function` marks the placeholders that it makes for its arguments.
bool is_from_function(const Graph& graph) {
  bool has_result = false;
  bool has_argument = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    has_result |= graph.consumers(id).empty() && is_named_as_result(graph.node(id));
    has_argument = has_argument || (graph.inputs(id).empty() && graph.traits(id).is_input &&
                                    std::holds_alternative<std::string>(graph.attr(id, "_user_specified_name")));
  }
  return has_result && has_argument;
}

std::vector<OpId> own_outputs(const Graph& graph) {
  const bool is_function = !graph.name().empty() || is_from_function(graph);
  std::vector<OpId> outputs;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_function || graph.node(id).op == kResultOp || is_named_as_result(graph.node(id))) outputs.push_back(id);
  }
  return outputs;
}

}  // namespace

std::vector<bool> find_needed_ops(const Costs& costs, const std::optional<std::vector<OpId>>& outputs) {
  const FlatGraph& flat = *costs.flat;
  std::vector<OpId> pending = outputs ? *outputs : own_outputs(*flat.instances()[0].graph);
  std::vector<bool> is_needed(flat.size());
  for (const OpId op : pending) is_needed[op] = true;
  const auto need = [&](OpId op) {
    if (!is_needed[op]) pending.push_back(op);
    is_needed[op] = true;
  };
  for (const OpId op : std::vector(pending)) {
    for (const FlatGraph::Instance& body : flat.bodies(op)) {
      for (int index = 0; index < body.graph->result_count(); ++index) need(body.first_op + body.graph->result(index));
    }
  }
  for (OpId op = 0; op < flat.size(); ++op) {
    if (is_needed[op] || !flat.is_stored(op)) continue;
    const OpSignature* signature = find_op_signature(flat.node(op).op);
    if (signature == nullptr || signature->is_stateful) need(op);
  }
  while (!pending.empty()) {
    const OpId op = pending.back();
    pending.pop_back();
    // TensorFlow's optimiser answers a question about a known shape without computing the tensor.
    const bool asks_shape = flat.traits(op).only_inspects && flat.output_type(op, 0).dtype != DType::kBool;
    for (const FlatGraph::Edge& edge : flat.inputs(op)) {
      if (!asks_shape || edge.is_control() || !costs.sized_type(edge.from, edge.port).shape.is_fully_defined())
        need(edge.from);
    }
  }
  return is_needed;
}

}  // namespace tracescope::inline engine
