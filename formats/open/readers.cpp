#include "formats/open/readers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/checkpoint/model_files.h"
#include "formats/graph/proto_text.h"
#include "formats/hlo/hlo.h"
#include "formats/keras/keras_files.h"
#include "formats/onnx/onnx.h"
#include "formats/open/containers.h"
#include "formats/open/recognise.h"
#include "formats/profile/run_metadata.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/tensorflow/event_log.h"
#include "formats/tensorflow/meta_graph.h"
#include "formats/tflite/tflite.h"
#include "formats/wire/records.h"

namespace tracescope::inline formats {
namespace {

void read_trace(const InputFile& input, GraphFile& file) {
  file.warnings = file.log.emplace(read_trace_log(input.content())).warnings;
}

void read_events(const InputFile& input, GraphFile& file) { add_event_log(input.content(), "", file); }

/// `message` is a binary GraphDef, MetaGraphDef or SavedModel, as the file's kind says.
void add_graph_message(const Bytes& message, GraphFile& file) {
  if (file.kind == FileKind::kSavedModel) add_saved_model(message, file);
  if (file.kind == FileKind::kMetaGraph) add_meta_graph(message, file);
  if (file.kind == FileKind::kGraphDef) file.graphs.push_back({message});
  if (file.graphs.empty()) throw FormatError("it holds no graph");
}

void read_keras_zip(const InputFile& input, GraphFile& file) {
  if (!read_keras_archive(input, file)) read_archive(input, file);
}

void read_binary_message(const InputFile& input, GraphFile& file) { add_graph_message(input.content(), file); }

/// A type that the schema lacks costs only the ops that have it.
std::string binary_form(std::string_view text, std::string_view type, GraphFile& file) {
  try {
    return text_to_binary(text, type);
  } catch (const FormatError&) {
    std::string mended(text);
    const std::vector<std::string> unknown = replace_unknown_types(mended);
    if (unknown.empty()) throw;
    file.warnings.push_back(fmt::format("it names {} that tracescope does not know, such as {}",
                                        counted(std::ssize(unknown), "type"), shortened(unknown[0], 60)));
    return text_to_binary(mended, type);
  }
}

void read_text_message(const InputFile& input, GraphFile& file) {
  const char* type = "GraphDef";
  if (file.kind == FileKind::kMetaGraph) type = "MetaGraphDef";
  if (file.kind == FileKind::kSavedModel) type = "SavedModel";
  const Bytes message(binary_form(input.text(), type, file));
  if (message.empty()) throw FormatError("it is text that holds no graph");
  add_graph_message(message, file);
}

constexpr FileFormat refused(std::string_view name, bool (*recognises)(const InputFile&), std::string_view advice) {
  return {{name}, recognises, nullptr, advice};
}

constexpr FileFormat with_other_files(FileFormat format) {
  format.has_other_files = true;
  return format;
}

// The first row that recognises a file takes it, so the surer signs come first, and protobuf text, which has no mark,
// comes last.
constexpr auto kFileFormats = std::to_array<FileFormat>({
    refused(
        "empty", [](const InputFile& input) { return input.bytes().empty(); }, "the file is empty"),
    {FileKind::kTrace, [](const InputFile& input) { return input.has_mark(kTraceMagic); }, read_trace},
    {FileKind::kEvents, [](const InputFile& input) { return RecordReader::starts_with_record(input.bytes()); },
     read_events},
    // These two start as a GraphDef does.
    with_other_files({{"profile"}, is_xspace, read_xspace}),
    {{"hlo"}, is_hlo, read_hlo},
    {FileKind::kGraphDef, is_binary_graph_def, read_binary_message},
    {{"runmetadata"}, is_run_metadata, read_run_metadata},
    {FileKind::kMetaGraph, is_binary_meta_graph, read_binary_message},
    {FileKind::kSavedModel, is_binary_saved_model, read_binary_message},

    refused(
        "git-lfs", [](const InputFile& input) { return input.has_mark(kLfsPointerMark); }, kLfsPointerAdvice),
    {FileKind::kKeras, [](const InputFile& input) { return input.has_mark("\x89HDF\r\n\x1a\n"); }, read_keras_hdf5},
    {{"tflite"}, [](const InputFile& input) { return input.has_mark("TFL3", 4); }, read_tflite},
    refused(
        "npy", [](const InputFile& input) { return input.has_mark("\x93NUMPY"); },
        "it is a numpy array, which holds no graph"),
    {FileKind::kKeras, is_keras_archive, read_keras_zip},
    refused("pytorch", is_pytorch_archive,
            "it is a PyTorch model, which holds no graph that can be read without running its code. Export it to ONNX"),
    {{"archive"}, is_archive, read_archive},
    refused("checkpoint", is_checkpoint_part, kCheckpointAdvice),
    with_other_files({{"onnx"}, is_onnx_model, read_onnx}),
    refused("side-file", is_saved_model_side_file, "it is a side file of a SavedModel. Open the folder that holds it"),
    refused("html", is_web_page, "it is a web page, probably saved in place of the model. Download the raw file"),
    refused(
        "hlo-text", [](const InputFile& input) { return input.has_mark("HloModule "); },
        "it is HLO as text. Ask experimental_get_compiler_ir for the stage 'optimized_hlo_proto_serialized'"),
    with_other_files({FileKind::kKeras, is_keras_shard_list, read_keras_shards}),
    {FileKind::kKeras, is_keras_json, read_keras_json},
    refused(
        "json", [](const InputFile& input) { return input.has_mark("{"); },
        "it is JSON, but describes no Keras model. For a TensorFlow.js model, open the file that it was converted "
        "from"),

    {FileKind::kMetaGraph, is_text_meta_graph, read_text_message},
    {FileKind::kSavedModel, is_text_saved_model, read_text_message},
    // Any other text, so that the parser says where it goes wrong.
    {FileKind::kGraphDef, [](const InputFile& input) { return input.is_text(); }, read_text_message},
});

}  // namespace

const FileFormat* format_of(const InputFile& input) {
  const auto found = std::ranges::find_if(kFileFormats, [&](const FileFormat& row) { return row.recognises(input); });
  return found == kFileFormats.end() ? nullptr : &*found;
}

GraphFile read_by_format(const InputFile& input) {
  const FileFormat* const format = format_of(input);
  if (format == nullptr) throw FormatError(explain_unrecognised_binary(input.bytes()));
  if (format->read == nullptr) throw FormatError(std::string(format->advice));
  GraphFile file{format->kind};
  format->read(input, file);
  return file;
}

}  // namespace tracescope::inline formats
