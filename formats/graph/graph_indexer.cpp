#include "formats/graph/graph_indexer.h"

#include <fmt/format.h>

#include <charconv>

#include "formats/graph/module.h"
#include "formats/graph/op_signature.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

constexpr int64_t kWarningsShown = 10;

std::string quoted(std::string_view name) { return "'" + shortened(printable(name), 100) + "'"; }

StoredFunction::Argument read_argument(std::string_view arg_def) {
  StoredFunction::Argument argument;
  for (WireReader reader(arg_def); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kArgName)) argument.name = field->bytes;
    if (field->holds_integer(fields::kArgType)) {
      argument.type.dtype = dtype_from_number(static_cast<int>(field->integer));
    }
  }
  return argument;
}

/// The shapes in the attribute `name`, from a message whose field `number` is a map of attributes.
std::vector<Shape> shapes_attr(const Bytes& message, uint32_t number, std::string_view name) {
  for (WireReader reader(message.view()); const auto field = reader.next();) {
    if (!field->holds_bytes(number)) continue;
    const fields::MapEntry entry(field->bytes);
    if (entry.key != name) continue;
    const AttrValue value = decode_attr(message.slice(entry.value));
    if (const auto* shapes = std::get_if<std::vector<Shape>>(&value)) return *shapes;
  }
  return {};
}

}  // namespace

StoredFunction::StoredFunction(const Bytes& function_def) {
  const auto signature = find_bytes_field(function_def.view(), fields::kFunctionSignature);
  for (WireReader reader(signature.value_or("")); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kSignatureName)) name = field->bytes;
    if (field->holds_bytes(fields::kSignatureInput)) arguments.push_back(read_argument(field->bytes));
    if (field->holds_bytes(fields::kSignatureOutput)) results.push_back(read_argument(field->bytes));
  }
  if (name.empty()) throw FormatError("a function in its library has no name");

  const auto shapes = shapes_attr(function_def, fields::kFunctionAttr, "_input_shapes");
  for (size_t index = 0; index < std::min(shapes.size(), arguments.size()); ++index) {
    arguments[index].type.shape = shapes[index];
  }
  for (WireReader reader(function_def.view()); const auto field = reader.next();) {
    if (field->holds_bytes(fields::kFunctionNode)) {
      nodes.push_back(field->bytes);
    } else if (field->holds_bytes(fields::kFunctionResult)) {
      const fields::MapEntry entry(field->bytes);
      result_sources[entry.key] = entry.value;
    } else if (field->holds_bytes(fields::kFunctionControlResult)) {
      control_results.push_back(fields::MapEntry(field->bytes).value);
    } else if (field->holds_bytes(fields::kFunctionArgumentAttrs)) {
      const fields::MapEntry entry(field->bytes);
      const auto own = shapes_attr(function_def.slice(entry.value), fields::kArgumentAttr, "_output_shapes");
      if (entry.integer_key < arguments.size() && !own.empty()) arguments[entry.integer_key].type.shape = own[0];
    }
  }
}

GraphIndexer::GraphIndexer(Bytes graph_def, std::span<const StoredFunction> functions) : bytes_(std::move(graph_def)) {
  for (const StoredFunction& function : functions) functions_.emplace(function.name, &function);
}

Graph GraphIndexer::index_top_level(std::span<const std::string_view> nodes, int32_t producer) {
  Graph graph;
  graph.producer_ = producer;
  graph.dialect_ = dialect_of_producer(producer);
  graph.reserve_names(nodes.size());
  add_stored_nodes(graph, nodes);
  link(graph);
  return graph;
}

Graph GraphIndexer::index_function(const StoredFunction& function, Dialect dialect) {
  Graph graph;
  graph.dialect_ = dialect;
  graph.name_ = function.name;
  graph.reserve_names(function.arguments.size() + function.nodes.size());
  for (const auto& argument : function.arguments) {
    graph.input_starts_.push_back(0);
    graph.argument_types_.push_back(argument.type);
    add_node(graph, {argument.name, kArgumentOp, {}, {}});
  }
  add_stored_nodes(graph, function.nodes);
  for (const auto& result : function.results) {
    graph.input_starts_.push_back(input_names_.size());
    const auto source = function.result_sources.find(result.name);
    if (source != function.result_sources.end()) input_names_.push_back(source->second);
    // Results have a namespace of their own, so they stay out of the name index.
    graph.nodes_.push_back({result.name, kResultOp, {}, {}});
    ++graph.result_count_;
  }
  for (const std::string_view name : function.control_results) {
    if (const auto id = graph.find(name)) graph.control_results_.push_back(*id);
  }
  std::ranges::sort(graph.control_results_);
  link(graph);
  return graph;
}

void GraphIndexer::add_node(Graph& graph, const Node& node) {
  has_plain_names_ &= node.name.find(':') == std::string_view::npos && !node.name.starts_with('^');
  if (!graph.add_named(node)) {
    has_plain_names_ = false;
    warn(graph, fmt::format("more than one op is named {}; inputs refer to the first", quoted(node.name)));
  }
}

