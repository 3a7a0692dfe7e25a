#include "engine/building/control_ops.h"

#include <unordered_map>

#include "engine/building/apply_op.h"
#include "engine/building/body.h"
#include "engine/building/effects.h"
#include "engine/core/context.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

void set_body(OpGraph& graph, OpNode& node, std::string_view attr, const std::shared_ptr<OpGraph>& body) {
  graph.add_function(body);
  node.attrs.set(attr, FunctionName{body->function_name()});
}

std::vector<Shape> joint_shapes(const Branches& branches) {
  std::vector<Shape> shapes = output_shapes(*branches[0]);
  const std::vector<Shape> others = output_shapes(*branches[1]);
  for (size_t port = 0; port < shapes.size(); ++port) shapes[port] = shapes[port].relaxed_with(others[port]);
  return shapes;
}

void check_same_outputs(const Branches& branches) {
  const std::vector<DType> first = output_dtypes(*branches[0]);
  const std::vector<DType> second = output_dtypes(*branches[1]);
  if (first.size() != second.size()) {
    fail(ErrorKind::kType, "The branches of a cond must give the same number of results, not {} and {}", first.size(),
         second.size());
  }
  for (size_t port = 0; port < first.size(); ++port) {
    if (first[port] == second[port]) continue;
    fail(ErrorKind::kType, "Result {} of a cond is {} in one branch and {} in the other; use tf.cast in one of them",
         port, dtype_name(first[port]), dtype_name(second[port]));
  }
}

/// Gives each branch a parameter for every tensor that either one uses, and returns those tensors.
Tensors share_inputs(const Branches& branches, const std::array<Tensors, 2>& fed) {
  Tensors all;
  std::unordered_map<uint64_t, size_t> positions;
  for (const Tensors& tensors : fed) {
    for (const Tensor& tensor : tensors) {
      if (positions.emplace(tensor.id(), all.size()).second) all.push_back(tensor);
    }
  }
  for (size_t side = 0; side < branches.size(); ++side) {
    OpGraph& branch = *branches[side];
    std::vector<NodeId> parameters(all.size(), kNoNode);
    for (size_t index = 0; index < fed[side].size(); ++index) {
      parameters[positions[fed[side][index].id()]] = branch.captures()[index].placeholder;
    }
    for (size_t index = 0; index < all.size(); ++index) {
      if (parameters[index] != kNoNode) continue;
      parameters[index] = branch.add_input_placeholder("Placeholder", input_info(all[index])).endpoint().node;
    }
    branch.fix_inputs(std::move(parameters));
  }
  return all;
}

/// Sizes the node's outputs for the bodies' results.
void describe_outputs(OpNode& node, const OpGraph& body, const std::vector<Shape>& shapes) {
  const size_t known = node.outputs.size();
  node.outputs.resize(shapes.size());
  for (size_t port = 0; port < shapes.size(); ++port) {
    const ValueInfo& result = body.info(body.outputs[port]);
    if (port >= known) node.outputs[port].type = {result.type.dtype, shapes[port]};
    node.outputs[port].held = result.held;
  }
  node.attrs.set("output_shapes", shapes);
}

}  // namespace

void direct_if(OpGraph& graph, NodeId id, const Branches& branches) {
  OpNode& node = graph.mutable_node(id);
  set_body(graph, node, "then_branch", branches[0]);
  set_body(graph, node, "else_branch", branches[1]);
  node.attrs.set("Tout", output_dtypes(*branches[0]));
  describe_outputs(node, *branches[0], joint_shapes(branches));
  for (size_t port = 0; port < node.outputs.size(); ++port) {
    Shape& held = node.outputs[port].held.shape;
    held = held.relaxed_with(branches[1]->info(branches[1]->outputs[port]).held.shape);
  }
}

Tensors add_if(const Tensor& condition, const Branches& branches, const std::array<Tensors, 2>& fed,
               std::string_view name) {
  check_same_outputs(branches);
  const Tensors inputs = share_inputs(branches, fed);
  Tensors all = {condition};
  all.insert(all.end(), inputs.begin(), inputs.end());
  Attrs attrs;
  attrs.set("Tout", output_dtypes(*branches[0])).set("output_shapes", joint_shapes(branches));
  attrs.set("_lower_using_switch_merge", true);
  attrs.set("_read_only_resource_inputs", read_only_inputs(all, 1, {branches[0].get(), branches[1].get()}));
  const bool is_stateful = has_stateful_op(*branches[0]) || has_stateful_op(*branches[1]);
  const OpResult result = apply_op(is_stateful ? "If" : "StatelessIf", {condition, inputs}, std::move(attrs), name);
  direct_if(*current_graph(), result.node, branches);

  // Through these, a fetch of one result does not make the graph compute all.
  Tensors outputs;
  for (const Tensor& output : result.outputs) outputs.push_back(op("Identity", {output}));
  return outputs;
}

void direct_while(OpGraph& graph, NodeId id, const LoopBodies& loop) {
  OpNode& node = graph.mutable_node(id);
  set_body(graph, node, "cond", loop.condition);
  set_body(graph, node, "body", loop.body);
  std::vector<Shape> shapes = node.attrs.list<Shape>("output_shapes");
  shapes.resize(loop.body->outputs.size());
  node.attrs.set("T", output_dtypes(*loop.body)).set("_num_original_outputs", std::ssize(shapes));
  describe_outputs(node, *loop.body, shapes);
}

Tensors add_while(const Tensors& inputs, const LoopBodies& loop, std::vector<Shape> shapes, int64_t parallel_iterations,
                  std::string_view name) {
  Attrs attrs;
  attrs.set("output_shapes", std::move(shapes)).set("parallel_iterations", parallel_iterations);
  attrs.set("_lower_using_switch_merge", true);
  attrs.set("_read_only_resource_inputs", read_only_inputs(inputs, 0, {loop.condition.get(), loop.body.get()}));
  const bool is_stateful = has_stateful_op(*loop.condition) || has_stateful_op(*loop.body);
  const OpResult result = apply_op(is_stateful ? "While" : "StatelessWhile", {inputs}, std::move(attrs), name);
  direct_while(*current_graph(), result.node, loop);
  return result.outputs;
}

const std::shared_ptr<OpGraph>& body_of(const OpGraph& graph, NodeId node, std::string_view attr) {
  return graph.function(graph.node(node).attrs.get<FunctionName>(attr).name);
}

// Recurses once per level of nested calls, as their tracing did.
Endpoint origin_of_handle(const OpGraph& body, Endpoint handle) {
  for (;;) {
    const OpNode& node = body.node(handle.node);
    if (node.inputs.empty()) return handle;
    const ControlKind control = op_traits(node.type).control;
    if (control != ControlKind::kCall) {
      require(op_traits(node.type).forwards_inputs || control == ControlKind::kWhile,
              "a variable that is chosen by '{}' cannot be differentiated", node.name);
      handle = node.inputs[handle.port];
      continue;
    }
    const OpGraph& callee = *body_of(body, handle.node, "f");
    const std::vector<NodeId> inputs = callee.inputs();
    const auto input = std::ranges::find(inputs, origin_of_handle(callee, callee.outputs[handle.port]).node);
    require(input != inputs.end(), "a variable that is made by '{}' cannot be differentiated", node.name);
    handle = node.inputs[input - inputs.begin()];
  }
}

}  // namespace tracescope::inline engine
