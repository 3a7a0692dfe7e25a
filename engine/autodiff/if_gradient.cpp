// The gradient of an If is another If on the same condition. What its branches need from inside the forward branches
// travels between the two as optionals, which are empty for the branch that was not taken.

#include "engine/autodiff/gradient_rule.h"
#include "engine/autodiff/gradients.h"
#include "engine/autodiff/slices.h"
#include "engine/autodiff/tape.h"
#include "engine/building/body.h"
#include "engine/building/control_ops.h"
#include "engine/ops.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

class BranchGradient : public ForwardAccess {
 public:
  explicit BranchGradient(const OpGraph& branch)
      : forward(branch.copy(unique_function_name(branch.label(), "_rewritten"))),
        backward(new_control_flow_body(branch.label() + "_grad")) {
    backward->building().orders_effects = true;
    backward->autodiff().forward_access = this;
  }
  ~BranchGradient() override { backward->autodiff().forward_access = nullptr; }

  /// `incoming` has the gradients of the If's outputs.
  void build(const Tensors& incoming) {
    const GraphGuard building(backward);
    Tensors targets;
    GradientOptions options;
    for (size_t port = 0; port < incoming.size(); ++port) {
      if (!incoming[port].exists() || !carries_gradient(forward->info(forward->outputs[port]).type.dtype)) continue;
      targets.push_back(forward->tensor(forward->outputs[port]));
      options.seeds.push_back(incoming[port]);
    }
    Tensors sources;
    for (const NodeId parameter : forward->parameters) sources.push_back(forward->tensor({parameter, 0}));
    const SliceLog log;
    results = gradients(targets, sources, options);
    std::vector<Operand> present;
    for (const Tensor& result : results) {
      if (result.exists()) present.emplace_back(result);
      slices.push_back(SliceLog::find(result));
    }
    finish_body(*backward, present);
    for (size_t next = 0; Tensor & result : results) {
      if (result.exists()) result = backward->tensor(backward->outputs[next++]);
    }
  }

  /// Gives zeros for each input that only the other branch has a gradient for.
  void match(const BranchGradient& other) {
    const GraphGuard building(backward);
    backward->outputs.clear();
    for (size_t index = 0; index < results.size(); ++index) {
      if (!results[index].exists() && other.results[index].exists()) {
        results[index] = zero_gradient(forward->tensor({forward->parameters[index], 0}));
      }
      if (results[index].exists()) backward->outputs.push_back(results[index].endpoint());
    }
  }

  /// Also returns the values and indices of one input's gradient. A dense gradient has one slice for each row.
  void return_slices(size_t input) {
    const GraphGuard building(backward);
    std::vector<Slices> parts = slices[input];
    if (parts.empty()) parts.push_back({results[input], range(0, element(shape_of(results[input]), 0))});
    std::vector<Operand> values;
    std::vector<Operand> indices;
    for (const Slices& part : parts) {
      values.emplace_back(part.values);
      indices.emplace_back(cast(part.indices, DType::kInt64));
    }
    backward->outputs.push_back(concat(values, 0).endpoint());
    backward->outputs.push_back(concat(indices, 0).endpoint());
  }

  void return_optionals(size_t count) {
    const GraphGuard building(forward);
    while (new_optionals.size() < count) new_optionals.push_back(op("OptionalNone", {}).endpoint());
    forward->outputs.insert(forward->outputs.end(), new_optionals.begin(), new_optionals.end());
  }

  /// What the backward If must feed to this branch, given the forward If's inputs and outputs.
  Tensors fed(const Tensors& inputs, const Tensors& outputs) const {
    Tensors tensors = captured_tensors(*backward);
    for (Tensor& tensor : tensors) {
      if (tensor.graph() != forward) continue;
      const auto port = std::ranges::find(forward->outputs, tensor.endpoint()) - forward->outputs.begin();
      const auto index = std::ranges::find(forward->parameters, tensor.endpoint().node) - forward->parameters.begin();
      tensor = port < std::ssize(outputs) ? outputs[port] : inputs[1 + index];
    }
    return tensors;
  }

