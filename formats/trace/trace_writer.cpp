#include "formats/trace/trace_writer.h"

#include <cstdio>

#include "formats/graph/proto_convert.h"
#include "formats/proto/trace.pb.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"
#include "formats/trace/run_files.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

void to_proto(SourceLine place, proto::SourceLine& message) {
  message.set_source(place.source);
  message.set_line(place.line);
}

void to_proto(const ArgumentType& type, proto::ArgumentType& message) {
  message.set_kind(static_cast<proto::ArgumentType::Kind>(type.kind));
  message.set_name(type.name);
  if (type.is_graph_input()) {
    message.set_dtype(tracescope::to_proto(type.tensor.dtype));
    tracescope::to_proto(type.tensor.shape, *message.mutable_shape());
  }
  message.set_text(type.text);
  message.set_identity(type.identity);
  for (const ArgumentType& child : type.children) to_proto(child, *message.add_children());
}

void to_proto(const ModelNotes& notes, proto::TraceMade& message) {
  const auto store = [](const auto& entry, proto::NamedText& stored) {
    stored.set_name(entry.first);
    stored.set_text(entry.second);
  };
  for (const LayerNote& layer : notes.layers) {
    auto& stored = *message.add_layers();
    stored.set_scope(layer.scope);
    stored.set_name(layer.name);
    stored.set_type(layer.type);
    for (const auto& setting : layer.settings) store(setting, *stored.add_settings());
    to_proto(layer.made_at, *stored.mutable_made_at());
    stored.set_is_model(layer.is_model);
  }
  for (const auto& path : notes.variable_paths) store(path, *message.add_variable_paths());
}

void to_proto(const TraceRecord& trace, proto::TraceMade& message) {
  message.set_function(trace.function);
  for (const ArgumentType& parameter : trace.signature) to_proto(parameter, *message.add_parameters());
  message.set_graph_def(trace.graph_def.view().data(), trace.graph_def.size());
  for (const std::string& input : trace.inputs) message.add_inputs(input);
  for (const std::string& output : trace.outputs) message.add_outputs(output);
  for (const auto& [function, lines] : trace.lines) {
    auto& stored = *message.add_lines();
    stored.set_function(function);
    for (const SourceLine place : lines) {
      stored.add_source(place.source);
      stored.add_line(place.line);
    }
  }
  to_proto(trace.called_at, *message.mutable_called_at());
  message.set_seconds(trace.seconds);
  message.set_name(trace.name);
  if (trace.notes) to_proto(*trace.notes, message);
  message.set_created_variables(trace.created_variables);
  message.set_device(trace.device);
  message.set_captured_variables(trace.captured_variables);
  message.set_captured_tensors(trace.captured_tensors);
}

/// The file's header and its first record.
std::string trace_opening(std::string_view engine, std::string_view script, const RunIdentity& run) {
  std::string header(kTraceMagic);
  header.append(reinterpret_cast<const char*>(&kTraceVersion), sizeof(kTraceVersion));
  proto::TraceRecord record;
  record.mutable_run()->set_engine(std::string(engine));
  record.mutable_run()->set_script(std::string(script));
  record.mutable_run()->set_run_id(run.id);
  record.mutable_run()->set_is_worker(run.is_worker);
  record.mutable_run()->set_catches_nan(run.catches_nan);
  return header + frame_record(serialize(record));
}

/// A folder that can be written but not listed has none, and `history` says that it cannot look there.
std::vector<std::filesystem::path> workers_beside(const std::filesystem::path& path, const RunIdentity& run) {
  try {
    return find_worker_files(path, run).of_run;
  } catch (const FileError&) {
    return {};
  }
}

}  // namespace

