#include "engine/loading/function_library.h"

#include "engine/building/body.h"
#include "engine/core/evaluate.h"
#include "engine/tracing/call.h"
#include "engine/tracing/graph_import.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/topological_order.h"

namespace tracescope::inline engine {

class FunctionLibrary::Rebuilder {
 public:
  Rebuilder(FunctionLibrary& library, const Graph& source, int depth)
      : library_(library), source_(source), depth_(depth), ids_(source.size(), kNoNode) {}

  std::shared_ptr<OpGraph> run(const ValueInfos& arguments) {
    const std::string name(source_.name());
    graph_ = std::make_shared<OpGraph>(name, unique_function_name(name));
    graph_->building().orders_effects = true;
    for (NodeId id = 0; id < source_.argument_count(); ++id) {
      ValueInfo info = id < std::ssize(arguments) ? arguments[id] : ValueInfo();
      info.type = source_.output_types(id).at(0);
      info.constant = {};
      info.partial.reset();
      graph_->parameters.push_back(ids_[id] =
                                       graph_->add_input_placeholder(source_.node(id).name, info).endpoint().node);
    }
    for (const NodeId id : topological_order(
             source_.size(), [&](NodeId each) { return source_.inputs(each); },
             [](Endpoint input) { return input.node; })) {
      if (id >= source_.argument_count() && id < source_.size() - source_.result_count()) add(id);
    }
    for (int index = 0; index < source_.result_count(); ++index) {
      const auto inputs = source_.inputs(source_.result(index));
      graph_->outputs.push_back(rebuilt(inputs.empty() ? Endpoint{} : inputs[0]));
    }
    for (const NodeId id : source_.control_results()) graph_->control_outputs.push_back(rebuilt(id));
    return graph_;
  }

 private:
  NodeId rebuilt(NodeId id) const {
    require(id != kNoNode && ids_[id] != kNoNode, "the saved function '{}' has a cycle or a missing input",
            source_.name());
    return ids_[id];
  }

  Endpoint rebuilt(Endpoint tensor) const {
    const NodeId id = rebuilt(tensor.node);
    require(tensor.port >= 0 && tensor.port < std::ssize(graph_->node(id).outputs),
            "the saved function '{}' reads an output that does not exist", source_.name());
    return {id, tensor.port};
  }

  /// Returns the last of the node's functions, or null.
  std::shared_ptr<OpGraph> link_functions(OpNode& node) {
    const int first = op_traits(node.type).first_body_input();
    ValueInfos arguments;
    for (size_t index = first; first >= 0 && index < node.inputs.size(); ++index)
      arguments.push_back(graph_->info(node.inputs[index]));
    std::shared_ptr<OpGraph> callee;
    const auto link = [&](std::string& name) {
      graph_->add_function(callee = library_.body(name, arguments, depth_ + 1));
      name = callee->function_name();
    };
    const Attrs stored = node.attrs;
    for (auto [attr, value] : stored.entries()) {
      if (auto* function = std::get_if<FunctionName>(&value)) link(function->name);
      if (auto* branches = std::get_if<std::vector<FunctionName>>(&value)) {
        for (FunctionName& branch : *branches) link(branch.name);
      }
      if (callee) node.attrs.set(attr, std::move(value));
    }
    if (library_.module_.find_function(node.type) != nullptr) link(node.type);
    return first >= 0 ? callee : nullptr;
  }

  void add(NodeId id) {
    OpNode node = load_node(library_.module_, source_, id);
    node.name = graph_->unique_name(node.name);
    for (Endpoint& input : node.inputs) input = rebuilt(input);
    for (NodeId& input : node.control_inputs) input = rebuilt(input);
    if (!may_run_from_file(node.type) || op_traits(node.type).calls_python) node.def = nullptr;
    // The file's bytes may be gone before the body is.
    if (const auto* value = node.attrs.find_as<StoredTensor>("value"))
      node.attrs.set("value", StoredTensor(value->load()));
    const std::shared_ptr<OpGraph> callee = link_functions(node);
    ValueInfos inferred = node.def != nullptr ? infer_outputs(*graph_, node) : ValueInfos();
    for (size_t port = 0; port < std::min(inferred.size(), node.outputs.size()); ++port) {
      Shape& shape = inferred[port].type.shape;
      shape = shape.merged_with(node.outputs[port].type.shape).value_or(shape);
      if (op_traits(node.type).control == ControlKind::kWhile) {
        inferred[port].held = graph_->info(node.inputs[port]).held;
      } else if (callee && port < callee->outputs.size()) {
        inferred[port].held = callee->info(callee->outputs[port]).held;
      }
      node.outputs[port] = std::move(inferred[port]);
    }
    ids_[id] = graph_->append(std::move(node));
  }

  FunctionLibrary& library_;
  const Graph& source_;
  int depth_;
  std::vector<NodeId> ids_;  ///< In the new body, by the file's.
  std::shared_ptr<OpGraph> graph_;
};

// Recurses once for each level of calls.
std::shared_ptr<OpGraph> FunctionLibrary::body(const std::string& name, const ValueInfos& arguments, int depth) {
  constexpr int kDeepestSavedCall = 100;
  if (const auto known = bodies_.find(name); known != bodies_.end()) return known->second;
  const Graph* source = module_.find_function(name);
  require(source != nullptr, "the SavedModel has no function '{}'", name);
  require(depth <= kDeepestSavedCall, "the saved function '{}' calls itself, or lies more than {} calls deep", name,
          kDeepestSavedCall);
  auto rebuilt = Rebuilder(*this, *source, depth).run(arguments);
  return bodies_[name] = std::move(rebuilt);
}

Tensors FunctionLibrary::call(const std::string& name, const Tensors& inputs) {
  ValueInfos arguments;
  for (const Tensor& input : inputs) arguments.push_back(input_info(input));
  const std::shared_ptr<OpGraph> callee = body(name, arguments, 0);
  require(inputs.size() == callee->parameters.size(), "the saved function '{}' takes {} tensors, not {}", name,
          callee->parameters.size(), inputs.size());
  return call_body(callee, inputs);
}

Array FunctionLibrary::constant(const std::string& name) const {
  const std::optional<NodeId> id = module_.main().find(name);
  const AttrValue value = id ? module_.main().attr(*id, "value") : AttrValue();
  require(std::holds_alternative<StoredTensor>(value), "the SavedModel has no constant '{}'", name);
  return std::get<StoredTensor>(value).load();
}

}  // namespace tracescope::inline engine
