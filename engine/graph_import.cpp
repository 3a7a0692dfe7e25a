#include "engine/graph_import.h"

#include <unordered_set>

#include "engine/executor.h"

namespace tracescope {
namespace {

void load_nodes(const Graph& source, OpGraph& graph) {
  for (NodeId id = 0; id < source.size(); ++id) {
    OpNode node;
    node.name = source.node(id).name;
    node.type = source.node(id).op;
    node.signature = find_op_signature(node.type);
    node.def = find_op(node.type);
    node.attrs = source.attrs(id);
    if (node.signature != nullptr) node.signature->fill_defaults(node.attrs);
    for (const Endpoint input : source.inputs(id)) {
      if (!input.is_control()) node.inputs.push_back(input);
      if (input.is_control() && input.node != kNoNode) node.control_inputs.push_back(input.node);
    }
    for (TensorType& type : source.output_types(id)) node.outputs.emplace_back().type = std::move(type);
    graph.append(std::move(node));
  }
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
    }
  }
  return names;
}

}  // namespace

std::shared_ptr<OpGraph> load_graph(const Module& module) {
  struct Visit {
    std::shared_ptr<OpGraph> graph;
    std::vector<std::string> callees;
  };
  auto main = std::make_shared<OpGraph>();
  load_nodes(module.main(), *main);

  std::unordered_map<std::string, std::shared_ptr<OpGraph>> loaded;
  // A caller owns its callees, so a call back into the path would make a cycle of owners.
  std::unordered_set<const OpGraph*> on_path;
  std::vector<Visit> path = {{main, callees_of(*main)}};
  while (!path.empty()) {
    if (path.back().callees.empty() || path.size() > kMaxCallDepth) {
      on_path.erase(path.back().graph.get());
      path.pop_back();
      continue;
    }
    const std::string name = std::move(path.back().callees.back());
    path.back().callees.pop_back();
    const Graph* source = module.find_function(name);
    if (source == nullptr) continue;
    auto& callee = loaded[name];
    const bool is_new = callee == nullptr;
    if (is_new) callee = std::make_shared<OpGraph>(name, name);
    if (!on_path.contains(callee.get())) path.back().graph->add_function(callee);
    if (!is_new) continue;
    load_nodes(*source, *callee);
    on_path.insert(callee.get());
    path.push_back({callee, callees_of(*callee)});
  }
  return main;
}

}  // namespace tracescope