void GraphIndexer::add_stored_nodes(Graph& graph, std::span<const std::string_view> nodes) {
  graph.bytes_ = bytes_;
  for (const std::string_view encoded : nodes) {
    graph.input_starts_.push_back(input_names_.size());
    Node node{{}, {}, {}, encoded};
    for (WireReader reader(encoded); const auto field = reader.next();) {
      if (field->holds_bytes(fields::kNodeName)) node.name = field->bytes;
      if (field->holds_bytes(fields::kNodeOp)) node.op = field->bytes;
      if (field->holds_bytes(fields::kNodeDevice)) node.device = field->bytes;
      if (field->holds_bytes(fields::kNodeInput)) input_names_.push_back(field->bytes);
      if (field->holds_bytes(fields::kNodeAttr) && fields::MapEntry(field->bytes).key.empty()) {
        throw FormatError("an attribute in it has no name");
      }
    }
    if (node.name.empty() && node.op.empty()) throw FormatError("a node in it has neither a name nor an op");
    add_node(graph, node);
    count_outputs(graph, graph.size() - 1);
  }
}

void GraphIndexer::count_outputs(Graph& graph, NodeId id) {
  const OpSignature* signature = find_op_signature(graph.node(id).op);
  if (signature == nullptr) {
    // An op that is named after a function has that function's results.
    const auto callee = functions_.find(graph.node(id).op);
    if (callee != functions_.end()) add_outputs(graph, id, std::ssize(callee->second->results));
    return;
  }
  // Every later pass looks at each op's type. One shared copy stays in the processor's cache, and the file does not.
  graph.nodes_[id].op = signature->name;
  for (const ArgSignature& output : signature->outputs) {
    if (output.count_attr.empty()) continue;
    const AttrValue value = graph.attr(id, output.count_attr);
    if (const auto* count = std::get_if<int64_t>(&value)) add_outputs(graph, id, std::max<int64_t>(*count, 0));
  }
}

void GraphIndexer::add_outputs(Graph& graph, NodeId id, int64_t count) {
  if (count > kMaxOutputsPerNode) {
    throw FormatError(fmt::format("{} claims {} outputs, and the limit is {}", quoted(graph.node(id).name),
                                  with_commas(count), with_commas(kMaxOutputsPerNode)));
  }
  graph.listed_output_count_ += count;
  listed_output_count_ += count;
  if (listed_output_count_ > kMaxListedOutputs)
    throw FormatError(fmt::format("its ops claim more than {} outputs", with_commas(kMaxListedOutputs)));
}

void GraphIndexer::link(Graph& graph) {
  graph.input_starts_.push_back(input_names_.size());
  graph.inputs_.reserve(input_names_.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (uint32_t index = graph.input_starts_[id]; index < graph.input_starts_[id + 1]; ++index) {
      // Most inputs are just before their user, and so in the processor's cache, which the table of names is not.
      constexpr NodeId kNodesLookedBack = 4;
      NodeId near = id - 1;
      while (near >= 0 && id - near < kNodesLookedBack && graph.node(near).name != input_names_[index]) --near;
      const bool is_near = near >= 0 && has_plain_names_ && graph.node(near).name == input_names_[index];
      const Endpoint source = is_near ? Endpoint{near, 0} : resolve(graph, input_names_[index]);
      graph.inputs_.push_back(source);
      if (source.node == kNoNode) {
        warn(graph, fmt::format("{} reads {}, which does not exist", quoted(graph.node(id).name),
                                quoted(input_names_[index])));
      }
    }
  }
  input_names_.clear();
  graph.index_consumers();
}

Endpoint GraphIndexer::resolve(const Graph& graph, std::string_view input) const {
  if (input.starts_with('^')) return {graph.find(input.substr(1)).value_or(kNoNode), kControlPort};
  if (const auto tensor = graph.find_tensor(input)) return *tensor;
  if (graph.name().empty()) return {};

  // A function body says "node:output_name:index", and may leave out the index.
  const auto parts = split(input, ':');
  const auto producer = parts.size() == 2 || parts.size() == 3 ? graph.find(parts[0]) : std::nullopt;
  if (!producer) return {};
  uint16_t index = 0;
  if (parts.size() == 3) std::from_chars(parts[2].data(), parts[2].data() + parts[2].size(), index);
  return {*producer, first_port_of(graph, *producer, parts[1]) + index};
}

int32_t GraphIndexer::first_port_of(const Graph& graph, NodeId producer, std::string_view output_name) const {
  const std::string_view op = graph.node(producer).op;
  if (const auto callee = functions_.find(op); callee != functions_.end()) {
    const auto& results = callee->second->results;
    const auto result = std::ranges::find(results, output_name, &StoredFunction::Argument::name);
    return result != results.end() ? static_cast<int32_t>(result - results.begin()) : 0;
  }
  const OpSignature* signature = find_op_signature(op);
  if (signature == nullptr) return 0;
  size_t port = 0;
  for (const ArgSignature& output : signature->outputs) {
    if (output.name == output_name) return static_cast<int32_t>(port);
    port += output.is_list() ? output.dtypes(graph.attrs(producer)).size() : 1;
  }
  return 0;
}

void GraphIndexer::warn(const Graph& graph, const std::string& problem) {
  if (++warning_count_ > kWarningsShown) return;
  warnings_.push_back(graph.name().empty() ? problem
                                           : fmt::format("in function {}, {}", quoted(graph.name()), problem));
}

std::vector<std::string> GraphIndexer::take_warnings() {
  if (warning_count_ > kWarningsShown) {
    warnings_.push_back(fmt::format("and {} more like these", with_commas(warning_count_ - kWarningsShown)));
  }
  return std::move(warnings_);
}

}  // namespace tracescope::inline formats
