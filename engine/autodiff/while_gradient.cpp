// The gradient of a While is another While, which runs as many times. The forward loop pushes each value that the
// backward one needs onto a list, and the backward loop pops them in reverse.

#include "engine/autodiff/gradient_rule.h"
#include "engine/autodiff/gradients.h"
#include "engine/autodiff/tape.h"
#include "engine/building/body.h"
#include "engine/building/control_ops.h"
#include "engine/ops.h"
#include "formats/graph/ops/op_table.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// The backward loop carries a counter, the limit, and the forward loop's count before the gradients.
constexpr size_t kOwnVariables = 3;

Tensor add_parameter(OpGraph& body, std::string_view name, const Tensor& like) {
  Tensor placeholder = body.add_input_placeholder(name, input_info(like));
  body.parameters.push_back(placeholder.endpoint().node);
  return placeholder;
}

Tensors add_parameters(OpGraph& body, const Tensors& like) {
  Tensors placeholders;
  for (const Tensor& tensor : like) placeholders.push_back(add_parameter(body, "Placeholder", tensor));
  return placeholders;
}

class LoopGradient : public ForwardAccess {
 public:
  LoopGradient(OpGraph& graph, NodeId node)
      : graph_(graph), node_(node), forward_{copy_of("cond"), copy_of("body")}, body_(*forward_.body) {
    backward_ = new_control_flow_body(body_.label() + "_grad");
    backward_->building().orders_effects = true;
    backward_->autodiff().forward_access = this;
  }
  ~LoopGradient() override { backward_->autodiff().forward_access = nullptr; }

  /// `ports` are the loop variables to differentiate. `inputs` starts as the backward loop's own variables and the
  /// gradients of those ports, and gains whatever else its body turns out to need.
  std::shared_ptr<OpGraph> build_body(const std::vector<size_t>& ports, Tensors& inputs) {
    const GraphGuard building(backward_);
    const Tensors values = add_parameters(*backward_, inputs);
    Tensors targets;
    Tensors sources;
    for (const size_t port : ports) {
      targets.push_back(body_.tensor(body_.outputs[port]));
      sources.push_back(body_.tensor({body_.parameters[port], 0}));
    }
    const Tensors computed =
        gradients(targets, sources, {Tensors(values.begin() + kOwnVariables, values.end()), {}, true});
    std::vector<Operand> results = {values[0] + 1, values[1], values[2]};
    results.insert(results.end(), computed.begin(), computed.end());
    finish_body(*backward_, std::move(results));

    if (body_.outputs.size() > graph_.node(node_).outputs.size()) direct_while(graph_, node_, forward_);
    for (const Capture& capture : backward_->captures()) {
      const auto popped = popped_lists_.find(capture.placeholder);
      backward_->outputs.push_back(popped != popped_lists_.end() ? popped->second : Endpoint{capture.placeholder, 0});
      inputs.push_back(capture.outer());
      if (inputs.back().graph() != forward_.body) continue;
      const auto port = std::ranges::find(body_.outputs, capture.outer_endpoint) - body_.outputs.begin();
      inputs.back() = graph_.tensor({node_, static_cast<int32_t>(port)});
    }
    backward_->fix_inputs(backward_->inputs());
    return backward_;
  }

  Tensor reach(const Tensor& tensor) override {
    if (tensor.graph()->lineage() != body_.lineage()) return {};
    Endpoint endpoint = tensor.endpoint();
    while (op_traits(body_.node(endpoint.node).type).is_identity) endpoint = body_.node(endpoint.node).inputs[0];
    Tensor& known = reached_[{endpoint.node, endpoint.port}];
    if (!known.exists()) known = bring(endpoint);
    return known;
  }

  /// Keeping a shape from every iteration costs less than keeping the tensor.
  std::shared_ptr<OpGraph> better_home(std::string_view type, const Tensors& inputs) override {
    const bool is_query = op_traits(type).is_size_query;
    return is_query && inputs[0].graph() == forward_.body && !list_of(inputs[0].endpoint()) ? forward_.body : nullptr;
  }

 private:
  std::shared_ptr<OpGraph> copy_of(std::string_view attr) const {
    const OpGraph& original = *body_of(graph_, node_, attr);
    return original.copy(unique_function_name(original.label(), "_rewritten"));
  }

  Tensor bring(Endpoint endpoint) {
    const Tensor tensor = body_.tensor(endpoint);
    const auto position = [&](NodeId id) { return std::ranges::find(body_.parameters, id) - body_.parameters.begin(); };
    const auto index = position(endpoint.node);
    const bool never_changes = index < std::ssize(body_.parameters) && body_.outputs[index] == endpoint;
    if (never_changes) return backward_->capture_unchecked(tensor);

    const GraphGuard building(backward_);
    if (op_traits(body_.node(endpoint.node).type).is_constant) return constant(*tensor.constant());
    if (tensor.dtype() == DType::kResource) {
      return backward_->capture_unchecked(graph_.inputs_of(node_).at(position(origin_of_handle(body_, endpoint).node)));
    }
    const std::optional<Endpoint> existing = list_of(endpoint);
    const Tensor list = backward_->capture_unchecked(existing ? body_.tensor(*existing) : accumulate(tensor));
    const Tensors popped =
        apply_op("TensorListPopBack", {list, -1}, Attrs().set("element_dtype", tensor.dtype())).outputs;
    popped_lists_[list.endpoint().node] = popped[0].endpoint();
    backward_->mutable_node(popped[1].endpoint().node).outputs[1].held = body_.info(endpoint).held;
    return popped[1];
  }