TraceWriter::TraceWriter(const std::filesystem::path& path, std::string_view engine, std::string_view script,
                         const RunIdentity& run)
    : place_(std::filesystem::absolute(path)), run_(run) {
  const std::string opening = trace_opening(engine, script, run);
  if (!run.is_worker) file_ = ClaimedFile::replace(path, opening, {kTraceMagic, "a trace", set_aside_if_caught});
  if (file_) return;
  for (int attempt = 1; !file_; ++attempt) file_ = ClaimedFile::create(side_file(path, attempt), opening);
  if (run.is_worker) return;
  std::fprintf(stderr, "tracescope: warning: another program is recording to %s, so this one records to %s\n",
               printable(path.string()).c_str(), printable(file_->path().string()).c_str());
}

int32_t TraceWriter::add(const SourceFile& source) {
  proto::TraceRecord record;
  record.mutable_source()->set_path(source.path);
  record.mutable_source()->set_text(source.text);
  append(serialize(record));
  return source_count_++;
}

int32_t TraceWriter::add(const FunctionRecord& function) {
  proto::TraceRecord record;
  auto& message = *record.mutable_function();
  message.set_name(function.name);
  to_proto(function.defined_at, *message.mutable_defined_at());
  message.set_explicit_graph(function.explicit_graph);
  message.set_has_input_signature(function.has_input_signature);
  message.set_reduce_retracing(function.reduce_retracing);
  message.set_jit_compile(function.jit_compile);
  message.set_origin(static_cast<proto::FunctionDefined::Origin>(function.origin));
  append(serialize(record));
  return function_count_++;
}

int32_t TraceWriter::add(const TraceRecord& trace) {
  proto::TraceRecord record;
  to_proto(trace, *record.mutable_trace());
  append(serialize(record));
  return trace_count_++;
}

void TraceWriter::keep(const KeptValue& value, proto::KeptValue& message) {
  constexpr size_t kPieceBytes = size_t{4} << 20;
  // A record must stay below protobuf's limit of 2 GiB, however many values it has.
  constexpr int64_t kMostInlineBytes = int64_t{1} << 30;
  const Array& array = value.value;
  message.set_variable(value.variable);
  message.set_is_optional(value.is_optional);
  for (const Array& component : value.components) keep({component}, *message.add_components());
  if (!array.has_value()) return message.set_is_opaque(!value.is_optional);
  const bool is_text = array.dtype() == DType::kString;
  const bool has_room = inline_bytes_ + array.byte_size() <= kMostInlineBytes;
  if (array.size() == 0 || (has_room && (is_text || static_cast<size_t>(array.byte_size()) <= kPieceBytes))) {
    inline_bytes_ += array.byte_size();
    return to_proto(array, *message.mutable_tensor());
  }
  if (is_text) return message.set_is_opaque(true);
  message.mutable_tensor()->set_dtype(to_proto(array.dtype()));
  to_proto(array.shape(), *message.mutable_tensor()->mutable_tensor_shape());
  message.set_first_piece(piece_count_);
  const std::string_view bytes(static_cast<const char*>(array.data()), array.size() * dtype_size(array.dtype()));
  for (size_t start = 0; start < bytes.size(); start += kPieceBytes, ++piece_count_) {
    std::string payload;
    append_bytes_field(payload, proto::TraceRecord::kPieceFieldNumber, bytes.substr(start, kPieceBytes));
    append(payload);
  }
  message.set_piece_count(piece_count_ - message.first_piece());
}

int32_t TraceWriter::add(const CallRecord& call, const std::vector<KeptValue>* values) {
  proto::TraceRecord record;
  auto& message = *record.mutable_call();
  inline_bytes_ = 0;
  message.set_trace(call.trace);
  message.set_traced(call.traced);
  message.set_while_tracing(call.while_tracing);
  to_proto(call.called_at, *message.mutable_called_at());
  message.set_not_kept(static_cast<proto::CallMade::NotKept>(call.not_kept));
  if (values != nullptr) {
    message.set_has_values(true);
    for (const KeptValue& value : *values) keep(value, *message.add_values());
  }
  append(serialize(record));
  return call_count_++;
}

