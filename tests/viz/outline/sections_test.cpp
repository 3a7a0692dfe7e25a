#include <fmt/format.h>

#include "tests/viz/pictures.h"

namespace tracescope::testing {
namespace {

std::string residual_chain(int blocks) {
  std::string text = node("x", "Placeholder");
  std::string last = "x";
  for (int block = 1; block <= blocks; ++block) {
    const std::string input = last;
    // Blocks of several lengths, so that no one pattern repeats.
    for (int layer = 0; layer < 3 + block * block % 5; ++layer) {
      const std::string name = fmt::format("stage{}_conv{}x/op", block, layer);
      text += node(name, "Conv2D", {std::exchange(last, name)});
    }
    text += node(fmt::format("stage{}_sum/op", block), "AddV2", {input, last});
    last = fmt::format("stage{}_out/op", block);
    text += node(last, "Relu", {fmt::format("stage{}_sum/op", block)});
  }
  return text;
}

}  // namespace

TEST_CASE("a long chain is cut between its residual blocks") {
  const auto outline = outline_from_text(residual_chain(9));
  CHECK(child_labels(*outline, kRootItem) == "x|stage1|stage2|stage3|stage4|stage5|stage6|stage7|stage8|stage9");
  CHECK(child_labels(*outline, group_named(*outline, "stage5")) ==
        "stage5_conv0x|stage5_conv1x|stage5_conv2x|stage5_sum|stage5_out");
}

TEST_CASE("an unrolled loop reads as one repeated step") {
  std::string text = node("w", "Placeholder") + node("tanh0", "Placeholder");
  for (int step = 1; step <= 500; ++step) {
    text += node(fmt::format("mul{}", step), "MatMul", {fmt::format("tanh{}", step - 1), "w"}) +
            node(fmt::format("tanh{}", step), "Tanh", {fmt::format("mul{}", step)});
  }
  const auto outline = outline_from_text(text);
  CHECK(child_labels(*outline, kRootItem) == "w|tanh0|500 × step");
  const ItemId first = outline->children(group_named(*outline, "500 × step"))[0];
  CHECK(child_labels(*outline, first) == "mul1|tanh1");
  CHECK(ViewState::first_picture(*outline).is_open(first));
}

TEST_CASE("parts that share only a variable make one update, and like updates stack") {
  std::string text;
  for (int index = 0; index < 60; ++index) {
    const auto name = [&](const char* stem) { return stem + std::to_string(index); };
    text += node(name("v"), "VarHandleOp") + node(name("g"), "Placeholder") +
            node(name("assign"), "AssignAddVariableOp", {name("v"), name("g")}) +
            node(name("read"), "ReadVariableOp", {name("v")}) + node(name("root"), "Sqrt", {name("read")});
  }
  CHECK(child_labels(*outline_from_text(text), kRootItem) == "60 × update");
}

}  // namespace tracescope::testing
