#include "viz/figure/figure.h"

#include <fmt/format.h>

#include "formats/system/error.h"
#include "tests/viz/pictures.h"
#include "viz/export/svg_export.h"
#include "viz/figure/blocks.h"
#include "viz/figure/page_layout.h"

namespace tracescope::testing {
namespace {

/// A diagram that grows from an input.
class Sketch {
 public:
  Sketch() { diagram.parts.push_back({PartKind::kTerminal, "input"}); }

  PartId last() const { return static_cast<PartId>(diagram.parts.size()) - 1; }
  PartId add(const std::string& name, const std::string& type, const std::string& settings, std::vector<PartId> sources,
             const std::string& shape = "?×8") {
    diagram.parts.push_back({PartKind::kOther, name, type, settings, shape, "", 0, std::move(sources)});
    return last();
  }
  void add_residual(int number, const std::string& settings, const std::string& shape = "?×8") {
    const PartId start = last();
    add(fmt::format("block{}_dense", number), "Dense", settings, {start}, shape);
    add(fmt::format("block{}_add", number), "Add", "", {start, last()}, shape);
  }
  /// "title ×count difference" of each block.
  std::string condensed(Likeness likeness = Likeness::kSameSettings) const {
    Diagram shorter = diagram;
    condense(shorter, likeness);
    std::string text;
    for (const Block& block : shorter.blocks)
      text += fmt::format("[{} ×{} {}]", block.title, block.count, block.difference);
    return text;
  }

