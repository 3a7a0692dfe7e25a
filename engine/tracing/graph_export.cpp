#include "engine/tracing/graph_export.h"

#include <unordered_set>

#include "engine/core/runtime.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/text.h"
#include "formats/trace/withheld_arrays.h"

namespace tracescope::inline engine {
namespace {

// What TensorFlow 2.19 writes. A reader uses these to choose the behaviour of old ops.
constexpr int kProducerVersion = 2129;
constexpr int kFirstVersionWithFunctions = 12;

template <typename NameInput>
void write_node(const OpGraph& graph, NodeId id, Annotations annotations, NameInput name_input,
                proto::NodeDef& message) {
  const OpNode& node = graph.node(id);
  message.set_name(node.name);
  message.set_op(node.type);
  for (const Endpoint input : node.inputs) message.add_input(name_input(input));
  std::vector<std::string> controls;
  for (const NodeId control : node.control_inputs)
    controls.push_back("^" + name_input(Endpoint{control, kControlPort}));
  std::ranges::sort(controls);
  for (std::string& control : controls) message.add_input(std::move(control));

  auto& attrs = *message.mutable_attr();
  for (const auto& [name, value] : node.attrs.entries()) to_proto(value, attrs[name]);
  if (annotations == Annotations::kAll && node.forward_op) {
    attrs[std::string(kForwardOpAttr)].set_s(node.forward_op->name);
    if (!node.forward_op->function.empty()) attrs[std::string(kForwardFunctionAttr)].set_s(node.forward_op->function);
  }
  if (annotations != Annotations::kNone && !node.outputs.empty()) {
    auto& shapes = *attrs["_output_shapes"].mutable_list();
    shapes.Clear();
    for (const ValueInfo& output : node.outputs) to_proto(output.type.shape, *shapes.add_shape());
  }
}

void write_top_level_node(const OpGraph& graph, NodeId id, Annotations annotations, proto::NodeDef& message) {
  const auto name_input = [&](Endpoint input) {
    return input.port <= 0 ? graph.node(input.node).name : graph.tensor_name(input);
  };
  write_node(graph, id, annotations, name_input, message);
}

/// Parameter and result names are lower-case identifiers, unique within their function.
class ArgumentNamer {
 public:
  std::string name_for(std::string_view node_name) {
    std::string base = lowercased(node_name);
    const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
    std::ranges::replace_if(
        base, [&](char letter) { return !is_letter(letter) && (letter < '0' || letter > '9'); }, '_');
    base.erase(base.begin(), std::ranges::find_if(base, is_letter));
    if (base.empty()) base = "unknown";
    std::string name = base;
    for (int& suffix = next_suffix_[base]; !used_.insert(name).second; ++suffix)
      name = base + "_" + std::to_string(suffix);
    return name;
  }
  void reserve(const std::string& name) { used_.insert(name); }

