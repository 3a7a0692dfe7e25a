#include "app/workspace/document/document.h"

#include <fmt/format.h>

#include <unordered_map>

#include "app/workspace/document/catalogue.h"
#include "app/workspace/document/runs/execution.h"
#include "app/workspace/document/runs/run_catalogue.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

std::shared_ptr<const Module> part_for(const Module& whole, const ServingSignature& signature) {
  const auto nodes_of = [&](const std::vector<ServingSignature::Tensor>& tensors) {
    std::vector<NodeId> nodes;
    for (const auto& tensor : tensors) {
      if (const auto found = whole.main().find_tensor(tensor.tensor_name)) nodes.push_back(found->node);
    }
    return nodes;
  };
  const std::vector<NodeId> outputs = nodes_of(signature.outputs);
  // A signature that names no output, such as one that only resets a counter, does not say what it runs.
  return std::make_shared<Module>(whole, outputs.empty() || whole.is_translated()
                                             ? whole.main()
                                             : whole.main().needed_for(outputs, nodes_of(signature.inputs)));
}

std::shared_ptr<Document> read_document(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  auto document = std::make_shared<Document>();
  document->path = shown_as.empty() ? path : shown_as;
  document->mapped_files = with_intact_files([&] {
    document->file = read_graph_file(path);
    if (document->file.kind == FileKind::kTrace || document->file.kind == FileKind::kEvents)
      MappingScope::files().allow_growth();
    document->warnings = document->file.warnings;
    try {
      catalogue_graphs(*document);
    } catch (const FormatError& error) {
      throw FileError(document->path.string(), error.what());
    }
    return MappingScope::files();
  });
  MappingScope::rely_on(document->mapped_files);
  return document;
}

/// Null unless the file continues the one that was read.
std::shared_ptr<Document> read_rest(const Document& earlier, const std::filesystem::path& path) {
  std::optional<TraceLog> log = with_intact_files([&] {
    const Bytes content = read_file(path);
    MappingScope::files().allow_growth();
    return read_more(*earlier.log(), content);
  });
  if (!log) return nullptr;
  auto document = std::make_shared<Document>();
  document->path = earlier.path;
  document->file.kind = FileKind::kTrace;
  document->warnings = document->file.warnings = log->warnings;
  document->file.log = std::move(log);
  MappingScope::rely_on(earlier.mapped_files);
  catalogue_graphs(*document);
  return document;
}

/// For "step@optimized", where "step" is any name of a graph. Throws UsageError, which says why there is none.
int32_t find_named_form(const Document& document, const std::string& name, const std::string& form) {
  const int32_t graph = document.find_graph(name);
  const std::string wanted = document.graphs[graph].name + "@" + form;
  const auto found = std::ranges::find(document.graphs, wanted, &GraphEntry::name);
  if (found != document.graphs.end()) return static_cast<int32_t>(found - document.graphs.begin());
  const bool is_known = form == "optimized" || form.starts_with("xla");
  throw UsageError(
      fmt::format("{}: there is no graph '{}': {}", document.path.string(), wanted,
                  is_known ? why_not_run(document, graph, form == "optimized" ? Form::kOptimized : Form::kCompiled)
                           : "after the @ comes 'optimized' or 'xla'"));
}

/// `history` calls Keras's functions "train_step of Model.fit" and the like. The first word, with or without a trace's
/// number, means the first function with such a title, and those that are listed come first. Gives -1 if none has.
int32_t find_by_title(const Document& document, std::string_view name) {
  const std::string_view title = name.substr(0, name.rfind('#'));
  const std::string_view number = name.substr(title.size());
  const auto history = std::ranges::find_if(document.histories, [&](const FunctionHistory& each) {
    return each.title == title || each.title.substr(0, each.title.find(' ')) == title;
  });
  int32_t found = -1;
  for (int32_t index = 0; index < std::ssize(document.graphs); ++index) {
    const GraphEntry& entry = document.graphs[index];
    if (entry.history == history - document.histories.begin() && entry.form == Form::kTraced &&
        entry.name.ends_with(number) && (found < 0 || entry.failure < 0))
      found = index;
  }
  return found;
}

/// A graph whose profile has grown is drawn anew, with its new times.
void share_executions(const Document& earlier, Document& document) {
  std::unordered_map<std::string_view, const GraphEntry*> by_name;
  for (const GraphEntry& entry : earlier.graphs) by_name.emplace(entry.name, &entry);
  const bool is_same_run = earlier.log()->run.id == document.log()->run.id;
  for (GraphEntry& entry : document.graphs) {
    const auto found = entry.execution ? by_name.find(entry.name) : by_name.end();
    if (!is_same_run || found == by_name.end() || !found->second->execution ||
        found->second->execution->record_count() != entry.execution->record_count())
      continue;
    entry.module = found->second->module;
    entry.execution = found->second->execution;
  }
}

}  // namespace

