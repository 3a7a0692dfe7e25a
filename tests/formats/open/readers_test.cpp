#include "formats/open/readers.h"

#include "formats/graph/proto_text.h"
#include "formats/system/error.h"
#include "formats/tensorflow/event_log.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("the table of readers gives each saved graph its kind, whatever the file is called") {
  const std::string graph = node("a", "NoOp");
  const std::string meta_graph = "graph_def { " + graph + " }";
  const std::string saved_model = "meta_graphs { " + meta_graph + " }";
  const std::string binary = text_to_binary(graph, "GraphDef");
  const std::vector<std::pair<std::string, std::string_view>> samples = {
      {graph, "graphdef"},
      {binary, "graphdef"},
      {meta_graph, "metagraph"},
      {text_to_binary(meta_graph, "MetaGraphDef"), "metagraph"},
      {saved_model, "savedmodel"},
      {text_to_binary(saved_model, "SavedModel"), "savedmodel"},
      {event_log_of(binary, 1), "events"}};
  for (const auto& [content, kind] : samples) {
    const GraphFile file = read_by_format(InputFile("model.onnx", Bytes(content)));
    CHECK(kind_name(file.kind) == kind);
    REQUIRE(file.graphs.size() == 1);
    CHECK(file.graphs[0].graph_def.view() == binary);
  }
}

TEST_CASE("the table of readers names a damaged or foreign file for what it is") {
  struct Sample {
    std::string name, content, kind, advice;
  };
  const std::vector<Sample> samples = {{"f", "", "empty", "is empty"},
                                       {"f", "version https://git-lfs", "git-lfs", "git lfs pull"},
                                       {"f", "\x89HDF\r\n\x1a\n", "keras", "HDF5"},
                                       {"f", "....TFL3", "tflite", "TensorFlow Lite"},
                                       {"f", "\x1f\x8b", "archive", "cannot be unpacked"},
                                       {"f", "\x93NUMPY", "npy", "numpy"},
                                       {"f", "PK\x03\x04", "archive", "cannot be unpacked"},
                                       {"f.data-00000-of-00001", "\x01", "checkpoint", ".meta file"},
                                       {"f", "\x08\x07\x3a\x01g", "onnx", "ONNX"},
                                       {"fingerprint.pb", "\x08\x01", "side-file", "Open the folder"},
                                       {"f", "\n<!DOCTYPE html>", "html", "web page"},
                                       {"f", "{}", "json", "JSON"}};
  for (const Sample& sample : samples) {
    const InputFile input(sample.name, Bytes(sample.content));
    const FileFormat* const format = format_of(input);
    CHECK((format != nullptr ? format->kind.name : "none") == sample.kind);
    check_contains(message_of<FormatError>([&] { (void)read_by_format(input); }), sample.advice);
  }
  CHECK(format_of(InputFile("f", Bytes("\x01\x02"))) == nullptr);
}

}  // namespace tracescope::testing
