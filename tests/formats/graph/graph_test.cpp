#include <random>

#include "formats/graph/proto_text.h"
#include "formats/system/error.h"
#include "formats/wire/wire.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

constexpr const char* kFunction = R"(library { function {
  signature { name: "f" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "x" type: DT_INT32 } }
  node_def { name: "top" op: "TopKV2" input: "x" input: "x" attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "x" value: "top:indices:0" }
  arg_attr { key: 0 value { attr { key: "_output_shapes" value { list { shape { dim { size: -1 } } } } } } }
}})";

Array constant_of(const std::string& tensor) {
  const auto module =
      module_from_text(node("c", "Const", {}, "attr { key: 'value' value { tensor { " + tensor + " } } }"));
  return std::get<StoredTensor>(module->main().attr(0, "value")).load();
}

}  // namespace

TEST_CASE("inputs resolve to ports, control edges and consumers") {
  const auto module = module_from_text(node("b", "AddN", {"a", "a:1", "a", "^a"}) + node("a", "Split"));
  const Graph& graph = module->main();
  const std::vector<Endpoint> inputs(graph.inputs(0).begin(), graph.inputs(0).end());
  CHECK(inputs == std::vector<Endpoint>{{1, 0}, {1, 1}, {1, 0}, {1, kControlPort}});
  CHECK(graph.consumers(1).size() == 4);
  CHECK(graph.input_name({1, 1}) == "a:1");
  CHECK(module->warnings().empty());
}

TEST_CASE("a dangling input and a repeated name are warnings") {
  const auto module = module_from_text(node("a", "NoOp") + node("a", "Neg", {"gone"}));
  REQUIRE(module->warnings().size() == 2);
  check_contains(module->warnings()[0], "more than one op is named 'a'");
  check_contains(module->warnings()[1], "'gone', which does not exist");
  CHECK(module->main().inputs(1)[0].node == kNoNode);
}

TEST_CASE("a function body gets nodes for its parameters and results") {
  const auto module = module_from_text(kFunction);
  const Graph& body = *module->find_function("f");
  CHECK(body.stored_count() == 1);
  CHECK(body.output_types(0)[0].to_string() == "float32[None]");
  CHECK(body.inputs(body.result(0))[0] == Endpoint{1, 1});
  // index_type is not stored, so this dtype comes from the signature's default.
  CHECK(body.output_types(1)[1].dtype == DType::kInt32);
}

TEST_CASE("a constant's listed values repeat to fill its shape") {
  CHECK(constant_of("dtype: DT_INT32 tensor_shape { dim { size: 4 } } int_val: 1 int_val: 7").to_integers() ==
        Dims{1, 7, 7, 7});
  CHECK(constant_of("dtype: DT_FLOAT tensor_shape { dim { size: 2 } }").to_integers() == Dims{0, 0});
}

TEST_CASE("a stripped or enormous constant is refused only when it is loaded") {
  const auto refusal = [](const char* tensor) { return message_of<FormatError>([&] { constant_of(tensor); }); };
  check_contains(refusal("dtype: DT_FLOAT tensor_shape { dim { size: 9 } } tensor_content: '<stripped>'"), "stripped");
  check_contains(refusal("dtype: DT_FLOAT tensor_shape { dim { size: 1000000000000 } }"), "larger than the limit");
}

TEST_CASE("text survives a round trip, skips unknown fields and reports where it is wrong") {
  const std::string binary =
      text_to_binary(node("a\"b", "Op", {}, "from_the_future { depth: 3 }") + kFunction, "GraphDef");
  CHECK(text_to_binary(binary_to_text(binary, "GraphDef"), "GraphDef") == binary);
  check_contains(message_of<FormatError>([] { text_to_binary("node {\n  name: 3 }", "GraphDef"); }),
                 "line 2, column 9");
}

TEST_CASE("deeply nested text is refused, in known and in unknown fields") {
  for (const std::string& opening : {std::string("node { experimental_type { "), std::string("unknown { ")}) {
    std::string text = opening;
    for (int depth = 0; depth < 200'000; ++depth) text += "args { ";
    CHECK_THROWS_AS(text_to_binary(text, "GraphDef"), FormatError);
  }
}

TEST_CASE("text is decoded from the encodings that editors save") {
  using namespace std::string_literals;
  CHECK(decode_text("\xef\xbb\xbfnode").value_or("") == "node");
  CHECK(decode_text("\xff\xfen\0\xe9\0\x3d\xd8\x00\xde"s).value_or("") == "né😀");
  CHECK(decode_text("\xfe\xff\0n\0o"s).value_or("") == "no");
  CHECK(!decode_text("\n\x03\x01").has_value());
}

TEST_CASE("damaged bytes are refused or read, but never crash") {
  const std::string intact =
      text_to_binary(node("a", "Placeholder", {}, "attr { key: 'shape' value { shape { dim { size: 2 } } } }") +
                         node("b", "Neg", {"a"}) + kFunction,
                     "GraphDef");
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string bytes = intact.substr(0, round % 4 == 0 ? 1 + random() % intact.size() : intact.size());
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const Module module{Bytes(bytes)};
      for (NodeId id = 0; id < module.main().size(); ++id) {
        const Attrs attrs = module.main().attrs(id);
        for (const auto& attr : attrs.entries()) REQUIRE(!attr_text(attr.value).empty());
        module.main().output_types(id);
      }
    } catch (const FormatError&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
  CHECK(refused < 3000);
}

}  // namespace tracescope::testing
