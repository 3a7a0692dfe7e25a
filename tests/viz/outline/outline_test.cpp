#include <fmt/format.h>

#include "tests/viz/pictures.h"

namespace tracescope::testing {
namespace {

std::string call(const std::string& name, const std::string& function, const std::string& input) {
  return fmt::format(
      "{{ name: '{}' op: 'PartitionedCall' input: '{}' attr {{ key: 'f' value {{ func {{ name: '{}' }} }} }} }}\n",
      name, input, function);
}

std::string function_text(const std::string& name, const std::string& body) {
  return "library { function { signature { name: '" + name + "' input_arg { name: 'x' } output_arg { name: 'y' } } " +
         body + " ret { key: 'y' value: 'x' } } }\n";
}

}  // namespace

TEST_CASE("constants and variable reads fold into their users, and still count") {
  const auto outline = outline_from_text(node("x", "Placeholder") + node("L/w", "VarHandleOp") +
                                         node("L/mul/read", "ReadVariableOp", {"L/w"}) +
                                         node("L/mul", "Mul", {"x", "L/mul/read"}) + node("unused", "Const"));
  CHECK(child_labels(*outline, kRootItem) == "x|L|unused");
  const ItemId scope = group_named(*outline, "L");
  CHECK(child_labels(*outline, scope) == "mul");
  CHECK(outline->item(scope).op_count == 3);
}

TEST_CASE("an op that is named like a scope lies inside it") {
  const auto outline =
      outline_from_text(node("div/Cast", "Cast") + node("div", "RealDiv", {"div/Cast"}) + node("/odd//name/", "NoOp"));
  CHECK(child_labels(*outline, group_named(*outline, "div")) == "Cast|div");
  CHECK(outline->item(kRootItem).op_count == 3);
}

TEST_CASE("scopes deeper than the limit become part of the label") {
  std::string name;
  for (int depth = 0; depth < 10'000; ++depth) name += "s/";
  const auto outline = outline_from_text(node(name + "op", "NoOp"));
  CHECK(outline->items().size() == kMaxScopeDepth + 2);
}

TEST_CASE("a hub's side edges are detached, but never the main path") {
  std::string side = node("rate", "Placeholder") + node("n0", "Placeholder");
  std::string heads = node("x", "Placeholder");
  for (int index = 1; index <= 20; ++index) {
    side += node(fmt::format("n{}", index), "Mul", {fmt::format("n{}", index - 1), "rate"});
    heads += node(fmt::format("head{}", index), "Relu", {"x"});
  }
  const auto detached = [](const std::string& text) {
    const auto outline = outline_from_text(text);
    std::vector<std::string> sources;
    for (const auto& edge : outline->flat().edges()) {
      if (outline->fate(outline->flat().id_of(edge)) == EdgeFate::kDetached)
        sources.emplace_back(outline->flat().node(edge.from).name);
    }
    return sources;
  };
  CHECK(detached(side) == std::vector<std::string>(19, "rate"));
  CHECK(detached(heads).empty());
}

TEST_CASE("a call opens in place, with its edges running through the body") {
  const auto outline = outline_from_text(node("in", "Placeholder") + "node " + call("call", "f", "in") +
                                         node("out", "Neg", {"call"}) + function_text("f", ""));
  std::string edges;
  for (const auto& edge : outline->flat().edges())
    edges += outline->flat().path(edge.from) + ">" + outline->flat().path(edge.to) + " ";
  CHECK(edges == "call/y>out in>call/x call/x>call/y ");
}

TEST_CASE("recursive calls, and calls that double at each level, stay within a budget") {
  const std::string start = node("x", "Placeholder") + "node " + call("call", "f0", "x");
  CHECK(outline_from_text(start + function_text("f0", "node_def " + call("again", "f0", "x")))
            ->flat()
            .instances()
            .size() == 2);
  std::string doubling = start;
  for (int level = 0; level < 40; ++level) {
    const std::string next = fmt::format("f{}", level + 1);
    doubling += function_text(fmt::format("f{}", level),
                              "node_def " + call("a", next, "x") + "node_def " + call("b", next, "x"));
  }
  CHECK(outline_from_text(doubling)->flat().size() <= 200'000);
}

TEST_CASE("open scopes carry over to another graph by name") {
  const auto before = outline_from_text(node("a/x", "Neg") + node("b/x", "Neg"));
  const auto after = outline_from_text(node("c/x", "Neg") + node("b/x", "Neg") + node("a/x", "Neg"));
  ViewState view = ViewState::to_depth(*before, 0);
  view.set_open(*before, group_named(*before, "b"), true);
  const ViewState carried = ViewState::carried_over(*after, *before, view);
  CHECK(carried.is_open(group_named(*after, "b")));
  CHECK(!carried.is_open(group_named(*after, "a")));
}

}  // namespace tracescope::testing
