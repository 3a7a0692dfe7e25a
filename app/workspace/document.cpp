#include "app/workspace/document.h"

#include <fmt/core.h>

#include <unordered_map>

#include "formats/error.h"
#include "formats/text.h"

namespace tracescope {
namespace {

class Cataloguer {
 public:
  explicit Cataloguer(Document& document) : document_(document) {}

  void add_stored_graphs() {
    for (const StoredGraph& stored : document_.file.graphs) {
      const auto module = lazy(stored.graph_def);
      document_.first_graph = add({"main", "Graph", module});
      document_.warnings.insert(document_.warnings.end(), module->get()->warnings().begin(),
                                module->get()->warnings().end());
      for (const Graph& function : module->get()->functions()) {
        add({printable(function.name()), "Library functions", module, std::string(function.name())});
      }
    }
  }

  void add_traces(const TraceLog& log) {
    document_.histories = explain_traces(log);
    document_.graph_of_trace.resize(log.traces.size());
    document_.op_count_of_trace.resize(log.traces.size());
    for (int32_t index = 0; index < std::ssize(document_.histories); ++index) {
      const FunctionHistory& history = document_.histories[index];
      const std::string name = unique(printable(history.function.name));
      int number = 0;
      for (const TraceHistory& trace : history.traces) {
        const Bytes& graph_def = log.traces[trace.trace].graph_def;
        document_.graph_of_trace[trace.trace] =
            add({fmt::format("{}#{}", name, ++number), name, lazy(graph_def), "", trace.trace, index});
        document_.op_count_of_trace[trace.trace] = count_nodes(graph_def.view());
      }
    }
    // The function that was retraced most is the likeliest reason for looking. Among equals, the larger graph.
    const auto interest = [&](const FunctionHistory& history) {
      return std::pair(history.traces.size(), document_.op_count_of_trace[history.traces[0].trace]);
    };
    const auto chosen = std::ranges::max_element(document_.histories, {}, interest);
    if (chosen != document_.histories.end()) document_.first_graph = document_.graph_of_trace[chosen->traces[0].trace];
  }

 private:
  std::shared_ptr<const LazyModule> lazy(const Bytes& graph_def) const {
    return std::make_shared<LazyModule>(graph_def, document_.path.string());
  }

  std::string unique(const std::string& name) {
    const int uses = ++name_uses_[name];
    return uses == 1 ? name : fmt::format("{} ({})", name, uses);
  }

  int32_t add(GraphEntry entry) {
    entry.name = unique(entry.name);
    document_.graphs.push_back(std::move(entry));
    return static_cast<int32_t>(document_.graphs.size()) - 1;
  }

  Document& document_;
  std::unordered_map<std::string, int> name_uses_;
};

}  // namespace

std::shared_ptr<const Module> LazyModule::get() const {
  const std::lock_guard lock(mutex_);
  try {
    if (!module_) module_ = std::make_shared<Module>(graph_def_);
  } catch (const FormatError& error) {
    throw FileError(file_name_, std::string("the graph cannot be read: ") + error.what());
  }
  return module_;
}

const Graph& GraphEntry::graph() const {
  const Graph* found = function.empty() ? nullptr : module->get()->find_function(function);
  return found != nullptr ? *found : module->get()->main();
}

int32_t Document::find_graph(const std::string& name) const {
  if (graphs.empty()) throw FileError(path.string(), "it holds no graph, because the script traced no function");
  if (name.empty()) return first_graph;
  auto found = std::ranges::find(graphs, name, &GraphEntry::name);
  if (found == graphs.end()) found = std::ranges::find(graphs, name, &GraphEntry::function);
  if (found != graphs.end()) return static_cast<int32_t>(found - graphs.begin());
  for (int32_t index = static_cast<int32_t>(graphs.size()); index-- > 0;) {
    if (graphs[index].history >= 0 && graphs[index].heading == name) return index;
  }
  std::vector<std::string> names;
  for (const GraphEntry& entry : graphs) names.push_back(entry.name);
  throw UsageError(
      fmt::format("{}: there is no graph '{}'; did you mean {}?", path.string(), name, nearest_names(name, names)));
}

SourceLine Document::line_of(const GraphEntry& entry, const Graph& graph, NodeId node) const {
  if (entry.trace < 0) return {};
  const auto& all = log()->traces[entry.trace].lines;
  const auto lines = all.find(graph.name());
  const NodeId stored = node - graph.argument_count();
  return lines != all.end() && stored >= 0 && stored < std::ssize(lines->second) ? lines->second[stored] : SourceLine{};
}

std::shared_ptr<const Document> open_document(const std::filesystem::path& path,
                                              const std::filesystem::path& shown_as) {
  auto document = std::make_shared<Document>();
  document->path = shown_as.empty() ? path : shown_as;
  document->file = read_graph_file(path);
  document->warnings = document->file.warnings;
  try {
    Cataloguer cataloguer(*document);
    cataloguer.add_stored_graphs();
    if (const TraceLog* log = document->log()) cataloguer.add_traces(*log);
  } catch (const FormatError& error) {
    throw FileError(document->path.string(), error.what());
  }
  return document;
}

}  // namespace tracescope