  Tensor reach(const Tensor& tensor) override {
    if (tensor.graph()->lineage() != forward->lineage()) return {};
    Tensor& known = reached_[tensor.id()];
    if (!known.exists()) known = bring(tensor.endpoint());
    return known;
  }

  std::shared_ptr<OpGraph> forward;
  std::shared_ptr<OpGraph> backward;
  Tensors results;                          ///< One per input of the branch, absent if it has no gradient.
  std::vector<std::vector<Slices>> slices;  ///< One list per result.
  std::vector<Endpoint> new_optionals;

 private:
  Tensor bring(Endpoint endpoint) {
    if (forward->info(endpoint).type.dtype == DType::kResource) endpoint = origin_of_handle(*forward, endpoint);
    const Tensor tensor = forward->tensor(endpoint);
    if (std::ranges::count(forward->parameters, endpoint.node) > 0 ||
        std::ranges::count(forward->outputs, endpoint) > 0) {
      return backward->capture_unchecked(tensor);
    }
    const GraphGuard building(backward);
    if (op_traits(forward->node(endpoint.node).type).is_constant) return constant(*tensor.constant());
    const Tensor optional = backward->capture_unchecked(optional_of(tensor));
    Tensor value =
        op("OptionalGetValue", {optional},
           Attrs().set("output_types", std::vector{tensor.dtype()}).set("output_shapes", std::vector{tensor.shape()}));
    backward->mutable_node(value.endpoint().node).outputs[0].held = forward->info(endpoint).held;
    return value;
  }

  Tensor optional_of(const Tensor& tensor) {
    for (const Endpoint output : forward->outputs) {
      const OpNode& node = forward->node(output.node);
      if (op_traits(node.type).container == ContainerUse::kWrap && node.inputs[0] == tensor.endpoint())
        return forward->tensor(output);
    }
    const GraphGuard building(forward);
    Tensor optional = op("OptionalFromValue", {Tensors{tensor}});
    new_optionals.push_back(optional.endpoint());
    return optional;
  }

  std::unordered_map<uint64_t, Tensor> reached_;
};

}  // namespace

Tensors if_gradient(const GradientContext& context) {
  OpGraph& graph = *context.output().graph();
  const NodeId node = context.output().endpoint().node;
  BranchGradient taken(*body_of(graph, node, "then_branch"));
  BranchGradient other(*body_of(graph, node, "else_branch"));
  std::vector<size_t> sliced_inputs;
  {
    const TapePause unrecorded;
    taken.build(context.gradients);
    other.build(context.gradients);
    taken.match(other);
    other.match(taken);
    for (size_t input = 0; input < taken.results.size(); ++input) {
      if (taken.slices[input].empty() && other.slices[input].empty()) continue;
      taken.return_slices(input);
      other.return_slices(input);
      sliced_inputs.push_back(input);
    }
    if (const size_t count = std::max(taken.new_optionals.size(), other.new_optionals.size()); count > 0) {
      taken.return_optionals(count);
      other.return_optionals(count);
      direct_if(graph, node, {taken.forward, other.forward});
    }
  }
  const Tensors inputs = graph.inputs_of(node);
  const Tensors outputs = graph.outputs_of(node);
  const Tensors computed =
      add_if(inputs[0], {taken.backward, other.backward}, {taken.fed(inputs, outputs), other.fed(inputs, outputs)}, {});
  Tensors results = {Tensor()};
  for (size_t next = 0; const Tensor& result : taken.results)
    results.push_back(result.exists() ? computed[next++] : Tensor());
  for (size_t port = computed.size() - 2 * sliced_inputs.size(); const size_t input : sliced_inputs) {
    SliceLog::note(results[1 + input], {{computed[port], computed[port + 1]}});
    port += 2;
  }
  return results;
}

}  // namespace tracescope::inline engine
