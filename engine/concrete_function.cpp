#include "engine/concrete_function.h"

#include "engine/apply_op.h"
#include "engine/context.h"
#include "engine/effects.h"
#include "engine/executor.h"
#include "engine/recording.h"

namespace tracescope {
namespace {

Tensors run_body(const OpGraph& body, const Tensors& inputs) {
  Arrays feeds;
  feeds.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    if (input.is_symbolic()) throw_out_of_scope(input, ErrorKind::kType);
    feeds.push_back(input.value());
  }
  Tensors outputs;
  for (Array& value : Executor(body.plan(), std::move(feeds), eager_runtime()).finish()) {
    outputs.emplace_back(std::move(value));
  }
  return outputs;
}

Tensors add_call_op(const std::shared_ptr<OpGraph>& body, const Tensors& inputs) {
  OpGraph& graph = *current_graph();
  graph.add_function(body);
  Tensors arguments;
  std::vector<int64_t> read_only;
  const std::vector<bool> is_written = written_inputs(*body);
  for (size_t index = 0; index < inputs.size(); ++index) {
    arguments.push_back(convert(inputs[index]));
    if (inputs[index].dtype() == DType::kResource && !is_written[index])
      read_only.push_back(static_cast<int64_t>(index));
  }
  std::vector<DType> dtypes;
  for (const Endpoint output : body->outputs) dtypes.push_back(body->info(output).type.dtype);

  Attrs attrs;
  attrs.set("f", FunctionName{body->function_name()}).set("Tout", dtypes).set("_read_only_resource_inputs", read_only);
  const OpResult call =
      apply_op(has_stateful_op(*body) ? "StatefulPartitionedCall" : "PartitionedCall", {arguments}, std::move(attrs));
  for (size_t port = 0; port < dtypes.size(); ++port) {
    graph.mutable_node(call.node).outputs[port] = input_info(body->tensor(body->outputs[port]));
  }
  return call.outputs;
}

}  // namespace

Tensors call_body(const std::shared_ptr<OpGraph>& body, const Tensors& inputs) {
  return executing_eagerly() ? run_body(*body, inputs) : add_call_op(body, inputs);
}

Tensors ConcreteFunction::call(Tensors arguments, bool traced) const {
  if (arguments.size() != graph->parameters.size()) {
    fail(ErrorKind::kType, "{} takes {} tensors, not {}", graph->label(), graph->parameters.size(), arguments.size());
  }
  for (size_t index = 0; index < arguments.size(); ++index) {
    const DType wanted = graph->info({graph->parameters[index], 0}).type.dtype;
    if (arguments[index].dtype() == wanted) continue;
    fail(executing_eagerly() ? ErrorKind::kInvalidArgument : ErrorKind::kValue,
         "Input '{}' of {} was expected to be a {} tensor but is a {} tensor",
         graph->node(graph->parameters[index]).name, graph->label(), dtype_name(wanted),
         dtype_name(arguments[index].dtype()));
  }
  for (const Capture& capture : graph->captures()) arguments.push_back(capture.outer());
  if (Recording* recording = Recording::active()) recording->call(*this, traced, arguments);
  return call_body(graph, arguments);
}

}  // namespace tracescope
