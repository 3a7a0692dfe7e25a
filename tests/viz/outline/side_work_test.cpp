#include <algorithm>

#include "formats/reader/graph_file.h"
#include "tests/viz/pictures.h"
#include "viz/export/dot_export.h"
#include "viz/scene/box_content.h"

namespace tracescope::testing {
namespace {

std::string input(const std::string& name, const std::string& dtype) {
  return node(name, "Placeholder", {},
              "attr { key: 'dtype' value { type: " + dtype +
                  " } } attr { key: 'shape' value { shape { dim { size: 2 } dim { size: 6 } } } }");
}

/// A model whose signature gives the op "y" as "scores".
std::shared_ptr<const Outline> served(const std::string& text) {
  const ServingSignature signature{"serve", {}, {{"scores", "y:0", {}}}};
  return outline_from_text(text, {}, {nullptr, &signature});
}

std::string lines_of(const std::shared_ptr<const Outline>& outline) {
  const Scene scene = build_scene(outline, ViewState::first_picture(*outline), shared_placer());
  std::vector<std::string> lines;
  for (const Route& route : scene.routes)
    lines.push_back(outline->item(route.from).label + ">" + outline->item(route.to).label);
  std::ranges::sort(lines);
  std::string text;
  for (const std::string& line : lines) text += (text.empty() ? "" : " ") + line;
  return text;
}

OpId op_named(const Outline& outline, std::string_view name) {
  return outline.flat().instances()[0].graph->find(name).value_or(kNoOp);
}

}  // namespace

TEST_CASE("an output that a computing op gives has a box and a line of its own") {
  const auto outline = served(input("x", "DT_FLOAT") + node("y", "Relu", {"x"}));
  CHECK(lines_of(outline) == "x>y y>scores");
  CHECK(describe_box(*outline, outline->output_boxes().at(0).item, false).is_terminal);
  CHECK(outline->item(kRootItem).op_count == 2);
  check_contains(to_dot(*outline, ViewState::first_picture(*outline), kRootItem), R"("y" -> "output: scores")");
}

TEST_CASE("shape arithmetic is counted on the op that it serves") {
  const auto outline = served(input("x", "DT_FLOAT") + node("size", "Shape", {"x"}) + node("two", "Const") +
                              node("twice", "Mul", {"size", "two"}) + node("y", "Reshape", {"x", "twice"}));
  CHECK(lines_of(outline) == "x>y y>scores");
  CHECK(outline->plumbing_count(op_named(*outline, "y")) == 2);
}

TEST_CASE("an input that is only measured keeps its line") {
  CHECK(lines_of(served(input("x", "DT_FLOAT") + node("size", "Shape", {"x"}) + node("y", "Neg", {"size"}))) ==
        "size>y x>size y>scores");
}

TEST_CASE("shape arithmetic in a cycle keeps its boxes") {
  const auto outline = served(node("a", "Neg", {"size"}) + node("size", "Shape", {"a"}) + node("y", "Neg", {"a"}));
  CHECK(outline->folding().has_box(op_named(*outline, "size")));
}

TEST_CASE("a mask's line runs from its input to its user, and other inputs keep their arithmetic") {
  const auto lines_with = [](const std::string& name) {
    return lines_of(served(input("x", "DT_FLOAT") + input(name, "DT_INT32") + node("cast", "Cast", {name}) +
                           node("neg", "Neg", {"cast"}) + node("sum", "AddV2", {"x", "neg"}) +
                           node("y", "Softmax", {"sum"})));
  };
  CHECK(lines_with("mask") == "mask>sum sum>y x>sum y>scores");
  CHECK(lines_with("age") == "age>cast cast>neg neg>sum sum>y x>sum y>scores");
}

TEST_CASE("an op that no result needs is folded, unless it has an effect") {
  CHECK(lines_of(served(input("x", "DT_FLOAT") + node("spare", "Neg", {"x"}) + node("more", "Exp", {"spare"}) +
                        node("told", "Abs", {"x"}) + node("print", "PrintV2", {"told"}) + node("y", "Relu", {"x"}))) ==
        "told>print x>told x>y y>scores");
}

}  // namespace tracescope::testing
