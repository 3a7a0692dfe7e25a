#include "engine/run/dependencies.h"

#include "engine/run/plan.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {

Dependencies::Dependencies(OpGraph& root, bool heeds_root_controls) {
  for (std::vector<OpGraph*> pending = {&root}; !pending.empty();) {
    OpGraph& graph = *pending.back();
    pending.pop_back();
    if (facts_.contains(&graph)) continue;
    number(graph);
    for (const auto& [name, body] : graph.functions()) pending.push_back(body.get());
  }
  facts_[&root].heeds_controls |= heeds_root_controls;
  sources_.resize(size());
  users_.resize(size());
  runs_bodies_.resize(size());
  for (Vertex vertex = 0; vertex < size(); ++vertex) {
    if (is_op(vertex)) link_op(vertex);
  }
}

void Dependencies::number(OpGraph& graph) {
  GraphFacts& facts = facts_[&graph];
  for (NodeId id = 0; id < graph.size(); ++id) {
    facts.ops.push_back(size());
    for (int32_t port = kControlPort; port < std::ssize(graph.node(id).outputs); ++port)
      places_.push_back({&graph, {id, port}});
    // In TensorFlow 1, a control edge is what ties a constant to its branch or loop.
    facts.heeds_controls |= op_traits(graph.node(id).type).control == ControlKind::kSwitch;
  }
  facts.ops.push_back(size());
}

Dependencies::Vertex Dependencies::vertex_of(const OpGraph& graph, Endpoint endpoint) const {
  const auto facts = facts_.find(&graph);
  if (facts == facts_.end() || endpoint.node == kNoNode) return kNoVertex;
  const std::vector<Vertex>& ops = facts->second.ops;
  if (endpoint.node + 1 >= std::ssize(ops) || endpoint.port >= ops[endpoint.node + 1] - ops[endpoint.node] - 1)
    return kNoVertex;
  return ops[endpoint.node] + 1 + endpoint.port;
}

void Dependencies::link(Vertex user, Vertex source, Vertex only_with) {
  if (user == kNoVertex || source == kNoVertex) return;
  sources_[user].push_back({source, only_with});
  users_[source].push_back(user);
}

void Dependencies::link_op(Vertex op) {
  const OpGraph& graph = *place(op).graph;
  const OpNode& own = node(op);
  for (int32_t port = 0; port < std::ssize(own.outputs); ++port) link(op + 1 + port, op);
  if (heeds_controls(graph)) {
    for (const NodeId input : own.control_inputs) link(op, vertex_of(graph, {input, kControlPort}));
  }
  for (const auto& [name, role] : bodies_of(graph, own)) {
    const auto body = graph.functions().find(name);
    if (body == graph.functions().end()) continue;
    runs_bodies_[op] = true;
    link_body(op, *body->second, role != "cond");
  }
  const size_t own_inputs = runs_bodies_[op] ? (op_traits(own.type).is_branching() ? 1 : 0) : own.inputs.size();
  for (size_t index = 0; index < std::min(own_inputs, own.inputs.size()); ++index)
    link(op, vertex_of(graph, own.inputs[index]));
}

void Dependencies::link_body(Vertex call, const OpGraph& body, bool gives_outputs) {
  const OpGraph& graph = *place(call).graph;
  const OpNode& own = node(call);
  const OpTraits& traits = op_traits(own.type);
  facts_[&body].callers.push_back(call);
  const auto output = [&](size_t port) {
    return vertex_of(graph, {place(call).endpoint.node, static_cast<int>(port)});
  };
  const size_t first = traits.is_branching() ? 1 : 0;
  for (size_t index = 0; index < body.parameters.size() && first + index < own.inputs.size(); ++index) {
    const Vertex parameter = vertex_of(body, {body.parameters[index], kControlPort});
    const Vertex input = vertex_of(graph, own.inputs[first + index]);
    link(parameter, input, call);
    link(call, input, parameter);
    // A loop's output is its value after any number of rounds, and its bodies get that value in each round.
    if (traits.control != ControlKind::kWhile) continue;
    link(output(index), input);
    link(parameter, output(index), call);
    link(call, output(index), parameter);
  }
  for (size_t index = 0; index < body.outputs.size(); ++index)
    link(gives_outputs ? output(index) : call, vertex_of(body, body.outputs[index]));
}

std::vector<Dependencies::Vertex> Dependencies::mark_sources(Vertex from, Marks& marks, bool through_every_call) const {
  std::vector<Vertex> found;
  const auto mark = [&](Vertex vertex) {
    if (vertex == kNoVertex || marks[vertex]) return;
    marks[vertex] = true;
    found.push_back(vertex);
  };
  mark(from);
  for (size_t next = 0; next < found.size(); ++next) {
    const Vertex user = found[next];
    for (const Source& source : sources_[user]) {
      if (source.only_with == kNoVertex || marks[source.only_with] || (through_every_call && !runs_bodies(user)))
        mark(source.vertex);
    }
  }
  return found;
}

}  // namespace tracescope::inline engine
