#include "formats/onnx/onnx.h"

#include "formats/wire/wire.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("an ONNX model keeps what it says of itself and of its nodes, but for stack traces") {
  const auto field = [](uint32_t number, std::string_view content) {
    std::string message;
    append_bytes_field(message, number, content);
    return message;
  };
  const std::string relu = field(1, "x") + field(2, "hidden") + field(3, "act") + field(4, "Relu") +
                           field(9, field(1, "namespace") + field(2, "net/block")) +
                           field(9, field(1, "pkg.torch.onnx.stack_trace") + field(2, "File /home/ada/net.py"));
  const std::string model = "\x08\x0a" + field(2, "pytorch") + field(3, "2.9") + field(6, "Finds cats") +
                            field(7, field(1, relu) + field(11, field(1, "x"))) + field(8, "\x10\x15") +
                            field(8, field(1, "com.microsoft") + "\x10\x01") +
                            field(14, field(1, "licence") + field(2, "MIT"));
  GraphFile file;
  read_onnx(InputFile("m.onnx", Bytes(model)), file);

  using Entries = decltype(file.properties);
  CHECK(file.properties ==
        Entries{{"format version", "10"}, {"producer", "pytorch 2.9"}, {"opset", "ai.onnx 21, com.microsoft 1"}});
  CHECK(file.metadata == Entries{{"description", "Finds cats"}, {"licence", "MIT"}});
  const std::string graph(file.graphs.at(0).graph_def.view());
  for (const char* kept : {"hidden", "_metadata.namespace", "net/block"}) CHECK(graph.find(kept) != std::string::npos);
  CHECK(graph.find("/home/ada") == std::string::npos);
}

}  // namespace tracescope::testing