std::shared_ptr<const Module> LazyModule::get() const {
  const std::lock_guard lock(mutex_);
  try {
    if (!module_)
      module_ = whole_ ? part_for(*whole_->get(), signature_)
                       : std::make_shared<Module>(translate_ ? translate_() : graph_def_);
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
  if (name.empty()) return main_graph;
  auto found = std::ranges::find(graphs, name, &GraphEntry::name);
  if (found == graphs.end()) found = std::ranges::find(graphs, name, &GraphEntry::function);
  if (found != graphs.end()) return static_cast<int32_t>(found - graphs.begin());
  for (int32_t index = static_cast<int32_t>(graphs.size()); index-- > 0;) {
    const GraphEntry& entry = graphs[index];
    const bool is_own_name = entry.trace >= 0 && entry.name.substr(0, entry.name.rfind('#')) == name;
    if (is_own_name || (entry.heading == name && (entry.failure < 0 || histories[entry.history].traces.empty())))
      return index;
  }
  if (const size_t at = name.rfind('@'); at != std::string::npos && at > 0)
    return find_named_form(*this, name.substr(0, at), name.substr(at + 1));
  if (const int32_t titled = find_by_title(*this, name); titled >= 0) return titled;
  std::vector<std::string> names;
  for (const GraphEntry& entry : graphs) names.push_back(entry.name);
  for (const FunctionHistory& history : histories) {
    const std::string word = history.title.substr(0, history.title.find(' '));
    if (word != history.title && std::ranges::count(names, word) == 0) names.push_back(word);
  }
  throw UsageError(
      fmt::format("{}: there is no graph '{}'; did you mean {}?", path.string(), name, nearest_names(name, names)));
}

int32_t Document::find_form(int32_t graph, Form form) const {
  const auto found = std::ranges::find_if(graphs, [&](const GraphEntry& entry) {
    return entry.execution && entry.execution == graphs[graph].execution && entry.form == form;
  });
  return found != graphs.end() ? static_cast<int32_t>(found - graphs.begin()) : -1;
}

int32_t Document::find_listed_graph(const std::string& name) const {
  return name.empty() && !graphs.empty() ? first_graph : find_graph(name);
}

std::string Document::title_of(const GraphEntry& entry) const {
  return entry.name == "main" ? printable(path.filename().string()) : entry.name;
}

SourceLine Document::line_of(const GraphEntry& entry, const Graph& graph, NodeId node) const {
  if (entry.trace < 0 && entry.failure < 0) return {};
  const auto& all = (entry.trace >= 0 ? log()->traces[entry.trace] : log()->failures[entry.failure].trace).lines;
  const auto lines = all.find(graph.name());
  const NodeId stored = node - graph.argument_count();
  return lines != all.end() && stored >= 0 && stored < std::ssize(lines->second) ? lines->second[stored] : SourceLine{};
}

std::shared_ptr<const Document> open_document(const std::filesystem::path& path,
                                              const std::filesystem::path& shown_as) {
  return read_document(path, shown_as);
}

std::shared_ptr<const Document> reopen_trace(const Document& earlier, const std::filesystem::path& path) {
  const std::filesystem::path& file = path.empty() ? earlier.path : path;
  std::shared_ptr<Document> document = earlier.is_withdrawn ? nullptr : read_rest(earlier, file);
  if (!document) document = read_document(file, earlier.path);
  if (document->file.kind != FileKind::kTrace) return document;
  document->mapped_files.add(earlier.mapped_files);
  const auto& traces = document->log()->traces;
  for (size_t trace = 0; trace < std::min(traces.size(), earlier.log()->traces.size()); ++trace) {
    const TraceRecord& before = earlier.log()->traces[trace];
    if (document->graphs[document->graph_of_trace[trace]].execution) continue;
    if (traces[trace].memo == before.memo || traces[trace].graph_def.view() == before.graph_def.view())
      document->graphs[document->graph_of_trace[trace]].module = earlier.graphs[earlier.graph_of_trace[trace]].module;
  }
  for (size_t failure = 0; failure < std::min(document->graph_of_failure.size(), earlier.graph_of_failure.size());
       ++failure) {
    if (document->log()->failures[failure].trace.memo == earlier.log()->failures[failure].trace.memo)
      document->graphs[document->graph_of_failure[failure]].module =
          earlier.graphs[earlier.graph_of_failure[failure]].module;
  }
  share_executions(earlier, *document);
  return document;
}

}  // namespace tracescope::inline app
