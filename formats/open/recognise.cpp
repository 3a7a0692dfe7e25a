#include "formats/open/recognise.h"

#include <algorithm>

#include "formats/archive/zip_file.h"
#include "formats/checkpoint/checkpoint.h"
#include "formats/open/containers.h"
#include "formats/proto/in_place/hlo.pb.h"
#include "formats/proto/in_place/onnx.pb.h"
#include "formats/proto/in_place/run_metadata.pb.h"
#include "formats/proto/in_place/xplane.pb.h"
#include "formats/reader/graph_file.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

using namespace std::string_view_literals;

constexpr size_t kFurthestFirstOp = size_t{64} << 20;

/// The first such field before any damage.
std::optional<std::string_view> first_field(std::optional<std::string_view> message, uint32_t number) {
  try {
    for (WireReader reader(message.value_or("")); const auto field = reader.next();) {
      if (field->holds_bytes(number)) return field->bytes;
    }
  } catch (const FormatError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

/// A nested message, which is what stands in the same place in the other kinds of file, starts with a low byte.
bool is_name(std::optional<std::string_view> field) {
  return field && !field->empty() && static_cast<uint8_t>(field->front()) >= ' ';
}

bool is_graph_def(std::optional<std::string_view> message) {
  if (const auto node = first_field(message, fields::kGraphNode)) return is_name(first_field(node, fields::kNodeOp));
  const auto function = first_field(first_field(message, fields::kGraphLibrary), fields::kLibraryFunction);
  const auto signature = first_field(function, fields::kFunctionSignature);
  return is_name(first_field(signature, fields::kSignatureName)) && !is_name(first_field(function, fields::kNodeOp));
}

/// Text can happen to parse as fields, but a real node has the tag of its op, which is a control character.
bool has_op_tag(const InputFile& input) {
  return input.bytes().substr(0, kFurthestFirstOp).find('\x12') != std::string_view::npos;
}

/// GraphDef if no field tells.
FileKind text_message_kind(std::string_view text) {
  // Nested fields have these names too, but only ever after the outer field that tells.
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start), text.size());
    const std::string_view word = text.substr(start, end - start);
    if (word == "node" || word == "library") return FileKind::kGraphDef;
    if (word == "meta_info_def" || word == "graph_def") return FileKind::kMetaGraph;
    if (word == "saved_model_schema_version" || word == "meta_graphs") return FileKind::kSavedModel;
    if (end == text.size()) break;
    const size_t skipped_to =
        text[end] == '#' ? text.find('\n', end) : (text[end] == '"' ? text.find('"', end + 1) : end);
    start = std::min(skipped_to, text.size()) + 1;
  }
  return FileKind::kGraphDef;
}

}  // namespace

bool is_xspace(const InputFile& input) {
  const std::string_view plane_name =
      first_field(first_field(input.bytes(), proto::XSpace::kPlanesFieldNumber), proto::XPlane::kNameFieldNumber)
          .value_or("");
  return input.has_mark("\n") &&
         (plane_name.starts_with("/host:") || plane_name.starts_with("/device:") || plane_name == "Task Environment");
}

bool is_hlo(const InputFile& input) {
  // A module has its name, then that of its entry, then computations, whose instructions have opcodes.
  const auto is_module = [](std::optional<std::string_view> module) {
    const auto instruction = first_field(first_field(module, proto::HloModule::kComputationsFieldNumber),
                                         proto::HloComputation::kInstructionsFieldNumber);
    return is_name(first_field(module, proto::HloModule::kNameFieldNumber)) &&
           is_name(first_field(module, proto::HloModule::kEntryNameFieldNumber)) &&
           is_name(first_field(instruction, proto::HloInstruction::kOpcodeFieldNumber));
  };
  return input.has_mark("\n") &&
         (is_module(input.bytes()) || is_module(first_field(input.bytes(), proto::HloProto::kModuleFieldNumber)));
}

bool is_run_metadata(const InputFile& input) {
  const auto device = first_field(first_field(first_field(input.bytes(), proto::RunMetadata::kStepStatsFieldNumber),
                                              proto::StepStats::kDevicesFieldNumber),
                                  proto::DeviceStats::kNameFieldNumber);
  const auto function = first_field(input.bytes(), proto::RunMetadata::kFunctionGraphsFieldNumber);
  return (device.value_or("").starts_with('/') ||
          is_graph_def(first_field(input.bytes(), proto::RunMetadata::kPartitionGraphsFieldNumber)) ||
          is_graph_def(first_field(function, proto::FunctionGraphs::kBeforeOptimizationFieldNumber))) &&
         has_op_tag(input);
}

bool is_binary_graph_def(const InputFile& input) { return is_graph_def(input.bytes()) && has_op_tag(input); }

bool is_binary_meta_graph(const InputFile& input) {
  return is_graph_def(first_field(input.bytes(), fields::kMetaGraphGraph)) && has_op_tag(input);
}

bool is_binary_saved_model(const InputFile& input) {
  const auto meta_graph = first_field(input.bytes(), fields::kSavedModelMetaGraph);
  return is_graph_def(first_field(meta_graph, fields::kMetaGraphGraph)) && has_op_tag(input);
}

bool is_text_meta_graph(const InputFile& input) { return text_message_kind(input.text()) == FileKind::kMetaGraph; }

bool is_text_saved_model(const InputFile& input) { return text_message_kind(input.text()) == FileKind::kSavedModel; }

bool is_zip_archive(const InputFile& input) { return input.has_mark("PK\x03\x04"); }

bool is_keras_archive(const InputFile& input) {
  // A zip file lists its members at its end.
  const size_t listing = input.bytes().size() - std::min<size_t>(input.bytes().size(), 1 << 16);
  return is_zip_archive(input) && input.bytes().find("model.weights.h5", listing) != std::string_view::npos;
}

bool is_pytorch_archive(const InputFile& input) {
  if (!is_zip_archive(input)) return false;
  bool has_pickle = false;
  for (const std::filesystem::path member : zip_member_names(input.bytes())) {
    if (is_named_like_model(member)) return false;
    has_pickle |= member.filename() == "data.pkl";
  }
  return has_pickle;
}

bool is_checkpoint_part(const InputFile& input) {
  return input.has_mark("model_checkpoint_path") || input.bytes().ends_with(kCheckpointIndexEnding) ||
         input.name().find(".data-0") != std::string::npos;
}

bool is_onnx_model(const InputFile& input) {
  // An ONNX model starts with its version number.
  constexpr uint32_t kOnnxGraph = proto::onnx::Model::kGraphFieldNumber;
  return input.has_mark("\x08") &&
         (first_field(input.bytes(), kOnnxGraph).has_value() || input.name().ends_with(".onnx"));
}

bool is_saved_model_side_file(const InputFile& input) {
  return input.name() == "fingerprint.pb" || input.name() == "keras_metadata.pb";
}

bool is_web_page(const InputFile& input) {
  const std::string start = lowercased(input.bytes().substr(0, 256));
  return start.find("<!doctype html") != std::string::npos || start.starts_with("<html");
}

std::string explain_unrecognised_binary(std::string_view content) {
  constexpr std::string_view kKinds =
      "GraphDef, MetaGraphDef, SavedModel, event log or trace, nor a Keras, TensorFlow Lite or ONNX model";
  try {
    for (WireReader reader(content); reader.next();) {
    }
  } catch (const FormatError& error) {
    if ("\x0a\x08\x12"sv.find(content[0]) != std::string_view::npos)
      return std::string("it starts like a saved graph, but ") + error.what();
  }
  return "it is not a " + std::string(kKinds);
}

}  // namespace tracescope::inline formats
