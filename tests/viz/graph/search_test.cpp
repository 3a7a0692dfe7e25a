#include "viz/graph/search.h"

#include "tests/viz/pictures.h"
#include "viz/paint/coloring.h"

namespace tracescope::testing {
namespace {

std::shared_ptr<const Outline> sample() {
  return outline_from_text(
      node("x", "Placeholder", {}, "device: '/cpu:0' attr { key: 'dtype' value { type: DT_INT32 } }") +
      node("conv(1)", "Conv2D", {"x"}, "device: '/gpu:0' attr { key: 'padding' value { s: 'SAME' } }") +
      node("same", "f", {"conv(1)"}) +
      "library { function { signature { name: 'f' } node_def { name: 'inner' op: 'Tanh' } } }");
}

std::string hits(const std::string& query, bool is_regex = false) {
  const auto outline = sample();
  std::string paths;
  for (const SearchHit& hit : search(outline->flat(), query, is_regex).hits)
    paths += outline->flat().path(hit.op) + " ";
  return paths;
}

}  // namespace

TEST_CASE("search covers names, types and attributes, inside functions too") {
  CHECK(hits("TANH") == "same/inner ");
  CHECK(hits("(1") == "conv(1) ");
  CHECK(hits("padding=same") == "conv(1) ");
  CHECK(hits("gpu") == "conv(1) ");
  CHECK(hits("same") == "same same/inner conv(1) ");
}

TEST_CASE("a regular expression matches, or says what is wrong with it") {
  CHECK(hits("^(x|inner)$", true) == "x same/inner ");
  CHECK(!search(sample()->flat(), "(1", true).problem.empty());
}

TEST_CASE("each device gets a colour and a line in the legend") {
  const auto outline = sample();
  const Scene scene = build_scene(outline, ViewState::to_depth(*outline, 0), shared_placer());
  const Coloring coloring = color_boxes(scene, ColorBy::kDevice);
  REQUIRE(coloring.legend.size() == 3);
  CHECK(coloring.legend[0].first == "/cpu:0");
  CHECK(coloring.hues[scene.box_of_op(0)] == coloring.legend[0].second);
  CHECK(coloring.hues[scene.box_of_op(1)] != coloring.legend[0].second);
  CHECK(color_boxes(scene, ColorBy::kDType).legend[0].first == "int32");
}

}  // namespace tracescope::testing
