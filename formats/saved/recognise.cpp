#include "formats/saved/recognise.h"

#include <algorithm>
#include <array>

#include "formats/saved/checkpoint.h"
#include "formats/support/error.h"
#include "formats/support/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope {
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

bool is_onnx(std::string_view content) {
  // An ONNX model starts with its version number and has its graph in field 7.
  constexpr uint32_t kOnnxGraph = 7;
  return content.starts_with('\x08') && first_field(content, kOnnxGraph).has_value();
}

struct Mark {
  size_t offset;
  std::string_view bytes;
  std::string_view explanation;
};

constexpr auto kMarks = std::to_array<Mark>({
    {0, "version https://git-lfs",
     "it is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository"},
    {0, "\x89HDF\r\n\x1a\n",
     "it is an HDF5 (.h5) file of Keras layers or weights, which holds no graph. Load it in Keras, call "
     "model.export('folder'), and open that folder"},
    {4, "TFL3",
     "it is a TensorFlow Lite (.tflite) model. Open the SavedModel that it was converted from, or view it in Netron or "
     "Model Explorer"},
    {0, "\x1f\x8b", "it is compressed with gzip. Unpack it first"},
    {0, "\x93NUMPY", "it is a numpy array, which holds no graph"},
    {0, "model_checkpoint_path", kCheckpointExplanation},
});

std::string explain_archive(std::string_view content) {
  // A zip file lists its members at its end.
  const std::string_view listing = content.substr(content.size() - std::min<size_t>(content.size(), 1 << 16));
  const auto has = [&](std::string_view member) { return listing.find(member) != std::string_view::npos; };
  if (has("config.json") || has("model.weights.h5")) {
    return "it is a Keras (.keras) archive of layers and weights, which holds no graph. Load it in Keras, call "
           "model.export('folder'), and open that folder";
  }
  return has("data.pkl") ? "it is a PyTorch model, not a TensorFlow graph"
                         : "it is a zip archive. Unpack it, and open the model inside";
}

}  // namespace

std::optional<FileKind> binary_message_kind(std::string_view content) {
  const auto inner = first_field(content, fields::kMetaGraphGraph);
  // Text can happen to parse as fields, but a real node has the tag of its op, which is a control character.
  if (content.substr(0, kFurthestFirstOp).find('\x12') == std::string_view::npos) return std::nullopt;
  if (is_graph_def(content)) return FileKind::kGraphDef;
  if (is_graph_def(inner)) return FileKind::kMetaGraph;
  if (is_graph_def(first_field(first_field(content, fields::kSavedModelMetaGraph), fields::kMetaGraphGraph)))
    return FileKind::kSavedModel;
  return std::nullopt;
}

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

std::optional<std::string> explain_foreign_file(std::string_view content, std::string_view file_name) {
  for (const Mark& mark : kMarks) {
    if (content.size() > mark.offset && content.substr(mark.offset).starts_with(mark.bytes))
      return std::string(mark.explanation);
  }
  if (content.starts_with("PK\x03\x04")) return explain_archive(content);
  if (content.ends_with(kCheckpointIndexEnding) || file_name.find(".data-0") != std::string_view::npos)
    return std::string(kCheckpointExplanation);
  if (is_onnx(content))
    return "it is an ONNX model, not a TensorFlow graph. Open the SavedModel that it was converted from, or view it in "
           "Netron";
  if (file_name == "fingerprint.pb" || file_name == "keras_metadata.pb")
    return "it is a side file of a SavedModel. Open the folder that holds it";

  const std::string start = lowercased(content.substr(0, 256));
  if (start.find("<!doctype html") != std::string::npos || start.starts_with("<html")) {
    return "it is a web page, probably saved in place of the model. Download the raw file";
  }
  if (start.starts_with('{'))
    return "it is JSON, such as a Keras or TensorFlow.js configuration. Open a SavedModel of the same model";
  return std::nullopt;
}

std::string explain_unrecognised_binary(std::string_view content) {
  constexpr std::string_view kKinds = "GraphDef, MetaGraphDef, SavedModel, event log or trace";
  try {
    for (WireReader reader(content); reader.next();) {
    }
  } catch (const FormatError& error) {
    if ("\x0a\x08\x12"sv.find(content[0]) != std::string_view::npos)
      return std::string("it starts like a saved graph, but ") + error.what();
  }
  return "it is not a " + std::string(kKinds);
}

}  // namespace tracescope
