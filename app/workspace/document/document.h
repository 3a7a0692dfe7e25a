#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/findings/retrace_causes.h"
#include "formats/facts/model_facts.h"
#include "formats/graph/module.h"
#include "formats/reader/graph_file.h"
#include "formats/system/error.h"
#include "formats/system/mapped_file.h"

namespace tracescope::inline app {

/// A GraphDef that is indexed when it is first needed. Thread-safe.
class LazyModule {
 public:
  LazyModule(Bytes graph_def, std::string file_name)
      : graph_def_(std::move(graph_def)), file_name_(std::move(file_name)) {}
  /// `translate` makes the GraphDef, or throws FormatError.
  LazyModule(std::function<Bytes()> translate, std::string file_name)
      : translate_(std::move(translate)), file_name_(std::move(file_name)) {}
  /// The part of `whole` that a signature runs.
  LazyModule(std::shared_ptr<const LazyModule> whole, ServingSignature signature)
      : whole_(std::move(whole)), signature_(std::move(signature)) {}

  /// Throws FileError.
  std::shared_ptr<const Module> get() const;
  /// The module that this one is a part of, or else this one. Throws FileError.
  std::shared_ptr<const Module> whole() const { return whole_ ? whole_->get() : get(); }
  /// Null unless it is the part for one.
  const ServingSignature* signature() const { return whole_ ? &signature_ : nullptr; }

 private:
  Bytes graph_def_;
  std::function<Bytes()> translate_;
  std::string file_name_;
  std::shared_ptr<const LazyModule> whole_;
  ServingSignature signature_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Module> module_;
};

class Execution;

/// Remembers a graph's facts for as long as anyone holds them, so that it is analysed once. A copy starts empty.
struct FactsCache {
  FactsCache() = default;
  FactsCache(const FactsCache& /*other*/) {}
  FactsCache& operator=(const FactsCache& /*other*/) {
    by_request.clear();
    return *this;
  }

  std::mutex mutex;
  /// By whether calls are opened, and by the input shapes that were given.
  std::map<std::pair<bool, std::map<std::string, std::string>>, std::weak_ptr<const ModelFacts>> by_request;
};

/// A graph as it was traced or stored, or what TensorFlow's optimiser or XLA made of it.
enum class Form : uint8_t { kTraced, kOptimized, kCompiled };

/// One graph that can be shown.
struct GraphEntry {
  std::string name;     ///< Unique and printable; what `--graph` takes.
  std::string heading;  ///< What the window lists it under.
  std::shared_ptr<const LazyModule> module;
  std::string function;       ///< Which of the module's functions it is; empty for its top-level graph.
  int32_t trace = -1;         ///< Index into the log's traces.
  int32_t history = -1;       ///< Index into the document's histories.
  bool infers_shapes = true;  ///< False for a graph that is only a picture, whose ops may have extra inputs.
  GraphOrigin origin;
  int32_t failure = -1;  ///< Index into the log's failures, if it is the graph of a trace that raised.
  std::shared_ptr<const Execution> execution;  ///< Shared by all its forms; null if nothing is known of its runs.
  Form form = Form::kTraced;
  int64_t program = 0;         ///< Of a compiled form: XLA's number for it.
  mutable FactsCache facts{};  ///< Only `facts_of` uses it.

  /// Lives as long as the module. Throws FileError.
  const Graph& graph() const;
};

/// An opened file. Immutable, so any thread may read it.
struct Document {
  std::filesystem::path path;  ///< As the user gave it: for a traced script, the script.
  GraphFile file;
  std::vector<GraphEntry> graphs;
  /// What the user came for. In a trace, that is the caught call's graph, the train step, or else the function that did
  /// most of the work, at the trace that served most calls. -1 if a trace recorded no graph.
  int32_t main_graph = -1;
  /// The same, except that in a trace it is the first trace of the function that was retraced most.
  int32_t first_graph = -1;
  int32_t first_stored_graph = -1;  ///< The file's first GraphDef, whole; -1 for a trace.
  std::vector<FunctionHistory> histories;
  std::vector<int32_t> graph_of_trace;
  std::vector<int32_t> graph_of_failure;
  std::vector<int64_t> op_count_of_trace;
  std::vector<std::string> warnings;
  bool waits_for_run = false;  ///< It is a script that is only shown.
  /// What its graphs point into. Work on the document must rely on them, as opening it does.
  MappedFiles mapped_files;
  bool is_withdrawn = false;  ///< It only holds the place of one whose file changed under it.

  /// Null unless the file has traces.
  const TraceLog* log() const { return file.log ? &*file.log : nullptr; }
  /// False for a saved model, and for the traces that a function in a notebook holds.
  bool has_calls() const { return file.kind == FileKind::kTrace && !(log()->calls.empty() && log()->script.empty()); }
  /// The graph of that name, or with an empty name `main_graph`. The name of a function or run means its last.
  /// Throws UsageError, with the nearest names, or FileError if there is no graph at all.
  int32_t find_graph(const std::string& name) const;
  /// The same, but with an empty name `first_graph`, which `info`, `ops`, `diff` and `run` take.
  int32_t find_listed_graph(const std::string& name) const;
  /// The first graph that is that form of the given one, or -1.
  int32_t find_form(int32_t graph, Form form) const;
  /// Printable: a trace's name, or else the file's.
  std::string title_of(const GraphEntry& entry) const;
  /// The line that made a node of one of the entry's graphs.
  SourceLine line_of(const GraphEntry& entry, const Graph& graph, NodeId node) const;
};

/// `shown_as` replaces the path in the document and in messages. Throws FileError.
[[nodiscard]] std::shared_ptr<const Document> open_document(const std::filesystem::path& path,
                                                            const std::filesystem::path& shown_as = {});
/// Opens a trace file anew, from `path` if that is not the document's. If the file has only grown, only what was added
/// is parsed. Traces that are as they were share their modules with `earlier`. Throws FileError.
[[nodiscard]] std::shared_ptr<const Document> reopen_trace(const Document& earlier,
                                                           const std::filesystem::path& path = {});

}  // namespace tracescope::inline app
