#include "app/cli/reports.h"

#include <fmt/format.h>

#include "app/cli/json.h"
#include "app/workspace/document/graph_summary.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr size_t kMostRowsShown = 20;

Json type_json(const TensorType& type) {
  Json shape = type.shape.has_rank() ? Json::array() : Json();
  for (const int64_t dim : type.shape.dims()) shape.push_back(dim == kNone ? Json() : Json(dim));
  return {{"dtype", type.dtype == DType::kInvalid ? Json() : Json(dtype_name(type.dtype))},
          {"shape", std::move(shape)}};
}

Json tensors_json(const std::vector<NamedTensor>& tensors) {
  Json list = Json::array();
  for (const NamedTensor& tensor : tensors) {
    list.push_back({{"name", tensor.name}});
    list.back().update(type_json(tensor.type));
  }
  return list;
}

std::string tensors_text(std::string_view heading, const std::vector<NamedTensor>& tensors) {
  std::string text = tensors.empty() ? "" : fmt::format("{}:\n", heading);
  for (size_t index = 0; index < std::min(tensors.size(), kMostRowsShown); ++index) {
    text += fmt::format("  {}  {}\n", printable(tensors[index].name), tensors[index].type.to_string());
  }
  if (tensors.size() > kMostRowsShown)
    text += fmt::format("  and {} more; --json lists all\n", tensors.size() - kMostRowsShown);
  return text;
}

}  // namespace

std::string info_report(const Document& document, const std::string& graph_name, bool as_json) {
  const FileSummary summary = summarize_file(document, graph_name);
  if (as_json) {
    Json graphs = Json::array();
    for (const GraphEntry& entry : document.graphs) graphs.push_back(entry.name);
    return dump({{"kind", kind_name(document.file.kind)},
                 {"nodes", summary.node_count},
                 {"ops", summary.op_counts},
                 {"functions", summary.function_count},
                 {"function_nodes", summary.function_node_count},
                 {"signatures", summary.signatures},
                 {"graph", summary.graph_name},
                 {"inputs", tensors_json(summary.interface.inputs)},
                 {"outputs", tensors_json(summary.interface.outputs)},
                 {"variables", tensors_json(summary.interface.variables)},
                 {"parameters", summary.interface.parameter_count},
                 {"graphs", std::move(graphs)}},
                2) +
           "\n";
  }

  std::string text = fmt::format("{}: {}, {}", printable(document.path.string()), kind_name(document.file.kind),
                                 counted(summary.node_count, "op"));
  if (summary.function_count > 0) {
    text += fmt::format(", and {} in {}", with_commas(summary.function_node_count),
                        counted(summary.function_count, "function"));
  }
  text += "\n";
  for (const std::string& signature : summary.signatures) text += "Signature: " + printable(signature) + "\n";
  if (document.graphs.size() > 1) {
    text += fmt::format("Graph: {} (of {}; --json lists all, --graph picks one)\n", summary.graph_name,
                        document.graphs.size());
  }
  text += tensors_text("Inputs", summary.interface.inputs) + tensors_text("Outputs", summary.interface.outputs) +
          tensors_text("Variables", summary.interface.variables) +
          "Parameters: " + describe_parameters(summary.interface) + "\n";
  std::vector<std::pair<std::string, int64_t>> by_count(summary.op_counts.begin(), summary.op_counts.end());
  std::ranges::stable_sort(by_count, std::greater(), &std::pair<std::string, int64_t>::second);
  if (!by_count.empty()) text += "Ops:\n";
  for (const auto& [type, count] : by_count) text += fmt::format("  {:>7}  {}\n", with_commas(count), printable(type));
  return text;
}

std::string ops_report(const FlatGraph& flat, bool as_json) {
  constexpr size_t kWidestColumn = 48;
  const Graph& graph = *flat.instances()[0].graph;
  const NodeId first = graph.argument_count();
  const NodeId end = first + graph.stored_count();
  size_t name_width = 0;
  size_t type_width = 0;
  for (NodeId id = first; id < end; ++id) {
    name_width = std::min(std::max(name_width, graph.node(id).name.size()), kWidestColumn);
    type_width = std::min(std::max(type_width, graph.node(id).op.size()), kWidestColumn);
  }

  std::string text = as_json ? "[" : "";
  for (NodeId id = first; id < end; ++id) {
    const Node& node = graph.node(id);
    std::vector<std::pair<TensorType, bool>> types;
    for (const TensorType& stored : graph.output_types(id)) {
      const TensorType known =
          flat.inferred().starts.empty() ? stored : flat.output_type(id, static_cast<int32_t>(types.size()));
      types.emplace_back(known, known.shape.has_rank() && known.shape != stored.shape);
    }
    if (as_json) {
      Json outputs = Json::array();
      for (const auto& [type, is_inferred] : types) {
        outputs.push_back(type_json(type));
        if (is_inferred) outputs.back()["inferred"] = true;
      }
      text += (id > first ? ",\n " : "\n ") + dump({{"name", node.name},
                                                    {"op", node.op},
                                                    {"inputs", graph.stored_inputs(id)},
                                                    {"outputs", std::move(outputs)}},
                                                   -1);
      continue;
    }
    std::string inputs;
    std::string outputs;
    for (const std::string_view input : graph.stored_inputs(id))
      inputs += (inputs.empty() ? "" : ", ") + printable(input);
    for (const auto& [type, is_inferred] : types)
      outputs += (outputs.empty() ? " -> " : ", ") + type.to_string() + (is_inferred ? "*" : "");
    text += fmt::format("{:{}}  {:{}}  ({}){}\n", printable(node.name), name_width, printable(node.op), type_width,
                        inputs, outputs);
  }
  return as_json ? text + "\n]\n" : text;
}

}  // namespace tracescope
