#include "engine/tracing/recording.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "engine/core/context.h"
#include "engine/core/runtime.h"
#include "engine/tracing/concrete_function.h"
#include "engine/tracing/graph_export.h"
#include "formats/support/system.h"
#include "formats/trace/run_files.h"

namespace tracescope {
namespace {

constexpr std::string_view kRecordedEngine = "built-in engine";

std::atomic<Recording*> active_recording = nullptr;

TraceRecord graph_record(const OpGraph& graph, int32_t function) {
  TraceRecord record;
  record.function = function;
  record.graph_def = Bytes(to_graph_def(graph, Annotations::kAll));
  for (const NodeId input : graph.inputs()) record.inputs.push_back(graph.node(input).name);
  for (const Endpoint output : graph.outputs) record.outputs.push_back(graph.tensor_name(output));
  record.lines = source_lines(graph);
  record.name = graph.function_name();
  return record;
}

TraceRecord trace_record(const ConcreteFunction& function, int32_t owner) {
  TraceRecord record = graph_record(*function.graph, owner);
  record.signature = function.signature;
  record.called_at = function.traced_at;
  record.seconds = function.seconds;
  record.created_variables = function.created_variables;
  return record;
}

}  // namespace

void write_history(const std::filesystem::path& path, std::span<const std::shared_ptr<ConcreteFunction>> traces) {
  TraceWriter writer(path, kRecordedEngine, "");
  if (!traces.empty()) writer.add(traces[0]->owner);
  for (const auto& trace : traces) writer.add(trace_record(*trace, 0));
}

template <typename Write>
void Recording::write(Write write_records, Opens opens) {
  const std::lock_guard lock(mutex_);
  if (process_id() != process_id_) become_worker();
  if (has_stopped_ || (!writer_ && opens == Opens::kNo)) return;
  try {
    if (!writer_) writer_ = std::make_unique<TraceWriter>(path_, kRecordedEngine, script_, run_);
    while (written_sources_ < sources_.size()) writer_->add(sources_[written_sources_++]);
    write_records();
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "tracescope: warning: recording stopped: %s\n", problem.what());
    has_stopped_ = true;
  }
}

Recording::Recording(const std::filesystem::path& path, std::string_view script, ValueBudget budget, RunIdentity run)
    : script_(script), budget_(budget), run_(std::move(run)), process_id_(process_id()) {
  if (active_recording != nullptr) fail(ErrorKind::kRuntime, "A recording is already in progress");
  if (run_.id.empty()) run_.id = new_run_id();
  if (!run_.is_worker) writer_ = std::make_unique<TraceWriter>(path, kRecordedEngine, script, run_);
  // The program may change its folder before it starts a worker.
  path_ = std::filesystem::absolute(path);
  active_recording = this;
  listen_to_eager_prints([](std::string_view text, bool to_stderr) {
    if (Recording* recording = active()) recording->output(OutputPhase::kRunTime, text, to_stderr);
  });
  // `exit` destroys nothing on the stack.
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (Recording* recording = active()) recording->stop();
  });
}

Recording::~Recording() {
  listen_to_eager_prints(nullptr);
  active_recording = nullptr;
  stop();
}

Recording* Recording::active() { return active_recording; }

/// A forked child numbers its records apart from its parent, so it must not add to the same file.
void Recording::become_worker() {
  process_id_ = process_id();
  run_.is_worker = true;
  writer_.reset();
  written_sources_ = 0;
  value_bytes_ = 0;
  functions_.clear();
  traces_.clear();
}

void Recording::stop() {
  write(
      [&] {
        writer_->end();
        has_stopped_ = true;
      },
      Opens::kNo);
}

int32_t Recording::source(const std::string& path, const std::function<std::string()>& read) {
  std::unique_lock lock(mutex_);
  const auto position = [&] { return std::ranges::find(sources_, path, &SourceFile::path) - sources_.begin(); };
  if (position() == std::ssize(sources_)) {
    lock.unlock();
    std::string text = read();
    lock.lock();
    if (position() == std::ssize(sources_)) sources_.push_back({path, std::move(text)});
  }
  const auto index = static_cast<int32_t>(position());
  lock.unlock();
  write([] {}, Opens::kNo);
  return index;
}

std::string Recording::describe(SourceLine place) const {
  const std::lock_guard lock(mutex_);
  if (!place.is_known() || place.source >= std::ssize(sources_)) return "";
  return fmt::format("{}:{}", sources_[place.source].path, place.line);
}