 private:
  std::unordered_set<std::string> used_;
  std::unordered_map<std::string, int> next_suffix_;
};

/// "output_name:index", the way a function body refers to a port.
std::string port_name(const OpNode& node, int32_t port) {
  if (node.signature != nullptr) {
    for (const ArgSignature& output : node.signature->outputs) {
      const auto count = output.is_list() ? static_cast<int32_t>(output.dtypes(node.attrs).size()) : 1;
      if (port < count) return output.name + ":" + std::to_string(port);
      port -= count;
    }
  }
  return "output:" + std::to_string(port);
}

std::vector<NodeId> body_nodes(const OpGraph& body) {
  std::vector<bool> is_input(body.size());
  for (const NodeId id : body.inputs()) is_input[id] = true;
  std::vector<NodeId> nodes;
  for (NodeId id = 0; id < body.size(); ++id) {
    if (!is_input[id] && !op_traits(body.node(id).type).is_result) nodes.push_back(id);
  }
  return nodes;
}

void write_function(const OpGraph& body, Annotations annotations, proto::FunctionDef& message) {
  auto& signature = *message.mutable_signature();
  signature.set_name(body.function_name());
  const std::vector<NodeId> nodes = body_nodes(body);

  ArgumentNamer input_namer;
  ArgumentNamer output_namer;
  for (const NodeId id : nodes) {
    input_namer.reserve(body.node(id).name);
    output_namer.reserve(body.node(id).name);
  }
  std::unordered_map<NodeId, std::string> argument_names;
  for (const NodeId id : body.inputs()) {
    const TensorType& type = body.info({id, 0}).type;
    auto& attrs = *(*message.mutable_arg_attr())[signature.input_arg_size()].mutable_attr();
    to_proto(type.shape, *attrs["_output_shapes"].mutable_list()->add_shape());
    auto& argument = *signature.add_input_arg();
    argument.set_name(argument_names[id] = input_namer.name_for(body.node(id).name));
    argument.set_type(to_proto(type.dtype));
    output_namer.reserve(argument.name());
    const TensorType& held = body.info({id, 0}).held;
    if (annotations != Annotations::kSaved || type.dtype != DType::kResource || held.dtype == DType::kInvalid) continue;
    auto& content = *argument.add_handle_data();
    content.set_dtype(to_proto(held.dtype));
    to_proto(held.shape, *content.mutable_shape());
  }

  const auto name_input = [&](Endpoint input) {
    if (const auto argument = argument_names.find(input.node); argument != argument_names.end())
      return argument->second;
    const OpNode& node = body.node(input.node);
    return input.is_control() ? node.name : node.name + ":" + port_name(node, input.port);
  };
  for (const NodeId id : nodes) {
    write_node(body, id, annotations, name_input, *message.add_node_def());
    if (body.node(id).is_stateful()) signature.set_is_stateful(true);
  }
  for (const Endpoint output : body.outputs) {
    auto& result = *signature.add_output_arg();
    result.set_name(output_namer.name_for(body.node(output.node).name));
    result.set_type(to_proto(body.info(output).type.dtype));
    (*message.mutable_ret())[result.name()] = name_input(output);
  }
  for (const NodeId id : body.control_outputs) {
    if (op_traits(body.node(id).type).is_result) continue;
    signature.add_control_output(body.node(id).name);
    (*message.mutable_control_ret())[body.node(id).name] = body.node(id).name;
  }
}

proto::GraphDef& write_graph(const OpGraph& graph, Annotations annotations, google::protobuf::Arena& arena) {
  auto& message = *proto::GraphDef::default_instance().New(&arena);
  for (NodeId id = 0; id < graph.size(); ++id) write_top_level_node(graph, id, annotations, *message.add_node());
  for (const Capture& capture : graph.captures()) {
    if (annotations != Annotations::kAll || !capture.eager.exists() || !is_variable_handle(capture.eager.value()))
      continue;
    auto& attrs = *message.mutable_node(capture.placeholder)->mutable_attr();
    attrs["_variable_name"].set_s(state_of(capture.eager.value()).name);
  }
  message.mutable_versions()->set_producer(kProducerVersion);
  for (const OpGraph* body : reachable_graphs(graph)) {
    if (body == &graph) continue;
    write_function(*body, annotations, *message.mutable_library()->add_function());
    message.mutable_versions()->set_min_consumer(kFirstVersionWithFunctions);
  }
  return message;
}

}  // namespace

std::string to_graph_def(const OpGraph& graph, Annotations annotations) {
  google::protobuf::Arena arena;
  return serialize(write_graph(graph, annotations, arena));
}

std::string to_recorded_graph_def(const OpGraph& graph, bool keeps_arrays) {
  google::protobuf::Arena arena;
  proto::GraphDef& message = write_graph(graph, Annotations::kAll, arena);
  if (!keeps_arrays) withhold_arrays(message);
  return serialize(message);
}

std::string to_node_def(const OpGraph& graph, NodeId node) {
  proto::NodeDef message;
  write_top_level_node(graph, node, Annotations::kNone, message);
  return serialize(message);
}

std::map<std::string, std::vector<SourceLine>, std::less<>> source_lines(const OpGraph& graph) {
  std::map<std::string, std::vector<SourceLine>, std::less<>> lines;
  auto& top_level = lines[""];
  for (NodeId id = 0; id < graph.size(); ++id) top_level.push_back(graph.node(id).line);
  for (const OpGraph* body : reachable_graphs(graph)) {
    if (body == &graph) continue;
    auto& own = lines[body->function_name()];
    for (const NodeId id : body_nodes(*body)) own.push_back(body->node(id).line);
  }
  return lines;
}

}  // namespace tracescope::inline engine
