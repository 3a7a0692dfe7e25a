#include "formats/tensorflow/event_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/graph/module.h"
#include "formats/keras/keras_model.h"
#include "formats/profile/run_metadata.h"
#include "formats/proto/in_place/event_log.pb.h"
#include "formats/proto/in_place/run_metadata.pb.h"
#include "formats/system/error.h"
#include "formats/wire/graph_fields.h"
#include "formats/wire/records.h"

namespace tracescope::inline formats {
namespace {

class EventReader {
 public:
  EventReader(const Bytes& content, const std::string& run, GraphFile& file)
      : content_(content), run_(run), file_(file) {}

  void read(std::string_view event) {
    for (WireReader reader(event); const auto field = reader.next();) {
      if (field->holds_bytes(proto::LogEvent::kGraphDefFieldNumber)) add(field->bytes, "graph");
      if (field->holds_bytes(proto::LogEvent::kMetaGraphDefFieldNumber))
        add(field_at(field->bytes, {fields::kMetaGraphGraph}), "meta graph");
      if (field->holds_bytes(proto::LogEvent::kTaggedRunFieldNumber)) {
        add_step_stats(content_.slice(field_at(field->bytes, {proto::TaggedRun::kRunMetadataFieldNumber})),
                       std::string(field_at(field->bytes, {proto::TaggedRun::kTagFieldNumber})), run_, file_);
      }
      if (!field->holds_bytes(proto::LogEvent::kSummaryFieldNumber)) continue;
      for (WireReader values(field->bytes); const auto value = values.next();) {
        if (value->holds_bytes(proto::LogSummary::kValuesFieldNumber)) read_summary_value(value->bytes);
      }
    }
  }

 private:
  void read_summary_value(std::string_view value) {
    // A writer may give a tag's plugin only with its first value.
    const std::string_view tag = field_at(value, {proto::SummaryValue::kTagFieldNumber});
    const std::string_view plugin =
        field_at(value, {proto::SummaryValue::kMetadataFieldNumber, proto::SummaryMetadata::kPluginFieldNumber,
                         proto::SummaryPlugin::kNameFieldNumber});
    if (plugin == "graph_keras_model")
      add_layers(field_at(value, {proto::SummaryValue::kTensorFieldNumber, proto::SummaryTensor::kStringsFieldNumber}),
                 tag);
    if (plugin == "graph_run_metadata_graph" || plugin == "graph_run_metadata") graph_tags_.insert(tag);
    if (!graph_tags_.contains(tag)) return;
    for (WireReader reader(
             field_at(value, {proto::SummaryValue::kTensorFieldNumber, proto::SummaryTensor::kStringsFieldNumber}));
         const auto field = reader.next();) {
      if (!field->holds_bytes(proto::RunMetadata::kFunctionGraphsFieldNumber)) continue;
      const std::string_view graph_def =
          field_at(field->bytes, {proto::FunctionGraphs::kBeforeOptimizationFieldNumber});
      if (!add(graph_def, tag)) continue;
      file_.graphs.back().is_eager_op = wraps_one_op(graph_def);
      file_.graphs.back().optimized =
          content_.slice(field_at(field->bytes, {proto::FunctionGraphs::kAfterOptimizationFieldNumber}));
    }
  }

  void add_layers(std::string_view description, std::string_view tag) {
    if (!seen_.insert(description).second) return;
    try {
      StoredGraph& graph = add_keras_model(description, KerasWeights({}), file_);
      graph.run = run_;
      graph.signatures[0].name = (run_.empty() ? "" : run_ + "/") + std::string(tag);
    } catch (const FormatError& error) {
      file_.warnings.push_back(std::string("skipped a Keras model in the log: ") + error.what());
    }
  }

  bool add(std::string_view graph_def, std::string_view name) {
    if (count_nodes(graph_def) == 0 || !seen_.insert(graph_def).second) return false;
    file_.graphs.push_back({content_.slice(graph_def), std::string(name), run_});
    return true;
  }

  const Bytes& content_;
  const std::string& run_;
  GraphFile& file_;
  std::set<std::string_view> graph_tags_;
  std::set<std::string_view> seen_;
};

}  // namespace

void add_event_log(const Bytes& content, const std::string& run, GraphFile& file) {
  RecordReader records(content.view());
  EventReader events(content, run, file);
  int64_t unreadable = 0;
  for (bool is_first = true; const auto record = records.next(); is_first = false) {
    // An event starts with its time, a double in field 1. A tf.train.Example starts with a message there.
    if (is_first && record->starts_with('\x0a')) throw FormatError("it is a TFRecord file of data, not an event log");
    try {
      events.read(*record);
    } catch (const FormatError&) {
      ++unreadable;
    }
  }
  const std::string subject = run.empty() ? "the log" : "the log of " + run;
  if (unreadable > 0)
    file.warnings.push_back(fmt::format("{} has {} unreadable events, which were skipped", subject, unreadable));
  if (records.ending() == RecordReader::Ending::kClean) return;
  file.warnings.push_back(fmt::format("{} is {} at byte {}; only what comes before is shown", subject,
                                      records.ending() == RecordReader::Ending::kCutShort ? "cut short" : "damaged",
                                      records.offset()));
}

std::string event_log_of(std::string_view graph_def, double wall_time) {
  constexpr char kWallTimeTag = proto::LogEvent::kWallTimeFieldNumber << 3 | 1;
  const auto event = [&](uint32_t field, std::string_view content) {
    std::string message(1, kWallTimeTag);
    message.append(reinterpret_cast<const char*>(&wall_time), sizeof(wall_time));
    append_bytes_field(message, field, content);
    return frame_record(message);
  };
  return event(proto::LogEvent::kFileVersionFieldNumber, "brain.Event:2") +
         (graph_def.empty() ? "" : event(proto::LogEvent::kGraphDefFieldNumber, graph_def));
}

}  // namespace tracescope::inline formats