int32_t Recording::ensure_function(uint64_t owner_id, const FunctionRecord& owner) {
  if (!functions_.contains(owner_id)) functions_[owner_id] = writer_->add(owner);
  return functions_[owner_id];
}

void Recording::layer(LayerNote note) {
  const auto& graph = current_graph();
  const std::lock_guard lock(mutex_);
  if (graph) layers_by_graph_[graph->id()].push_back(std::move(note));
}

std::shared_ptr<const ModelNotes> Recording::notes_for(const OpGraph& graph) const {
  if (layers_by_graph_.empty()) return nullptr;
  auto notes = std::make_shared<ModelNotes>();
  std::set<uint64_t> seen = {graph.id()};
  for (std::vector<const OpGraph*> pending = {&graph}; !pending.empty();) {
    const OpGraph& next = *pending.back();
    pending.pop_back();
    if (const auto found = layers_by_graph_.find(next.id()); found != layers_by_graph_.end())
      notes->layers.insert(notes->layers.end(), found->second.begin(), found->second.end());
    for (const auto& [name, body] : next.functions()) {
      if (seen.insert(body->id()).second) pending.push_back(body.get());
    }
  }
  return notes;
}

Recording::RecordedTrace& Recording::ensure_trace(const ConcreteFunction& function) {
  if (const auto known = traces_.find(function.graph->id()); known != traces_.end()) return known->second;
  TraceRecord record = trace_record(function, ensure_function(function.owner_id, function.owner));
  record.notes = notes_for(*function.graph);
  return traces_[function.graph->id()] = {writer_->add(record), 0};
}

void Recording::trace(const ConcreteFunction& function) {
  write([&] { ensure_trace(function); });
}

std::optional<std::vector<InputValue>> Recording::snapshot(std::span<const Tensor> inputs) {
  std::vector<InputValue> values;
  std::map<const void*, int32_t> variables;
  int64_t bytes = 0;
  for (const Tensor& input : inputs) {
    if (input.is_symbolic()) return std::nullopt;
    InputValue entry{input.value()};
    if (is_variable_handle(entry.value)) {
      entry.variable = variables.emplace(entry.value.data(), variables.size() + 1).first->second;
      entry.value = Array(state_of(entry.value).value);
    }
    if (!is_element_type(entry.value.dtype())) return std::nullopt;
    bytes += entry.value.byte_size();
    values.push_back(std::move(entry));
  }
  if (bytes > std::min(budget_.bytes_per_call, budget_.total_bytes - value_bytes_)) return std::nullopt;
  value_bytes_ += bytes;
  return values;
}

void Recording::call(const ConcreteFunction& function, bool traced, std::span<const Tensor> inputs) {
  const SourceLine called_at = current_source_line();
  write([&] {
    RecordedTrace& trace = ensure_trace(function);
    std::optional<std::vector<InputValue>> values;
    if (executing_eagerly() && trace.calls_with_values < budget_.calls_per_trace) values = snapshot(inputs);
    if (values) ++trace.calls_with_values;
    writer_->add(CallRecord{trace.index, traced, !executing_eagerly(), called_at}, values ? &*values : nullptr);
  });
}

void Recording::rejection(uint64_t owner_id, const FunctionRecord& owner, std::string reason) {
  const SourceLine called_at = current_source_line();
  write([&] { writer_->add(RejectionRecord{ensure_function(owner_id, owner), called_at, std::move(reason)}); });
}

void Recording::explicit_graph(const OpGraph& graph, const std::string& name, SourceLine defined_at) {
  write([&] { writer_->add(graph_record(graph, writer_->add(FunctionRecord{name, defined_at, true}))); });
}

void Recording::output(OutputPhase phase, std::string_view text, bool to_stderr) {
  OutputRecord record{phase, std::string(text), to_stderr, current_source_line()};
  if (const auto graph = phase == OutputPhase::kTraceTime ? current_graph() : nullptr) {
    record.graph = graph->function_name();
    record.ops_before = graph->size() - static_cast<int32_t>(graph->parameters.size() + graph->captures().size());
  }
  write([&] { writer_->add(record); }, phase == OutputPhase::kEager ? Opens::kNo : Opens::kYes);
}

void Recording::conversion(const ConversionRecord& conversion) {
  write([&] { writer_->add(conversion); });
}

void Recording::error(const ErrorRecord& error) {
  write([&] { writer_->add(error); });
}

}  // namespace tracescope