  /// The output of the forward body that already collects this tensor.
  std::optional<Endpoint> list_of(Endpoint endpoint) const {
    for (size_t port = 0; port < body_.outputs.size(); ++port) {
      const OpNode& node = body_.node(body_.outputs[port].node);
      if (op_traits(node.type).container == ContainerUse::kPush &&
          node.inputs == std::vector{Endpoint{body_.parameters[port], 0}, endpoint}) {
        return body_.outputs[port];
      }
    }
    return std::nullopt;
  }

  Tensor accumulate(const Tensor& tensor) {
    std::string name = tensor.name() + "/accumulator";
    std::ranges::replace(name, ':', '_');
    Tensor empty;
    {
      const GraphGuard outside(graph_.shared_from_this());
      // The forward loop takes this list, so it must not wait for anything of the backward pass.
      const ControlDependencies none(std::nullopt);
      empty = op("EmptyTensorList", {element_shape(tensor.shape()), graph_.tensor(graph_.node(node_).inputs[1])},
                 Attrs().set("element_dtype", tensor.dtype()), name);
    }
    graph_.mutable_node(node_).inputs.push_back(empty.endpoint());
    add_parameter(*forward_.condition, graph_.node(empty.endpoint().node).name, empty);

    const GraphGuard inside(forward_.body);
    const NameScope scope({}, "TensorListPushBack");
    const Tensor list = add_parameter(body_, graph_.node(empty.endpoint().node).name, empty);
    Tensor pushed = op("TensorListPushBack", {list, tensor}, {}, scope.name());
    body_.outputs.push_back(pushed.endpoint());
    return pushed;
  }

  OpGraph& graph_;
  NodeId node_;
  LoopBodies forward_;
  OpGraph& body_;
  std::shared_ptr<OpGraph> backward_;
  std::map<std::pair<NodeId, int32_t>, Tensor> reached_;
  /// By the placeholder of a list in the backward body: what is left of it after one iteration.
  std::unordered_map<NodeId, Endpoint> popped_lists_;
};

/// The gradient with which a loop variable enters the backward loop, or none if it takes no part.
Tensor entering_gradient(const GradientContext& context, const OpGraph& body, size_t port) {
  const Tensor& output = context.outputs[port];
  const OpNode& producer = body.node(body.outputs[port].node);
  const bool is_list_of_integers = op_traits(producer.type).container == ContainerUse::kPop &&
                                   !carries_gradient(producer.attrs.get<DType>("element_dtype"));
  if (!carries_gradient(output.dtype()) || is_list_of_integers) return {};
  if (context.gradients[port].exists() || is_floating(wide_type(output.dtype()))) return context.gradients[port];
  return output.dtype() == DType::kResource ? zeros_of_variable(output) : zeros_like(output);
}

}  // namespace

Tensors while_gradient(const GradientContext& context) {
  OpGraph& graph = *context.output().graph();
  const NodeId node = context.output().endpoint().node;
  const auto forward_body = body_of(graph, node, "body");
  std::vector<size_t> ports;
  Tensors inputs(kOwnVariables);
  for (size_t port = 0; port < context.gradients.size(); ++port) {
    const Tensor gradient = entering_gradient(context, *forward_body, port);
    const bool is_captured = forward_body->outputs[port] == Endpoint{forward_body->parameters[port], 0};
    if (!gradient.exists() || (is_captured && !context.wants(port))) continue;
    ports.push_back(port);
    inputs.push_back(gradient);
  }
  if (ports.empty()) return {};
  inputs[0] = constant(0, DType::kInt32, {}, "grad_counter");
  inputs[1] = context.inputs[1];
  inputs[2] = context.output();

  LoopBodies backward;
  {
    const TapePause unrecorded;
    backward.body = LoopGradient(graph, node).build_body(ports, inputs);
    backward.condition = new_control_flow_body(body_of(graph, node, "cond")->label() + "_grad");
    backward.condition->building().orders_effects = true;
    const GraphGuard building(backward.condition);
    const Tensors values = add_parameters(*backward.condition, inputs);
    finish_body(*backward.condition, {values[0] < values[2]});
  }
  Tensors outputs = add_while(inputs, backward, output_shapes(*backward.body),
                              context.attrs.get<int64_t>("parallel_iterations"), graph.node(node).name + "_grad");
  for (Tensor& output : outputs) output = op("Identity", {output});
  Tensors results(context.gradients.size());
  for (size_t index = 0; index < ports.size(); ++index) results[ports[index]] = outputs[kOwnVariables + index];
  return results;
}

}  // namespace tracescope::inline engine
