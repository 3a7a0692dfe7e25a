#include "engine/tracing/call.h"

#include "engine/autodiff/gradient_rule.h"
#include "engine/autodiff/gradients.h"
#include "engine/autodiff/slices.h"
#include "engine/autodiff/tape.h"
#include "engine/building/apply_op.h"
#include "engine/building/body.h"
#include "engine/building/effects.h"
#include "engine/run/executor.h"
#include "engine/tracing/shape_inference.h"

namespace tracescope::inline engine {

/// Differentiating a body makes two more: a forward one that also returns the intermediate values, and a backward one
/// that takes them. A second derivative flows through those extra outputs, so it differentiates the forward body.
struct CallGradients {
  struct Backward {
    size_t output_count = 0;  ///< It takes gradients for the forward body's first so many outputs.
    std::shared_ptr<OpGraph> body;
    std::vector<int32_t> kept_ports;  ///< For each capture, the forward output that feeds it, or -1.
    std::vector<bool> has_gradient;   ///< For each input of the forward body.
    /// For each gradient, the number of its slices. Their values and indices follow the gradients in the outputs.
    std::vector<size_t> slice_counts;
  };

  /// Those that this body's outputs can feed, lowest order first.
  std::vector<Backward> backward;
  /// The next forward body, once there is one.
  std::shared_ptr<OpGraph> forward;
};

namespace {

using Backward = CallGradients::Backward;

class CallAccess : public ForwardAccess {
 public:
  CallAccess(OpGraph& forward, OpGraph& backward) : forward_(forward), backward_(backward) {
    backward.autodiff().forward_access = this;
  }
  ~CallAccess() override { backward_.autodiff().forward_access = nullptr; }

  Tensor reach(const Tensor& tensor) override {
    if (tensor.graph()->lineage() != forward_.lineage()) return {};
    return backward_.capture_unchecked(forward_.tensor(tensor.endpoint()));
  }

