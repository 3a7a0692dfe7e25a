#include "engine/tracing/graph_import.h"

#include <limits>
#include <unordered_set>

#include "engine/building/body.h"
#include "engine/core/context.h"
#include "engine/run/executor.h"
#include "engine/tracing/type_flow.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/topological_order.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

/// The variants that TensorFlow's compilers make of If and While mean the same as those.
const OpDef* definition_of(std::string_view type) {
  if (const OpDef* own = find_op(type)) return own;
  const ControlKind control = op_traits(type).control;
  if (control == ControlKind::kIf) return find_op("If");
  return control == ControlKind::kWhile ? find_op("While") : nullptr;
}

/// Takes the kernel from each op that a file may not run.
void withhold_kernels(OpGraph& graph) {
  std::unordered_map<const OpSignature*, bool> is_allowed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    OpNode& node = graph.mutable_node(id);
    const auto [known, is_new] = is_allowed.try_emplace(node.signature);
    if (is_new) known->second = may_run_from_file(node.type);
    if (!known->second) node.def = nullptr;
  }
}

void load_nodes(const Module& module, const Graph& source, OpGraph& graph) {
  for (NodeId id = 0; id < source.size(); ++id) graph.append(load_node(module, source, id));
  for (NodeId id = 0; id < source.argument_count(); ++id) graph.parameters.push_back(id);
  graph.control_outputs.assign(source.control_results().begin(), source.control_results().end());
  for (int index = 0; index < source.result_count(); ++index) {
    const auto inputs = source.inputs(source.result(index));
    graph.outputs.push_back(inputs.empty() ? Endpoint{} : inputs[0]);
    graph.control_outputs.push_back(source.result(index));
  }
}

std::vector<std::string> callees_of(const OpGraph& graph) {
  std::vector<std::string> names;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const auto& attr : graph.node(id).attrs.entries()) {
      if (const auto* function = std::get_if<FunctionName>(&attr.value)) names.push_back(function->name);
      if (!std::holds_alternative<std::vector<FunctionName>>(attr.value)) continue;
      for (const FunctionName& each : std::get<std::vector<FunctionName>>(attr.value)) names.push_back(each.name);
    }
    if (graph.node(id).signature == nullptr) names.push_back(graph.node(id).type);
  }
  return names;
}

/// Gives the functions that a graph calls names that no other in the process has.
class FunctionRenamer {
 public:
  void rename_callees(OpGraph& graph) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      Attrs& attrs = graph.mutable_node(id).attrs;
      for (const auto& [attr, value] : attrs.entries()) {
        const auto* function = std::get_if<FunctionName>(&value);
        if (function != nullptr) attrs.set(attr, FunctionName{name_for(function->name)});
        std::vector<FunctionName> branches = attrs.list<FunctionName>(attr);
        for (FunctionName& branch : branches) branch.name = name_for(branch.name);
        if (!branches.empty()) attrs.set(attr, std::move(branches));
      }
      if (const auto called = names_.find(graph.node(id).type); called != names_.end())
        graph.mutable_node(id).type = called->second;
    }
  }
  const std::string& name_for(const std::string& stored) {
    std::string& name = names_[stored];
    if (name.empty()) name = unique_function_name(stored);
    return name;
  }

 private:
  std::unordered_map<std::string, std::string> names_;
};

/// With a renamer, the graph is for a program to import. Without, it is to be run as the file has it.
std::shared_ptr<OpGraph> load_with_functions(const Module& module, const Graph& root, FunctionRenamer* renamer) {
  struct Visit {
    std::shared_ptr<OpGraph> graph;
    std::vector<std::string> callees;
  };
  auto main = std::make_shared<OpGraph>();
  load_nodes(module, root, *main);

  std::unordered_map<std::string, std::shared_ptr<OpGraph>> loaded;
  // A caller owns its callees, so a call back into the path would make a cycle of owners.
  std::unordered_set<const OpGraph*> on_path;
  std::vector<Visit> path = {{main, callees_of(*main)}};
  while (!path.empty()) {
    if (path.back().callees.empty()) {
      on_path.erase(path.back().graph.get());
      path.pop_back();
      continue;
    }
    const std::string name = std::move(path.back().callees.back());
    path.back().callees.pop_back();
    const Graph* source = module.find_function(name);
    if (source == nullptr) continue;
    if (path.size() > kMaxCallDepth) {
      path.back().graph->withhold_function(name, fmt::format("lies more than {} calls deep", kMaxCallDepth));
      continue;
    }
    auto& callee = loaded[name];
    const bool is_new = callee == nullptr;
    if (is_new) callee = std::make_shared<OpGraph>(name, renamer != nullptr ? renamer->name_for(name) : name);
    if (on_path.contains(callee.get())) {
      path.back().graph->withhold_function(name, "calls itself, and such a function cannot be run");
      continue;
    }
    path.back().graph->add_function(callee);
    if (!is_new) continue;
    load_nodes(module, *source, *callee);
    on_path.insert(callee.get());
    path.push_back({callee, callees_of(*callee)});
  }
  if (renamer == nullptr) {
    withhold_kernels(*main);
    for (const auto& [name, callee] : loaded) withhold_kernels(*callee);
    return main;
  }
  renamer->rename_callees(*main);
  for (const auto& [name, callee] : loaded) renamer->rename_callees(*callee);
  return main;
}

