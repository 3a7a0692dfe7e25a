#include "engine/analysis/interface_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/analysis/example_features.h"
#include "engine/analysis/generated_scopes.h"
#include "engine/analysis/likely_outputs.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline engine {
namespace {

NamedTensor named_output(const FlatGraph& flat, Endpoint tensor) {
  return {flat.instances()[0].graph->input_name(tensor), flat.output_type(tensor.node, tensor.port), tensor.node};
}

/// A function that `tf.summary.trace_export` logged is a top-level graph that stores its results as ops.
std::vector<Endpoint> stored_results(const Graph& graph) {
  std::multimap<int64_t, Endpoint> by_index;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const bool is_result = graph.node(id).op == kResultOp || graph.node(id).op == "_DeviceRetval";
    if (!is_result || graph.inputs(id).empty()) continue;
    const Endpoint source = graph.inputs(id)[0];
    const AttrValue index = graph.attr(id, "index");
    if (source.node != kNoNode && !source.is_control())
      by_index.emplace(std::holds_alternative<int64_t>(index) ? std::get<int64_t>(index) : 0, source);
  }
  std::vector<Endpoint> results;
  for (const auto& [index, source] : by_index) results.push_back(source);
  return results;
}

void add_own_outputs(const ModelFacts& facts, GraphInterface& interface) {
  const FlatGraph& flat = facts.flat();
  const Graph& graph = *flat.instances()[0].graph;
  for (int index = 0; index < graph.result_count(); ++index)
    interface.outputs.push_back(named_output(flat, {graph.result(index), 0}));
  if (!graph.name().empty()) return;
  std::vector<Endpoint> outputs = stored_results(graph);
  interface.are_outputs_guessed = outputs.empty();
  if (outputs.empty()) outputs = guess_outputs(facts);
  for (const Endpoint output : outputs) interface.outputs.push_back(named_output(flat, output));
}

/// A signature may declare less of a shape than the graph shows.
std::vector<NamedTensor> signature_tensors(const FlatGraph& flat,
                                           const std::vector<ServingSignature::Tensor>& tensors) {
  std::vector<NamedTensor> named;
  for (const ServingSignature::Tensor& tensor : tensors) {
    const auto found = flat.instances()[0].graph->find_tensor(tensor.tensor_name);
    named.push_back({tensor.key, tensor.type, found ? found->node : kNoOp});
    Shape& shape = named.back().type.shape;
    if (found) shape = shape.merged_with(flat.output_type(found->node, found->port).shape).value_or(shape);
    if (found && tensor.type.dtype == DType::kInvalid)
      named.back().type.dtype = flat.output_type(found->node, found->port).dtype;
  }
  return named;
}

void add_variables(const ModelFacts& facts, GraphInterface& interface) {
  Amount trainable;
  for (const Weight& weight : facts.weights()) {
    if (weight.is_parameter() && weight.is_trainable != false)
      trainable += weight.is_trainable ? weight.element_count() : Amount{0, Gap::kSize};
    if (weight.kind != WeightKind::kConstant)
      interface.variables.push_back({weight.name, weight.type, weight.op, weight.kind});
    int64_t* total = &interface.parameter_count;
    if (weight.kind == WeightKind::kOptimizerState) total = &interface.optimizer_state_count;
    if (weight.kind == WeightKind::kOtherState) total = &interface.other_state_count;
    const int64_t count = weight.type.shape.element_count();
    if (count == kNone && weight.kind == WeightKind::kVariable) ++interface.variables_without_shape;
    if (__builtin_add_overflow(*total, std::max<int64_t>(count, 0), total))
      *total = std::numeric_limits<int64_t>::max();
  }
  interface.is_frozen = interface.variables.empty();
  if (trainable.is_known() && interface.parameter_count > 0) interface.trainable_count = trainable.value;
}

/// Nodes with one `shared_name` stand for one variable.
std::string shared_name_of(const Graph& graph, NodeId id) {
  const AttrValue shared = graph.attr(id, "shared_name");
  const auto* name = std::get_if<std::string>(&shared);
  return name != nullptr && !name->empty() ? *name : std::string(graph.node(id).name);
}

}  // namespace

GraphInterface find_interface(const ModelFacts& facts, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs) {
  const FlatGraph& flat = facts.flat();
  const Graph& graph = *flat.instances()[0].graph;
  GraphInterface interface;
  add_variables(facts, interface);
  for (OpId op = 0; op < graph.size(); ++op) {
    const Node& node = graph.node(op);
    const bool can_be_fed = flat.traits(op).is_placeholder || node.op == kArgumentOp;
    if (!can_be_fed || facts.weight_of(op) != kNoWeight) continue;
    if (facts.role(op) != Role::kBookkeeping || !may_be_path(flat.output_type(op, 0)))
      interface.inputs.push_back({std::string(node.name), flat.output_type(op, 0), op});
  }
  if (signature != nullptr) {
    interface.inputs = signature_tensors(flat, signature->inputs);
    interface.outputs = signature_tensors(flat, signature->outputs);
  } else if (traced_outputs != nullptr) {
    for (const std::string& name : *traced_outputs) {
      if (const auto output = graph.find_tensor(name)) interface.outputs.push_back(named_output(flat, *output));
    }
  } else {
    add_own_outputs(facts, interface);
  }
  std::vector<OpId> input_ops;
  for (const NamedTensor& input : interface.inputs) input_ops.push_back(input.op);
  interface.features = find_example_features(flat, input_ops);
  return interface;
}

std::vector<NamedTensor> find_unrestored_variables(const ModelFacts& facts, const ModelNotes& notes) {
  if (notes.loading_ops.empty() || facts.weights().empty()) return {};
  const FlatGraph& flat = facts.flat();
  // A signature's graph is only the part that it runs.
  const Module whole(flat.module().bytes());
  const Graph& graph = whole.main();
  std::vector<NodeId> starts;
  for (const std::string& name : notes.loading_ops) {
    const auto found = graph.find_tensor(name);
    if (!found) return {};
    starts.push_back(found->node);
  }
  std::set<std::string> restored;
  for (const NodeId id : topological_order(
           graph.size(), starts, [&](NodeId node) { return graph.inputs(node); },
           [](Endpoint input) { return input.node; })) {
    if (graph.traits(id).is_variable) restored.insert(shared_name_of(graph, id));
  }
  std::vector<NamedTensor> unrestored;
  for (const Weight& weight : facts.weights()) {
    const bool is_read = weight.user != kNoOp && !flat.traits(weight.user).is_update;
    if (is_read && flat.instance_index(weight.op) == 0 && flat.traits(weight.op).is_variable &&
        !restored.contains(shared_name_of(flat.graph(weight.op), weight.op)))
      unrestored.push_back({weight.name, weight.type, weight.op, weight.kind});
  }
  return unrestored;
}

}  // namespace tracescope::inline engine