 private:
  OpGraph& forward_;
  OpGraph& backward_;
};

Backward build_backward(OpGraph& forward) {
  Backward backward{forward.outputs.size(), new_function_body("__backward_" + forward.label())};
  OpGraph& body = *backward.body;
  const GraphGuard building(backward.body);
  const TapePause unrecorded;
  const CallAccess access(forward, body);
  Tensors targets;
  GradientOptions options;
  for (const Endpoint output : forward.outputs) {
    if (!carries_gradient(forward.info(output).type.dtype)) continue;
    targets.push_back(forward.tensor(output));
    ValueInfo info = input_info(targets.back());
    info.type = gradient_type(targets.back());
    options.seeds.push_back(body.add_input_placeholder("Placeholder", std::move(info)));
    body.parameters.push_back(options.seeds.back().endpoint().node);
  }
  Tensors sources;
  for (const NodeId input : forward.inputs()) sources.push_back(forward.tensor({input, 0}));
  std::vector<Operand> results;
  const SliceLog log;
  std::vector<Operand> slice_results;
  for (const Tensor& gradient : gradients(targets, sources, options)) {
    backward.has_gradient.push_back(gradient.exists());
    if (!gradient.exists()) continue;
    results.emplace_back(gradient);
    const std::vector<Slices> slices = SliceLog::find(gradient);
    backward.slice_counts.push_back(slices.size());
    for (const auto& [values, indices] : slices) {
      slice_results.emplace_back(values);
      slice_results.emplace_back(indices);
    }
  }
  results.insert(results.end(), slice_results.begin(), slice_results.end());
  finish_body(body, std::move(results));

  std::map<std::pair<NodeId, int32_t>, int32_t> ports;
  for (int32_t port = 0; const Endpoint output : forward.outputs)
    ports.emplace(std::pair(output.node, output.port), port++);
  for (const Capture& capture : body.captures()) {
    if (capture.outer_graph.lock().get() != &forward) {
      backward.kept_ports.push_back(-1);
      continue;
    }
    const Endpoint kept = capture.outer_endpoint;
    const auto [entry, is_new] = ports.emplace(std::pair(kept.node, kept.port), forward.outputs.size());
    if (is_new) forward.outputs.push_back(kept);
    backward.kept_ports.push_back(entry->second);
  }
  return backward;
}

const std::shared_ptr<OpGraph>& forward_body(OpGraph& body) {
  if (!body.autodiff().call_gradients) body.autodiff().call_gradients = std::make_shared<CallGradients>();
  CallGradients& known = *body.autodiff().call_gradients;
  if (known.forward) return known.forward;
  auto forward = body.copy(unique_function_name("__forward_" + body.label()));
  auto all = std::make_shared<CallGradients>(CallGradients{known.backward});
  all->backward.push_back(build_backward(*forward));
  forward->autodiff().call_gradients = std::move(all);
  return known.forward = std::move(forward);
}

/// The cheapest backward body that takes all of `gradients`, or null.
const Backward* backward_for(const OpGraph& forward, const Tensors& gradients) {
  if (!forward.autodiff().call_gradients) return nullptr;
  size_t count = gradients.size();
  while (count > 0 && !gradients[count - 1].exists()) --count;
  const auto& all = forward.autodiff().call_gradients->backward;
  const auto found =
      std::ranges::find_if(all, [&](const Backward& backward) { return backward.output_count >= count; });
  return found != all.end() ? &*found : nullptr;
}

Tensors call_backward(const Backward& backward, const Tensors& outputs, const Tensors& gradients) {
  Tensors arguments;
  for (size_t port = 0; port < backward.output_count; ++port) {
    if (!carries_gradient(outputs[port].dtype())) continue;
    const bool is_given = port < gradients.size() && gradients[port].exists();
    arguments.push_back(is_given ? gradients[port] : zero_gradient(outputs[port]));
  }
  for (size_t index = 0; index < backward.kept_ports.size(); ++index) {
    const int32_t port = backward.kept_ports[index];
    arguments.push_back(port >= 0 ? outputs[port] : backward.body->captures()[index].outer());
  }
  const Tensors computed = call_body(backward.body, arguments);
  for (size_t index = 0, port = backward.slice_counts.size(); index < backward.slice_counts.size(); ++index) {
    std::vector<Slices> slices(backward.slice_counts[index]);
    for (Slices& each : slices) {
      each = {computed[port], computed[port + 1]};
      port += 2;
    }
    SliceLog::note(computed[index], std::move(slices));
  }
  Tensors results;
  for (size_t next = 0; const bool has_gradient : backward.has_gradient) {
    results.push_back(has_gradient ? computed[next++] : Tensor());
  }
  return results;
}

Tensors run_body(const OpGraph& body, const Tensors& inputs, OutsideOps* outside) {
  Arrays feeds;
  feeds.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    if (input.is_symbolic()) throw_out_of_scope(input, ErrorKind::kType);
    feeds.push_back(input.value());
  }
  Tensors outputs;
  for (Array& value : Executor(plan_of(body), std::move(feeds), eager_runtime(), outside).finish()) {
    outputs.emplace_back(std::move(value));
  }
  return outputs;
}

/// An eager call cannot be redirected afterwards, so it keeps at once what `orders` derivatives will need.
Tensors run_for_tapes(const std::shared_ptr<OpGraph>& body, const Tensors& inputs, int orders, OutsideOps* outside) {
  std::shared_ptr<OpGraph> forward = forward_body(*body);
  for (int order = 1; order < orders; ++order) {
    try {
      forward = forward_body(*forward);
    } catch (const EngineError& error) {
      // Nobody may ever ask for this order; if someone does, the rule below says that it is missing.
      if (error.kind() != ErrorKind::kLookup) throw;
      break;
    }
  }
  Tensors outputs = run_body(*forward, inputs, outside);
  const auto rule = [forward](const GradientContext& context) {
    const Backward* backward = backward_for(*forward, context.gradients);
    if (backward == nullptr) fail(ErrorKind::kUnsupported, "this order of derivative through {}", forward->label());
    return backward->body->outputs.empty() ? Tensors() : call_backward(*backward, context.outputs, context.gradients);
  };
  Tape::record(rule, inputs, outputs, 0);
  outputs.resize(body->outputs.size());
  return outputs;
}

/// Makes a call node run `body` instead, and gives it the outputs that this has more.
void direct_call(OpGraph& graph, NodeId call, const std::shared_ptr<OpGraph>& body) {
  graph.add_function(body);
  OpNode& node = graph.mutable_node(call);
  node.attrs.set("f", FunctionName{body->function_name()}).set("Tout", output_dtypes(*body));
  for (size_t port = node.outputs.size(); port < body->outputs.size(); ++port) {
    node.outputs.push_back(input_info(body->tensor(body->outputs[port])));
  }
}

Tensors add_call_op(const std::shared_ptr<OpGraph>& body, const Tensors& inputs) {
  // TensorFlow captures all eager inputs before the symbolic ones, which fixes the order of the placeholders.
  Tensors arguments = inputs;
  for (const bool symbolic : {false, true}) {
    for (Tensor& argument : arguments) {
      if (argument.is_symbolic() == symbolic) argument = current_graph()->capture(argument, {});
    }
  }
  Attrs attrs;
  attrs.set("f", FunctionName{body->function_name()}).set("Tout", output_dtypes(*body));
  attrs.set("_read_only_resource_inputs", read_only_inputs(inputs, 0, {body.get()}));
  const OpResult call =
      apply_op(has_stateful_op(*body) ? "StatefulPartitionedCall" : "PartitionedCall", {arguments}, std::move(attrs));
  current_graph()->add_function(body);
  ValueInfos given;
  for (const Tensor& argument : arguments) given.push_back(input_info(argument));
  current_graph()->mutable_node(call.node).outputs = infer_results(*body, given);
  return call.outputs;
}

}  // namespace

Tensors call_body(const std::shared_ptr<OpGraph>& body, const Tensors& inputs, OutsideOps* outside) {
  const EngineLock lock = lock_shared_state();
  if (!executing_eagerly()) return add_call_op(body, inputs);
  const int orders = Tape::any_active() ? Tape::orders_wanted(inputs) : 0;
  return orders > 0 ? run_for_tapes(body, inputs, orders, outside) : run_body(*body, inputs, outside);
}

Tensors call_gradient(const GradientContext& context) {
  const EngineLock lock = lock_shared_state();
  OpGraph& graph = *context.output().graph();
  const NodeId call = context.output().endpoint().node;
  std::shared_ptr<OpGraph> forward = graph.function(graph.node(call).attrs.get<FunctionName>("f").name);
  if (backward_for(*forward, context.gradients) == nullptr) forward = forward_body(*forward);
  const Backward& backward = *backward_for(*forward, context.gradients);
  if (backward.body->outputs.empty()) return {};
  direct_call(graph, call, forward);
  return call_backward(backward, graph.outputs_of(call), context.gradients);
}

}  // namespace tracescope::inline engine