/// The imported nodes, from `first` on. What the shape rules know is added to what the file stored, but those on or
/// behind a cycle keep just that.
class ImportScope : public FlowScope {
 public:
  ImportScope(OpGraph& graph, NodeId first) : graph_(graph), first_(first), is_reached_(graph.size() - first) {}

  std::vector<NodeId> begin(const ValueInfos& /*arguments*/) override {
    const NodeId count = graph_.size() - first_;
    std::vector<NodeId> order = topological_order(
        count, [&](NodeId index) { return std::span(graph_.node(first_ + index).inputs); },
        [&](Endpoint input) { return input.node - first_; });
    for (NodeId& id : order) id += first_;
    return order;
  }

  const OpNode* visit(NodeId id) override {
    OpNode& node = graph_.mutable_node(id);
    const auto is_ready = [&](Endpoint input) { return input.node < first_ || is_reached_[input.node - first_]; };
    if (!std::ranges::all_of(node.inputs, is_ready)) return nullptr;
    is_reached_[id - first_] = true;
    if (node.def == nullptr) return nullptr;
    try {
      if (const auto* value = node.attrs.find_as<StoredTensor>("value"))
        node.attrs.set("value", StoredTensor(value->load()));
    } catch (const FormatError&) {
      // A constant of a dtype that the engine lacks matters only if it is run.
      return nullptr;
    }
    return &node;
  }

  const ValueInfo* known(Endpoint tensor) const override {
    return tensor.port < std::ssize(graph_.node(tensor.node).outputs) ? &graph_.info(tensor) : nullptr;
  }

  void settle(NodeId id, ValueInfos learnt) override {
    ValueInfos& outputs = graph_.mutable_node(id).outputs;
    for (size_t port = 0; port < std::min(learnt.size(), outputs.size()); ++port) {
      Shape& shape = learnt[port].type.shape;
      shape = shape.merged_with(outputs[port].type.shape).value_or(shape);
      outputs[port] = std::move(learnt[port]);
    }
  }

  void reject(NodeId /*id*/, const ValueInfos& /*inputs*/, const EngineError& error) override {
    throw EngineError(error);
  }

 private:
  OpGraph& graph_;
  NodeId first_;
  std::vector<bool> is_reached_;
};

void check_inputs_exist(const OpGraph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Endpoint input : graph.node(id).inputs) {
      if (input.node != kNoNode && input.port < std::ssize(graph.node(input.node).outputs)) continue;
      fail(ErrorKind::kValue, "The node '{}' has an input that is not in the graph", graph.node(id).name);
    }
  }
}

}  // namespace

OpNode load_node(const Module& module, const Graph& source, NodeId id) {
  OpNode node;
  node.name = source.node(id).name;
  node.type = source.node(id).op;
  node.is_foreign = true;
  node.attrs = source.attrs(id);
  for (const Endpoint input : source.inputs(id)) {
    if (!input.is_control()) node.inputs.push_back(input);
    if (input.is_control() && input.node != kNoNode) node.control_inputs.push_back(input.node);
  }
  for (TensorType& type : source.output_types(id)) node.outputs.emplace_back().type = std::move(type);
  if (module.is_translated()) return node;
  if (const Graph* called = module.find_function(node.type)) {
    node.outputs.resize(called->result_count());
    return node;
  }
  if (const auto shape = source.declared_shape(id)) node.attrs.set("shape", *shape);
  if (source.traits(id).is_variable && source.traits(id).has_early_shape) node.type = "VariableV2";
  node.signature = find_op_signature(node.type);
  node.def = definition_of(node.type);
  if (node.signature != nullptr) node.signature->fill_defaults(node.attrs);
  const auto* shared_name = node.attrs.find_as<std::string>("shared_name");
  if (shared_name != nullptr && shared_name->empty()) node.attrs.set("shared_name", node.name);
  return node;
}

std::shared_ptr<OpGraph> load_graph(const Module& module, const Graph& root) {
  return load_with_functions(module, root, nullptr);
}

std::vector<NodeId> import_graph(const Module& module, std::string_view name,
                                 const std::map<std::string, Tensor>& input_map) {
  FunctionRenamer renamer;
  const auto source = load_with_functions(module, module.main(), &renamer);
  check_inputs_exist(*source);
  OpGraph& graph = *current_graph();
  std::map<std::pair<NodeId, int32_t>, Endpoint> replaced;
  for (const auto& [tensor_name, tensor] : input_map) {
    const auto found = module.main().find_tensor(tensor_name);
    if (!found) fail(ErrorKind::kValue, "`input_map` names '{}', which is not in the graph", tensor_name);
    replaced[{found->node, found->port}] = graph.capture(tensor, {}).endpoint();
  }

  std::optional<NameScope> scope;
  if (!name.empty()) scope.emplace(name);
  const NodeId first = graph.size();
  std::vector<NodeId> ids;
  for (NodeId id = 0; id < source->size(); ++id) {
    OpNode node = source->node(id);
    node.name = graph.unique_name(node.name);
    node.line = current_source_line();
    for (Endpoint& input : node.inputs) {
      const auto replacement = replaced.find({input.node, input.port});
      input = replacement != replaced.end() ? replacement->second : Endpoint{first + input.node, input.port};
    }
    for (NodeId& input : node.control_inputs) input += first;
    ids.push_back(graph.append(std::move(node)));
  }
  for (const auto& [function_name, body] : source->functions()) graph.add_function(body);
  ImportScope imported(graph, first);
  int64_t budget = std::numeric_limits<int64_t>::max();
  flow_types(imported, {}, budget);
  return ids;
}

}  // namespace tracescope::inline engine
