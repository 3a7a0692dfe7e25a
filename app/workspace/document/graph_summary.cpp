#include "app/workspace/document/graph_summary.h"

#include "app/workspace/document/view_request.h"

namespace tracescope {

bool is_traced_call(const Document& document, const GraphEntry& entry) {
  return entry.trace >= 0 && entry.function.empty() && !document.histories[entry.history].function.explicit_graph;
}

GraphInterface find_interface(const Document& document, const GraphEntry& entry, const FlatGraph& flat) {
  return find_interface(flat, entry.module->signature(),
                        is_traced_call(document, entry) ? &document.log()->traces[entry.trace].outputs : nullptr);
}

FileSummary summarize_file(const Document& document, const std::string& graph_name) {
  FileSummary summary;
  if (document.graphs.empty() && graph_name.empty()) return summary;
  const GraphEntry& entry = document.graphs[document.find_graph(graph_name)];
  const GraphEntry& counted_entry =
      graph_name.empty() && document.first_stored_graph >= 0 ? document.graphs[document.first_stored_graph] : entry;
  const auto module = counted_entry.module->get();
  const Graph& graph = counted_entry.graph();
  if (!document.file.graphs.empty()) {
    for (const ServingSignature& signature : document.file.graphs[0].signatures)
      summary.signatures.push_back(signature.name);
  }
  summary.node_count = graph.stored_count();
  for (NodeId id = 0; id < graph.stored_count(); ++id)
    ++summary.op_counts[std::string(graph.node(graph.argument_count() + id).op)];
  summary.function_count = std::ssize(module->functions());
  for (const Graph& function : module->functions()) summary.function_node_count += function.stored_count();
  summary.graph_name = entry.name;
  summary.interface = find_interface(document, entry, *flat_graph_of(entry, true, {}));
  return summary;
}

}  // namespace tracescope
