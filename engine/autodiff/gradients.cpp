#include "engine/autodiff/gradients.h"

#include <deque>

#include "engine/autodiff/gradient_rule.h"
#include "engine/autodiff/slices.h"
#include "engine/autodiff/tape.h"
#include "engine/ops.h"

namespace tracescope::inline engine {
namespace {

/// Zeros for an output that no target depends on.
Tensor unused_output_gradient(const Tensor& output) {
  if (output.dtype() == DType::kResource) return zeros_of_variable(output);
  // In a loop's body, using the output itself would make the loop keep its value from every iteration.
  const bool is_in_loop = output.graph()->label().ends_with("body") && output.dtype() != DType::kVariant;
  if (!is_in_loop) return op("ZerosLike", {output}, {}, "zeros_like");
  if (output.shape().is_fully_defined()) return constant(0, output.dtype(), output.shape().dims());
  return zeros(op("Shape", {output}), output.dtype());
}

/// Walks a graph from the targets to the sources, breadth first as TensorFlow does.
class GraphWalk {
 public:
  GraphWalk(OpGraph& graph, const Tensors& targets, const Tensors& sources)
      : graph_(graph), is_between_(graph.size()), is_stop_(graph.size()), waiting_uses_(graph.size()) {
    const std::vector<bool> is_reached = reached_from(sources);
    std::vector<NodeId> pending;
    const auto include = [&](NodeId id) {
      if (!is_reached[id] || is_between_[id]) return;
      is_between_[id] = true;
      pending.push_back(id);
    };
    for (const Tensor& target : targets) include(target.endpoint().node);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      for (const Endpoint input : graph.node(id).inputs) {
        include(input.node);
        if (is_between_[input.node]) ++waiting_uses_[input.node];
      }
    }
    for (const Tensor& source : sources) {
      const auto& inputs = graph.node(source.endpoint().node).inputs;
      if (std::ranges::none_of(inputs, [&](Endpoint input) { return is_between_[input.node]; })) stop_at(source);
    }
  }

  void stop_at(const Tensor& tensor) { is_stop_[tensor.endpoint().node] = true; }
  void add(const Tensor& tensor, const Tensor& gradient) { partial_sums_[tensor.id()].push_back(gradient); }

  void run(const Tensors& targets) {
    std::deque<NodeId> ready;
    for (const Tensor& target : targets) {
      const NodeId id = target.endpoint().node;
      if (is_between_[id] && waiting_uses_[id] == 0 && std::ranges::count(ready, id) == 0) ready.push_back(id);
    }
    for (; !ready.empty(); ready.pop_front()) {
      // Taken first, since differentiating a loop gives it more inputs.
      const Tensors inputs = graph_.inputs_of(ready.front());
      differentiate(ready.front(), inputs);
      for (const Tensor& input : inputs) {
        const NodeId id = input.endpoint().node;
        if (is_between_[id] && --waiting_uses_[id] == 0) ready.push_back(id);
      }
    }
  }

  Tensor total(const Tensor& tensor) {
    const auto found = partial_sums_.find(tensor.id());
    if (found == partial_sums_.end()) return {};
    if (found->second.size() > 1) found->second = {SliceLog::sum(found->second)};
    return found->second[0];
  }

 private:
  std::vector<bool> reached_from(const Tensors& sources) const {
    std::vector<std::vector<NodeId>> consumers(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const Endpoint input : graph_.node(id).inputs) {
        if (carries_gradient(graph_.info(input).type.dtype)) consumers[input.node].push_back(id);
      }
    }
    std::vector<bool> is_reached(graph_.size());
    std::vector<NodeId> pending;
    for (const Tensor& source : sources) pending.push_back(source.endpoint().node);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (is_reached[id]) continue;
      is_reached[id] = true;
      pending.insert(pending.end(), consumers[id].begin(), consumers[id].end());
    }
    return is_reached;
  }

  void differentiate(NodeId id, const Tensors& inputs) {
    const OpNode& node = graph_.node(id);
    const Tensors outputs = graph_.outputs_of(id);
    Tensors gradients;
    for (const Tensor& output : outputs) gradients.push_back(total(output));
    if (is_stop_[id] || std::ranges::none_of(gradients, &Tensor::exists)) return;
    if (node.def == nullptr) fail(ErrorKind::kUnsupported, "the gradient of the op {}", node.type);
    if (!node.custom_gradient && node.def->gradient == nullptr)
      return require_end_of_gradient(*node.def, graph_.inputs_of(id));

    const BackwardOps linked(outputs[0]);
    for (size_t port = 0; port < outputs.size(); ++port) {
      if (!gradients[port].exists() && carries_gradient(outputs[port].dtype())) {
        gradients[port] = unused_output_gradient(outputs[port]);
      }
    }
    const NameScope scope(node.name + "_grad");
    const Attrs attrs = node.attrs;
    const GradientContext context{attrs, inputs, outputs, gradients};
    const Tensors results = node.custom_gradient ? (*node.custom_gradient)(context) : node.def->gradient(context);
    for (size_t index = 0; index < std::min(results.size(), inputs.size()); ++index) {
      if (!results[index].exists()) continue;
      if (inputs[index].dtype() != DType::kResource) results[index].refine_shape(inputs[index].shape());
      add(inputs[index], results[index]);
    }
  }

  OpGraph& graph_;
  std::vector<bool> is_between_;
  std::vector<bool> is_stop_;
  std::vector<int32_t> waiting_uses_;
  std::unordered_map<uint64_t, Tensors> partial_sums_;
};

