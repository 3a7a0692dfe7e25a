#include "app/workspace/document/op_details.h"

#include "formats/facts/model_names.h"
#include "formats/graph/op_signature.h"
#include "formats/system/text.h"
#include "viz/diff/merged_graph.h"

namespace tracescope::inline app {
namespace {

std::string op_subtitle(const FlatGraph& flat, OpId op) {
  const Node& node = flat.node(op);
  std::string text =
      flat.is_stored(op) ? shown_name(node.op) : (flat.traits(op).is_argument ? "A parameter" : "A result");
  if (!flat.graph(op).name().empty()) text += " in the function " + shown_name(flat.graph(op).name());
  if (!node.device.empty()) text += " on " + shown_name(node.device);
  const std::string_view purpose = flat.traits(op).purpose;
  return purpose.empty() ? text : text + ". " + std::string(purpose);
}

std::string name_or(const std::vector<std::string>& names, int32_t port, const std::string& otherwise) {
  return shown_name(port >= 0 && port < std::ssize(names) && !names[port].empty() ? names[port] : otherwise);
}

std::vector<DetailLine> input_lines(const FlatGraph& flat, OpId op) {
  const Graph& graph = flat.graph(op);
  const auto stored = graph.stored_inputs(flat.node_id(op));
  std::vector<DetailLine> lines;
  for (const Endpoint input : graph.inputs(flat.node_id(op))) {
    if (input.node == kNoNode) {
      lines.push_back({lines.size() < stored.size() ? shown_name(stored[lines.size()]) : "", "not in this graph"});
      continue;
    }
    const OpId source = flat.instance(op).first_op + input.node;
    lines.push_back({name_or(tensor_names(flat, source), input.port, graph.input_name(input)),
                     input.is_control() ? "control" : shown_type(flat.output_type(source, input.port)), source});
  }
  if (!flat.traits(op).is_argument) return lines;
  for (const FlatGraph::Edge& edge : flat.inputs(op))
    lines.push_back({shown_name(flat.path(edge.from)), "from the caller", edge.from});
  return lines;
}

std::vector<DetailLine> user_lines(const FlatGraph& flat, OpId op) {
  const Graph& graph = flat.graph(op);
  std::vector<DetailLine> lines;
  for (const Endpoint user : graph.consumers(flat.node_id(op))) {
    const Node& node = graph.node(user.node);
    lines.push_back({shown_name(node.name), user.is_control() ? "control" : shown_name(node.op),
                     flat.instance(op).first_op + user.node});
  }
  if (!flat.traits(op).is_result) return lines;
  for (const EdgeId edge : flat.outputs(op))
    lines.push_back({shown_name(flat.path(flat.edges()[edge].to)), "in the caller", flat.edges()[edge].to});
  return lines;
}

std::vector<DetailLine> change_lines(const FlatGraph& flat, OpId op) {
  const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
  std::vector<DetailLine> lines;
  for (const auto& [name, value] : attrs.entries()) {
    if (name == kChangeAttr || name == kEarlierNameAttr) {
      const auto* text = std::get_if<std::string>(&value);
      lines.push_back({name == kChangeAttr ? "" : "was", text != nullptr ? shown_name(*text) : ""});
    } else if (name == kDifferencesAttr) {
      for (const std::string& line : attrs.list<std::string>(name)) lines.push_back({"", printable(line)});
    }
  }
  return lines;
}

std::vector<DetailLine> link_lines(const FlatGraph& flat, const std::vector<OpId>& ops) {
  std::vector<DetailLine> lines;
  lines.reserve(ops.size());
  for (const OpId op : ops) lines.push_back({shown_name(flat.path(op)), shown_name(flat.node(op).op), op});
  return lines;
}

bool has_lines_of_its_own(std::string_view attribute) {
  return attribute == "_output_shapes" || attribute == kChangeAttr || attribute == kEarlierNameAttr ||
         attribute == kDifferencesAttr || attribute == kForwardOpAttr || attribute == kForwardFunctionAttr ||
         attribute == kOutputTypesAttr || attribute == kTensorNamesAttr || attribute == kTensorIndexAttr;
}

}  // namespace

std::string shown_name(std::string_view name) {
  constexpr size_t kLongestName = 400;
  return printable(shortened(name, kLongestName));
}

std::string shown_type(const TensorType& type) {
  return type.dtype == DType::kInvalid && !type.shape.has_rank() ? "" : type.to_string();
}

std::vector<DetailLine> output_lines(const FlatGraph& flat, OpId op, size_t most) {
  const auto count = static_cast<int32_t>(std::min(flat.graph(op).output_types(flat.node_id(op)).size(), most));
  std::vector<DetailLine> lines;
  lines.reserve(count);
  const std::vector<std::string> names = tensor_names(flat, op);
  for (int32_t port = 0; port < count; ++port) {
    lines.push_back({name_or(names, port, std::to_string(port)),
                     shown_type(flat.output_type(op, port)) + (flat.is_inferred(op, port) ? ", inferred" : "")});
  }
  return lines;
}

std::vector<DetailLine> attribute_lines(const FlatGraph& flat, OpId op) {
  Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
  const size_t stored_count = attrs.entries().size();
  if (const OpSignature* signature = !flat.module().is_translated() ? find_op_signature(flat.node(op).op) : nullptr)
    signature->fill_defaults(attrs);
  std::vector<DetailLine> lines;
  for (size_t index = 0; index < attrs.entries().size(); ++index) {
    const auto& [name, value] = attrs.entries()[index];
    if (has_lines_of_its_own(name)) continue;
    lines.push_back({shown_name(name), attr_text(value) + (index < stored_count ? "" : " (default)")});
  }
  return lines;
}

Details op_details(const ModelFacts& facts, OpId op) {
  const FlatGraph& flat = facts.flat();
  const GradientLinks links = facts.gradient_links(op);
  return {shown_name(flat.node(op).name),
          op_subtitle(flat, op),
          {{"Since the earlier graph", change_lines(flat, op), true},
           {"Gradient of", link_lines(flat, links.forward)},
           {"Inputs", input_lines(flat, op)},
           {"Outputs", output_lines(flat, op)},
           {"Used by", user_lines(flat, op)},
           {"Its gradient", link_lines(flat, links.backward)},
           {"Attributes", attribute_lines(flat, op), true}}};
}

}  // namespace tracescope::inline app
