#include "app/workspace/document/graph_summary.h"

#include "app/workspace/document/view_request.h"

namespace tracescope::inline app {
namespace {

/// Empty for a node that stands for a tensor, which its own format does not count as an op.
std::string own_op_name(const Graph& graph, NodeId id) {
  if (!graph.traits(id).stands_for_tensor) return std::string(graph.node(id).op);
  const AttrValue own = graph.attr(id, kOwnOpAttr);
  return std::holds_alternative<std::string>(own) ? std::get<std::string>(own) : "";
}

}  // namespace

bool is_traced_call(const Document& document, const GraphEntry& entry) {
  return entry.trace >= 0 && entry.function.empty() && !document.histories[entry.history].function.explicit_graph;
}

FileSummary summarize_file(const Document& document, const std::string& graph_name) {
  FileSummary summary;
  if (document.graphs.empty() && graph_name.empty()) return summary;
  const GraphEntry& entry = document.graphs[document.find_listed_graph(graph_name)];
  const GraphEntry& counted_entry =
      graph_name.empty() && document.first_stored_graph >= 0 ? document.graphs[document.first_stored_graph] : entry;
  const auto module = counted_entry.module->get();
  const Graph& graph = counted_entry.graph();
  for (const StoredGraph& stored : document.file.graphs) {
    if (!stored.is_translated && &stored != document.file.graphs.data()) continue;
    for (const ServingSignature& signature : stored.signatures) {
      if (!stored.is_translated || (module->dialect() == Dialect::kTfLite && signature.name != "main"))
        summary.signatures.push_back(signature.name);
    }
  }
  for (NodeId id = graph.argument_count(); id < graph.argument_count() + graph.stored_count(); ++id) {
    const std::string op = module->is_translated() ? own_op_name(graph, id) : std::string(graph.node(id).op);
    if (module->is_translated() && op.empty()) continue;
    ++summary.node_count;
    ++summary.op_counts[op];
  }
  summary.function_count = std::ssize(module->functions());
  for (const Graph& function : module->functions()) summary.function_node_count += function.stored_count();
  summary.graph_name = entry.name;
  const auto facts = facts_of(entry);
  summary.model = report_on_model(document, entry, *facts);
  summary.surplus = find_checkpoint_surplus(document.file, *facts);
  return summary;
}

}  // namespace tracescope::inline app
