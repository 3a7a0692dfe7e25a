#include "tests/viz/pictures.h"
#include "viz/outline/drawn_names.h"

namespace tracescope::testing {
namespace {

std::string ranked_hits(const Outline& outline, const std::string& query) {
  std::string names;
  for (const SearchHit& hit : search(outline.flat(), query, false, drawn_names(outline)).hits)
    names += (hit.op == kNoOp ? "[" + hit.name + "]" : outline.flat().path(hit.op)) + " ";
  return names;
}

}  // namespace

TEST_CASE("search ranks whole names, then whole types, then parts, scopes and attributes") {
  const auto outline =
      outline_from_text(node("noted", "Neg", {}, "attr { key: 'note' value { s: 'add' } }") + node("adder/one", "Neg") +
                        node("adder/two", "Neg") + node("padding", "Neg") + node("sum", "Add") + node("add", "Mul"));
  CHECK(ranked_hits(*outline, "add") == "add sum [adder] padding adder/one adder/two noted ");
  CHECK(ranked_hits(*outline, "ADDER") == "[adder] adder/one adder/two ");
}

TEST_CASE("search lists an op once, by the best of its names") {
  const auto outline = outline_from_text(node("serving_default_row", "Placeholder") + node("grow", "Neg"));
  const std::vector<DrawnName> names = {{"row", "", "input", 0}, {"hidden", "Dense", "Dense layer", 1}};
  const std::vector<SearchHit> hits = search(outline->flat(), "row", false, names).hits;
  REQUIRE(hits.size() == 2);
  CHECK(hits[0].name == "row");
  CHECK(hits[1].op == 1);
  CHECK(search(outline->flat(), "dense", false, names).hits.at(0).name == "hidden");
}

}  // namespace tracescope::testing
