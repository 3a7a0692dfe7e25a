#include "tests/viz/pictures.h"
#include "viz/scene/box_content.h"

namespace tracescope::testing {
namespace {

/// The box of the op `name` in a graph that has two inputs and the constant 2 before `text`.
Box box_after_inputs(const std::string& text, std::string_view name) {
  const auto outline =
      outline_from_text(node("income", "Placeholder") + node("costs", "Placeholder") +
                        node("two", "Const", {},
                             "attr { key: 'value' value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 2 } } }") +
                        text);
  return describe_box(*outline, outline->item_of(outline->flat().graph(0).find(name).value_or(0)), false);
}

}  // namespace

TEST_CASE("a box has its operands in their order") {
  const auto said = [](const std::string& first, const std::string& second, const std::string& type) {
    return box_after_inputs(node("result", type, {first, second}), "result").subtitle;
  };
  CHECK(said("income", "costs", "Sub") == "Sub · income − costs");
  CHECK(said("costs", "income", "Sub") == "Sub · costs − income");
  CHECK(said("two", "costs", "Pow") == "Pow · 2 ** costs");
  CHECK(said("costs", "two", "Pow") == "Pow · costs ** 2");
  CHECK(said("costs:1", "costs", "Less") == "Less · costs:1 < costs");
  const std::string flipped = "attr { key: 'transpose_b' value { b: true } }";
  CHECK(box_after_inputs(node("MatMul", "MatMul", {"income", "costs"}, flipped), "MatMul").subtitle ==
        "income @ costs.T");
}

TEST_CASE("two results of one scope are told apart as operands") {
  const std::string text =
      node("s/a", "Neg", {"income"}) + node("s/b", "Abs", {"costs"}) + node("sub", "Sub", {"s/b", "s/a"});
  CHECK(box_after_inputs(text, "sub").subtitle == "b − a");
}

TEST_CASE("a chip says what it is for, and a box does not repeat its name") {
  const Box sum = box_after_inputs(node("Sum_1", "Sum", {"income", "two"}), "Sum_1");
  CHECK(sum.subtitle.empty());
  CHECK(sum.chips.at(0).text == "axis=2");
  const Box joined = box_after_inputs(node("both", "ConcatV2", {"costs", "income", "two"}), "both");
  CHECK(joined.subtitle == "ConcatV2 · [costs, income]");
  CHECK(joined.chips.at(0).text == "axis=2");
}

TEST_CASE("the shape of a vector does not look like a value") {
  CHECK(Shape(Dims{2}).to_label() == "[2]");
  CHECK(Shape(Dims{3, 4}).to_label() == "3×4");
}

}  // namespace tracescope::testing