/// The tensors as `graph` sees them. One that it never uses is absent.
Tensors seen_from(OpGraph& graph, const Tensors& tensors) {
  Tensors inner;
  for (const Tensor& tensor : tensors)
    inner.push_back(tensor.graph().get() == &graph ? tensor : graph.find_capture(tensor));
  return inner;
}

Tensors present(Tensors tensors) {
  std::erase_if(tensors, [](const Tensor& tensor) { return !tensor.exists(); });
  return tensors;
}

}  // namespace

Tensors gradients(const Tensors& targets, const Tensors& sources, const GradientOptions& options) {
  if (executing_eagerly()) {
    fail(ErrorKind::kRuntime, "tf.gradients is not supported when eager execution is enabled. Use tf.GradientTape");
  }
  OpGraph& graph = targets.empty() || !targets[0].is_symbolic() ? *current_graph() : *targets[0].graph();
  Tensors own_targets;
  for (const Tensor& target : targets) own_targets.push_back(graph.capture(target, {}));
  const Tensors own_sources = seen_from(graph, sources);
  GraphWalk walk(graph, own_targets, present(own_sources));
  for (const Tensor& constant : present(seen_from(graph, options.constants))) walk.stop_at(constant);
  {
    const NameScope scope(options.name, "gradients");
    for (size_t index = 0; index < own_targets.size(); ++index) {
      const Tensor& target = own_targets[index];
      const std::string name = "grad_ys_" + std::to_string(index);
      const bool has_seed = index < options.seeds.size() && options.seeds[index].exists();
      walk.add(target, has_seed ? op("Identity", {options.seeds[index]}, {}, name)
                                : ones(shape_of(target), target.dtype(), name));
    }
    walk.run(own_targets);
  }
  Tensors results;
  for (size_t index = 0; index < sources.size(); ++index) {
    results.push_back(own_sources[index].exists() ? walk.total(own_sources[index]) : Tensor());
    if (!results.back().exists() && options.zeros_if_unconnected) results.back() = zero_gradient(sources[index]);
  }
  return results;
}

Tensors with_custom_gradient(const Tensors& results, const Tensors& arguments,
                             std::function<Tensors(const Tensors&)> rule) {
  // One IdentityN carries results and arguments, so that a single node joins them.
  Tensors carried = results;
  carried.insert(carried.end(), arguments.begin(), arguments.end());
  const size_t count = results.size();
  GradientRule redirect = [count, rule = std::move(rule)](const GradientContext& context) {
    Tensors outgoing = rule({context.gradients.begin(), context.gradients.begin() + count});
    outgoing.insert(outgoing.begin(), count, Tensor());
    return outgoing;
  };
  OpResult joined = [&] {
    const TapePause unrecorded;
    // TensorFlow's graphs have these too, unused.
    for (const Tensor& result : results) op("Identity", {result});
    return apply_op("IdentityN", {carried});
  }();
  if (!executing_eagerly()) {
    current_graph()->mutable_node(joined.node).custom_gradient = std::make_shared<GradientRule>(redirect);
    carried = current_graph()->inputs_of(joined.node);
  }
  Tape::record(std::move(redirect), carried, joined.outputs, carried.size());
  joined.outputs.resize(count);
  return joined.outputs;
}

}  // namespace tracescope::inline engine