  Diagram diagram;
};

Figure figure_from_text(const std::string& text, Direction direction = Direction::kDown) {
  return make_figure(outline_from_text(text)->facts(), {direction}, shared_placer());
}

void check_boxes_are_apart_and_on_the_page(const Figure& figure) {
  REQUIRE(figure.boxes.size() == figure.diagram.parts.size());
  const Rect page = Rect::at({}, {figure.size.x, figure.caption_top});
  int faults = 0;
  for (size_t index = 0; index < figure.boxes.size(); ++index) {
    faults += page.contains(figure.boxes[index]) ? 0 : 1;
    for (size_t other = 0; other < index; ++other) faults += figure.boxes[index].overlaps(figure.boxes[other]) ? 1 : 0;
  }
  for (const Figure::Line& line : figure.lines) faults += page.contains(line.path.back()) ? 0 : 1;
  CHECK(faults == 0);
  size_t edge_count = 0;
  for (const Part& part : figure.diagram.parts) edge_count += part.sources.size();
  CHECK(std::ranges::count(figure.lines, true, &Figure::Line::has_arrow) == static_cast<int64_t>(edge_count));
}

TEST_CASE("a figure draws a block once only while its settings stay the same") {
  Sketch sketch;
  for (int number = 1; number <= 15; ++number) sketch.add_residual(number, number <= 12 ? "8" : "8, relu");
  CHECK(sketch.condensed() == "[block1–12 ×12 ][block13–15 ×3 ]");
  CHECK(sketch.condensed(Likeness::kAnySettings) == "[block1–15 ×15 settings differ]");
}

TEST_CASE("a figure says so when the sizes of repeats differ") {
  Sketch sketch;
  for (int number = 1; number <= 4; ++number) sketch.add_residual(number, "8", fmt::format("?×{}", number));
  CHECK(sketch.condensed() == "[block1–4 ×4 sizes differ]");
  condense(sketch.diagram, Likeness::kSameSettings);
  CHECK(sketch.diagram.parts.size() == 3);
  CHECK(sketch.diagram.blocks[0].last_shape == "?×4");
}

TEST_CASE("a figure does not fold blocks whose wiring differs, or whose values are used elsewhere") {
  Sketch rewired;
  rewired.add_residual(1, "8");
  rewired.add_residual(2, "8");
  CHECK(rewired.condensed() == "[block1–2 ×2 ]");
  rewired.diagram.parts.back().sources[0] = 0;
  CHECK(rewired.condensed().empty());

  Sketch tapped;
  for (int number = 1; number <= 5; ++number) tapped.add_residual(number, "8");
  tapped.add("pyramid", "Concatenate", "", {4, tapped.last()});
  CHECK(tapped.condensed() == "[block1–2 ×2 ][block3–5 ×3 ]");
}

TEST_CASE("a figure frames the layers whose names have one number, and does not repeat it in them") {
  Sketch sketch;
  for (int number = 1; number <= 7; ++number) {
    for (const char* name : {"expand", "pad", "depthwise", "project"})
      sketch.add(fmt::format("block_{}_{}", number, name), "Conv2D", fmt::format("{}", sketch.last()), {sketch.last()});
  }
  condense(sketch.diagram, Likeness::kSameSettings);
  REQUIRE(sketch.diagram.blocks.size() == 7);
  CHECK(sketch.diagram.blocks[2].title == "block_3");
  CHECK(sketch.diagram.parts[sketch.diagram.blocks[2].first].name == "expand");
}

TEST_CASE("a figure folds blocks that all take one mask") {
  std::string text = node("x0", "Placeholder") + node("mask", "Placeholder") + node("bias", "Neg", {"mask"});
  for (int step = 1; step <= 6; ++step) {
    text += node(fmt::format("t{}", step), "Tanh", {fmt::format("x{}", step - 1)});
    text += node(fmt::format("x{}", step), "AddV2", {fmt::format("t{}", step), "bias"});
  }
  const Figure figure = figure_from_text(text);
  REQUIRE(figure.diagram.blocks.size() == 1);
  CHECK(figure.diagram.blocks[0].count == 6);
  CHECK(figure.diagram.parts.size() == 5);
}

TEST_CASE("a figure wraps a long chain to fit a page, either way") {
  std::string text = node("n0", "Placeholder");
  for (int step = 1; step <= 100; ++step)
    text += node(fmt::format("n{}", step), fmt::format("Op{}", step), {fmt::format("n{}", step - 1)});
  for (const Direction direction : {Direction::kDown, Direction::kRight}) {
    const Figure figure = figure_from_text(text, direction);
    CHECK(figure.boxes.size() == 101);
    CHECK(std::max(figure.size.x, figure.size.y) < 2 * std::min(figure.size.x, figure.size.y));
    const Point step = figure.boxes[1].centre() - figure.boxes[0].centre();
    CHECK((direction == Direction::kDown ? step.y : step.x) > 30);
    check_boxes_are_apart_and_on_the_page(figure);
  }
}

/// Parts come after their sources unless they form a cycle.
void check_has_no_cycle(const Figure& figure) {
  int backward = 0;
  for (PartId id = 0; id < std::ssize(figure.diagram.parts); ++id) {
    for (const PartId source : figure.diagram.parts[id].sources) backward += source >= id ? 1 : 0;
  }
  CHECK(backward == 0);
}

std::string weight(const std::string& name) { return node(name, "VariableV2"); }

/// "name<source,source" of each part.
std::string wiring_of(const Figure& figure) {
  std::string text;
  for (const Part& part : figure.diagram.parts) {
    text += (text.empty() ? "" : " ") + part.name;
    for (const PartId source : part.sources)
      text += (source == part.sources[0] ? "<" : ",") + figure.diagram.parts[source].name;
  }
  return text;
}

TEST_CASE("a figure of a model whose scopes interleave has no cycle, no overlap, and all its inputs") {
  std::mt19937 random(27);
  for (int round = 0; round < 30; ++round) {
    CAPTURE(round);
    std::string text = node("x", "Placeholder") + node("unused", "Placeholder");
    std::vector<std::string> names = {"x"};
    for (int step = 0; step < 10 + 2 * round; ++step) {
      const std::string scope = random() % 4 == 0 ? "" : fmt::format("layer{}/", step / 4 + random() % 3);
      const std::string name = fmt::format("{}n{}", scope, step);
      const std::string earlier = names[random() % names.size()];
      text += step % 3 == 0 ? weight(name + "w") + node(name, "MatMul", {names.back(), name + "w"})
                            : node(name, "AddV2", {names.back(), earlier});
      names.push_back(name);
    }
    for (const std::string& model : {text, random_model(random, 3 + round)}) {
      const Figure figure = figure_from_text(model, round % 2 == 0 ? Direction::kDown : Direction::kRight);
      check_has_no_cycle(figure);
      check_boxes_are_apart_and_on_the_page(figure);
      if (model != text) continue;
      for (const char* input : {"x", "unused"})
        CHECK(std::ranges::count(figure.diagram.parts, input, &Part::name) == 1);
    }
  }
}

TEST_CASE("a figure has no box for a cast, a mask or a detour out of a layer") {
  const std::string text = node("words", "Placeholder", {}, R"(attr { key: "dtype" value { type: DT_INT32 } })") +
                           node("Cast", "Cast", {"words"}) + node("NotEqual", "NotEqual", {"words", "words"}) +
                           weight("first/w") + node("first/MatMul", "MatMul", {"Cast", "first/w"}) +
                           node("Neg", "Neg", {"first/MatMul"}) + node("first/Relu", "Relu", {"Neg"}) +
                           weight("second/w") + node("second/MatMul", "MatMul", {"first/Relu", "second/w"}) +
                           node("second/Mul", "Mul", {"second/MatMul", "NotEqual"}) +
                           node("sum", "AddV2", {"first/Relu", "second/Mul"});
  CHECK(wiring_of(figure_from_text(text)) == "words first<words second<first sum<first,second");
}

TEST_CASE("a figure shows a residual sum with both its inputs, though it has the scope of a layer") {
  const std::string text = node("x", "Placeholder") + weight("first/w") +
                           node("first/MatMul", "MatMul", {"x", "first/w"}) + weight("second/w") +
                           node("second/MatMul", "MatMul", {"first/MatMul", "second/w"}) +
                           node("second/sum", "AddV2", {"first/MatMul", "second/MatMul"});
  CHECK(wiring_of(figure_from_text(text)) == "x first<x second<first sum<first,second");
}

TEST_CASE("a figure with nested skips goes down one column and up the next") {
  Sketch sketch;
  std::vector<PartId> taps;
  for (int level = 0; level < 3; ++level) {
    taps.push_back(sketch.add("keep", "Conv2D", "3×3", {sketch.last()}));
    sketch.add("shrink", "Conv2D", "stride 2", {sketch.last()});
  }
  std::vector<PartId> joins(taps.size());
  for (int level = 2; level >= 0; --level) {
    sketch.add("grow", "UpSampling2D", "", {sketch.last()});
    joins[level] = sketch.add("join", "Concatenate", "", {sketch.last(), taps[level]});
  }
  for (const Direction direction : {Direction::kDown, Direction::kRight}) {
    const Figure figure = place_figure(sketch.diagram, direction, shared_placer(), {});
    check_boxes_are_apart_and_on_the_page(figure);
    for (size_t level = 0; level < taps.size(); ++level) {
      const Point skip = turned(figure.boxes[joins[level]].centre() - figure.boxes[taps[level]].centre(), direction);
      CHECK(std::abs(skip.y) < 0.01);
      CHECK(skip.x > 0);
    }
  }
}

TEST_CASE("a figure of too much or of nothing is refused") {
  std::string text = node("x", "Placeholder");
  for (size_t index = 0; index < kMostFigureBoxes; ++index) text += node(fmt::format("n{}", index), "Neg", {"x"});
  check_contains(message_of<UsageError>([&] { figure_from_text(text); }), "too large for a figure");
  check_contains(message_of<UsageError>([&] { figure_from_text(node("c", "Const")); }), "nothing to draw");
}

TEST_CASE("a figure of a random graph has its boxes apart, an arrow for each edge, and the same bytes each time") {
  std::mt19937 random(15);
  for (int round = 0; round < 20; ++round) {
    CAPTURE(round);
    const std::string text = random_graph(random, 20 + 4 * round);
    const Direction direction = round % 2 == 0 ? Direction::kDown : Direction::kRight;
    const Figure figure = figure_from_text(text, direction);
    check_boxes_are_apart_and_on_the_page(figure);
    CHECK(to_svg(sheet_of(figure, light_palette())) ==
          to_svg(sheet_of(figure_from_text(text, direction), light_palette())));
  }
}

}  // namespace
}  // namespace tracescope::testing
