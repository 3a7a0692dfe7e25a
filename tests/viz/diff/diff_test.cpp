#include <algorithm>

#include "tests/viz/pictures.h"
#include "viz/diff/merged_graph.h"
#include "viz/paint/change_marks.h"

namespace tracescope::testing {
namespace {

GraphDiff diff_of(const std::string& before, const std::string& after) {
  const auto side = [](const std::string& text) {
    const auto module = module_from_text(text);
    return DiffSide(std::make_shared<FlatGraph>(module, module->main(), true));
  };
  return {side(before), side(after)};
}

/// One line per change.
std::string listed(const GraphDiff& diff) {
  std::string text;
  for (const OpChange& change : diff.changes()) {
    text += std::string(change_sign(change.change)) + diff.side(change.side()).flat().path(change.ops[change.side()]);
    for (const Difference& difference : change.differences) text += " " + difference.to_string();
    text += "\n";
  }
  return text;
}

std::string constant(const std::string& name, const std::string& elements) {
  return node(
      name, "Const", {},
      "attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } " + elements + " } } }");
}

struct RandomOp {
  std::string type;
  std::vector<size_t> inputs;
};

std::vector<RandomOp> random_ops(std::mt19937& random, size_t count) {
  std::vector<RandomOp> ops(3, {"Placeholder", {}});
  while (ops.size() < count) {
    RandomOp op{std::array{"Mul", "AddV2", "Relu"}[random() % 3], {}};
    while (op.inputs.size() < (op.type == "Relu" ? 1 : 2))
      op.inputs.push_back(ops.size() - 1 - random() % std::min<size_t>(ops.size(), 9));
    ops.push_back(op);
  }
  return ops;
}

/// In a random order, and named by their places in it.
std::string shuffled_text(const std::vector<RandomOp>& ops, std::mt19937& random, const std::string& prefix) {
  std::vector<std::string> names;
  while (names.size() < ops.size()) names.push_back(prefix + std::to_string(names.size()));
  std::ranges::shuffle(names, random);
  std::vector<std::string> nodes;
  for (const RandomOp& op : ops) {
    std::vector<std::string> inputs;
    for (const size_t input : op.inputs) inputs.push_back(names[input]);
    nodes.push_back(node(names[nodes.size()], op.type, inputs));
  }
  std::ranges::shuffle(nodes, random);
  std::string text;
  for (const std::string& each : nodes) text += each;
  return text;
}

TEST_CASE("a diff names each kind of change") {
  const std::string inputs = node("x", "Placeholder") + node("y", "Placeholder");
  CHECK(listed(diff_of(inputs + node("f", "Sub", {"x", "y"}), inputs + node("f", "Sub", {"y", "x"}))) ==
        "~f inputs: x, y → y, x\n");
  CHECK(listed(diff_of(inputs + node("Relu", "Relu", {"x"}), inputs + node("Tanh", "Tanh", {"x"}))) ==
        "~Tanh type: Relu → Tanh\n");
  CHECK(listed(diff_of(inputs + node("f", "Neg", {"x"}), inputs + node("f", "Neg", {"x", "^y"}, "device: '/gpu:0'"))) ==
        "~f device: none → /gpu:0 control-inputs: none → y\n");
  const auto shaped = [&](const std::string& size) {
    return inputs + node("f", "Neg", {"x"},
                         "attr { key: '_output_shapes' value { list { shape { dim { size: " + size + " } } } } }");
  };
  CHECK(listed(diff_of(shaped("2"), shaped("3"))) == "~f shapes: (2,) → (3,)\n");
  CHECK(listed(diff_of(shaped("2"), inputs + node("f", "Neg", {"x"}))).empty());
}

TEST_CASE("how a value is stored is no change") {
  CHECK(listed(diff_of(constant("c", "float_val: 1"), constant("c", "float_val: [1, 1]"))).empty());
  check_contains(listed(diff_of(constant("c", "float_val: 1"), constant("c", "float_val: [1, 2]"))), "~c value:");
  CHECK(listed(diff_of(node("m", "MatMul"), node("m", "MatMul", {}, "attr { key: 'transpose_a' value { b: false } }")))
            .empty());
}

TEST_CASE("changes inside a function are found, whatever it is called, and even if it calls itself") {
  const auto calling = [](const std::string& name, const std::string& op, const std::string& inner) {
    return node("x", "Placeholder") + node("call", name, {"x"}) + "library { function { signature { name: '" + name +
           "' input_arg { name: 'a' } output_arg { name: 'r' } } node_def { name: 'work' op: '" + op +
           "' input: 'a' } node_def { name: 'inner' op: '" + inner + "' } ret { key: 'r' value: 'work:y:0' } } }";
  };
  CHECK(listed(diff_of(calling("f_1", "Neg", "NoOp"), calling("f_2", "Neg", "NoOp"))).empty());
  CHECK(listed(diff_of(calling("f_1", "Neg", "NoOp"), calling("f_2", "Abs", "NoOp"))) ==
        "~call/work type: Neg → Abs\n");
  check_contains(listed(diff_of(calling("f", "Neg", "f"), calling("f", "Abs", "f"))), "~call/inner function:");
}

TEST_CASE("property: other names and another order are no change, and one edit is one change") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<RandomOp> ops = random_ops(random, 10 + 3 * seed);
    const std::string before = shuffled_text(ops, random, "a");
    CHECK(listed(diff_of(before, shuffled_text(ops, random, "b"))).empty());

    RandomOp& edited = ops[3 + random() % (ops.size() - 3)];
    ops.push_back({"Tanh", {std::exchange(edited.inputs[0], ops.size())}});
    const GraphDiff diff = diff_of(before, shuffled_text(ops, random, "b"));
    CAPTURE(listed(diff));
    CHECK(diff.count(Change::kAdded) == 1);
    CHECK(diff.changes().size() == 2);
  }
}

TEST_CASE("property: a merged graph has every change once, and closed scopes add up the marks") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::string before = random_graph(random, 80);
    CHECK(diff_of(before, before).changes().empty());
    const GraphDiff diff = diff_of(before, random_graph(random, 80));
    const MergedGraph merged(diff);
    const auto module = std::make_shared<Module>(merged.graph_def);
    CHECK(module->warnings().empty());
    const auto flat = std::make_shared<FlatGraph>(module, module->main(), true);
    for (size_t index = 0; index < diff.changes().size(); ++index)
      CHECK(change_of(*flat, merged.changed_nodes[index]) == diff.changes()[index].change);

    const auto outline = std::make_shared<Outline>(analyse(flat), Simplifications());
    int64_t added = 0;
    for (const auto& [box, text] :
         mark_changes(build_scene(outline, ViewState::to_depth(*outline, 0), shared_placer())).badges)
      added += text.starts_with('+') ? std::stoi(text) : 0;
    CHECK(added == diff.count(Change::kAdded));
  }
}

}  // namespace
}  // namespace tracescope::testing