void TraceWriter::end_call(int32_t call, const std::vector<KeptValue>* values, const CallEnding& ending,
                           Finiteness worst, bool is_caught) {
  proto::TraceRecord record;
  auto& message = *record.mutable_ending();
  inline_bytes_ = 0;
  message.set_call(call);
  message.set_worst(static_cast<proto::CallEnded::Finiteness>(worst));
  message.set_is_caught(is_caught);
  if (values != nullptr) {
    message.set_has_values(true);
    for (const KeptValue& value : *values) keep(value, *message.add_values());
  }
  for (const OutsideOp& op : ending.outside) {
    auto& stored = *message.add_outside();
    stored.set_place(op.place);
    stored.set_type(op.type);
    stored.set_output_count(op.output_count);
    for (const KeptValue& value : op.values) keep(value, *stored.add_values());
  }
  for (const Outcome& outcome : ending.outcomes) {
    auto& stored = *message.add_outcomes();
    stored.set_index(outcome.index);
    stored.set_is_variable(outcome.is_variable);
    stored.set_size(outcome.size);
    stored.set_stride(outcome.stride);
    to_proto(outcome.sample, *stored.mutable_sample());
    stored.set_nan_count(outcome.nan_count);
    stored.set_infinity_count(outcome.infinity_count);
  }
  append(serialize(record));
}

void TraceWriter::add(const FailureRecord& failure) {
  proto::TraceRecord record;
  to_proto(failure.trace, *record.mutable_failure()->mutable_trace());
  record.mutable_failure()->set_error(failure.error);
  to_proto(failure.raised_at, *record.mutable_failure()->mutable_raised_at());
  append(serialize(record));
}

void TraceWriter::add(const RejectionRecord& rejection) {
  proto::TraceRecord record;
  auto& message = *record.mutable_rejection();
  message.set_function(rejection.function);
  to_proto(rejection.called_at, *message.mutable_called_at());
  message.set_reason(rejection.reason);
  append(serialize(record));
}

void TraceWriter::add(const OutputRecord& output) {
  proto::TraceRecord record;
  auto& message = *record.mutable_output();
  message.set_phase(static_cast<proto::OutputWritten::Phase>(output.phase));
  message.set_text(output.text);
  message.set_to_stderr(output.to_stderr);
  to_proto(output.written_at, *message.mutable_written_at());
  message.set_graph(output.graph);
  message.set_ops_before(output.ops_before);
  append(serialize(record));
}

void TraceWriter::add(const ConversionRecord& conversion) {
  proto::TraceRecord record;
  to_proto(conversion.defined_at, *record.mutable_conversion()->mutable_defined_at());
  record.mutable_conversion()->set_code(conversion.code);
  record.mutable_conversion()->mutable_lines()->Add(conversion.lines.begin(), conversion.lines.end());
  append(serialize(record));
}

void TraceWriter::add(const ErrorRecord& error) {
  proto::TraceRecord record;
  auto& message = *record.mutable_error();
  message.set_summary(error.summary);
  message.set_traceback(error.traceback);
  message.set_kind(static_cast<proto::ErrorRaised::ScriptFault>(error.kind));
  to_proto(error.raised_at, *message.mutable_raised_at());
  append(serialize(record));
}

void TraceWriter::try_to_warn(const std::string& text) {
  proto::TraceRecord record;
  record.mutable_warning()->set_text(text);
  try {
    append(serialize(record));
  } catch (const FileError&) {
    return;
  }
}

void TraceWriter::end() {
  proto::TraceRecord record;
  for (const std::filesystem::path& worker : workers_beside(place_, run_)) {
    record.set_worker_file(worker.filename().string());
    append(serialize(record));
  }
  record.set_end(true);
  append(serialize(record));
}

void TraceWriter::append(const std::string& payload) { file_->append(frame_record(payload)); }

}  // namespace tracescope::inline formats
