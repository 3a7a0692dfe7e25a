#include <fmt/format.h>

#include "formats/reader/graph_file.h"
#include "tests/viz/pictures.h"
#include "viz/export/dot_export.h"
#include "viz/scene/box_content.h"

namespace tracescope::testing {
namespace {

std::string float_variable(const std::string& name, const std::string& dimensions) {
  return node(
      name, "VarHandleOp", {},
      "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { " + dimensions + " } } }");
}

/// As Keras 3 exports a model: two calls around a scope for the model, and a counter on every name.
std::shared_ptr<const Outline> exported_model(const Simplifications& simplifications = {}) {
  const std::string text = node("serving_default_row", "Placeholder", {},
                                "attr { key: 'dtype' value { type: DT_FLOAT } } "
                                "attr { key: 'shape' value { shape { dim { size: -1 } dim { size: 6 } } } }") +
                           float_variable("hidden/kernel_1", "dim { size: 6 } dim { size: 8 }") +
                           float_variable("scores/kernel_1", "dim { size: 8 } dim { size: 2 }") + R"(
  node { name: "Call" op: "StatefulPartitionedCall" input: ["serving_default_row", "hidden/kernel_1", "scores/kernel_1"]
         attr { key: "f" value { func { name: "outer" } } } }
  library {
    function {
      signature { name: "outer" input_arg { name: "row" } input_arg { name: "a" } input_arg { name: "b" }
                  output_arg { name: "identity" } }
      node_def { name: "Call" op: "StatefulPartitionedCall" input: ["row", "a", "b"]
                 attr { key: "f" value { func { name: "inner" } } } }
      node_def { name: "NoOp" op: "NoOp" input: "^Call" }
      node_def { name: "Identity" op: "Identity" input: ["Call:output:0", "^NoOp"] }
      ret { key: "identity" value: "Identity:output:0" } }
    function {
      signature { name: "inner" input_arg { name: "row" } input_arg { name: "a" } input_arg { name: "b" }
                  output_arg { name: "identity" } }
      node_def { name: "net_1/hidden_1/Cast/ReadVariableOp" op: "ReadVariableOp" input: "a" }
      node_def { name: "net_1/hidden_1/MatMul" op: "MatMul" input: ["row", "net_1/hidden_1/Cast/ReadVariableOp:value:0"] }
      node_def { name: "net_1/hidden_1/Relu" op: "Relu" input: "net_1/hidden_1/MatMul:product:0" }
      node_def { name: "net_1/drop_1/Identity" op: "Identity" input: "net_1/hidden_1/Relu:activations:0" }
      node_def { name: "net_1/scores_1/Cast/ReadVariableOp" op: "ReadVariableOp" input: "b" }
      node_def { name: "net_1/scores_1/MatMul" op: "MatMul"
                 input: ["net_1/drop_1/Identity:output:0", "net_1/scores_1/Cast/ReadVariableOp:value:0"] }
      node_def { name: "NoOp" op: "NoOp" input: "^net_1/scores_1/Cast/ReadVariableOp" }
      node_def { name: "Identity" op: "Identity" input: ["net_1/scores_1/MatMul:product:0", "^NoOp"] }
      ret { key: "identity" value: "Identity:output:0" } } })";
  const ServingSignature signature{"serve", {{"row", "serving_default_row:0", {}}}, {{"output_0", "Call:0", {}}}};
  return outline_from_text(text, simplifications, {nullptr, &signature});
}

/// Two layers inside `scope`, trained as TensorFlow 1 would.
std::string training_step(const std::string& scope) {
  std::string text = node("x", "Placeholder") + node("labels", "Placeholder");
  std::string last = "x";
  for (const std::string& layer : {scope + "first", scope + "second"}) {
    text += float_variable(layer + "/w", "dim { size: 4 } dim { size: 4 }") +
            node(layer + "/w/Initializer/zeros", "Const") +
            node(layer + "/w/Assign", "AssignVariableOp", {layer + "/w", layer + "/w/Initializer/zeros"}) +
            node(layer + "/read", "ReadVariableOp", {layer + "/w"}) +
            node(layer + "/MatMul", "MatMul", {last, layer + "/read"});
    last = layer + "/MatMul";
  }
  return text + node("xent/loss", "SoftmaxCrossEntropyWithLogits", {last, "labels"}) +
         node("gradients/second_grad", "MatMul", {"xent/loss:1", scope + "first/MatMul"}) +
         node("gradients/first_grad", "MatMul", {"gradients/second_grad", "x"}) + node("sgd/rate", "Const") +
         node("sgd/a", "ResourceApplyGradientDescent", {scope + "first/w", "sgd/rate", "gradients/first_grad"}) +
         node("sgd/b", "ResourceApplyGradientDescent", {scope + "second/w", "sgd/rate", "gradients/second_grad"}) +
         node("init", "NoOp", {"^" + scope + "first/w/Assign", "^" + scope + "second/w/Assign"});
}

std::vector<std::string> first_picture_lines(const std::shared_ptr<const Outline>& outline) {
  const Scene scene = build_scene(outline, ViewState::first_picture(*outline), shared_placer());
  std::vector<std::string> lines;
  for (const Route& route : scene.routes)
    lines.push_back(outline->item(route.from).label + ">" + outline->item(route.to).label);
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

TEST_CASE("an exported model opens as its input, its layers and its output") {
  const auto outline = exported_model();
  CHECK(first_picture_lines(outline) ==
        std::vector<std::string>{"drop>scores", "hidden>drop", "row>hidden", "scores>output_0"});
  CHECK(outline->children(kRootItem).size() == 5);

  const Box input = describe_box(*outline, outline->item_of(0), false);
  CHECK(input.is_terminal);
  CHECK(input.subtitle == "?×6");
  const Box hidden = describe_box(*outline, group_named(*outline, "hidden"), false);
  CHECK(hidden.subtitle == "Dense 8, relu");
  CHECK(hidden.detail == "48 weights");
  CHECK(describe_box(*outline, hidden.item + 1, false).chips.at(0).text.starts_with("kernel"));
  check_contains(to_dot(*outline, ViewState::first_picture(*outline), kRootItem),
                 R"("hidden\nDense 8, relu\n48 weights")");
}

TEST_CASE("a model's plumbing is counted at the output, and comes back when asked for") {
  const auto outline = exported_model();
  const OpId output = outline->terminals().back().op;
  // Two calls, each with an Identity and a NoOp.
  CHECK(describe_box(*outline, outline->item_of(output), false).plumbing_count == 6);
  Simplifications plain;
  plain.model = false;
  CHECK(child_labels(*exported_model(plain), kRootItem) == "serving_default_row|Call");
}

TEST_CASE("DOT can ask for a picture that flows to the right") {
  const auto outline = exported_model();
  const ViewState view = ViewState::first_picture(*outline);
  check_contains(to_dot(*outline, view, kRootItem, Direction::kRight), "rankdir=LR");
  CHECK(to_dot(*outline, view).find("rankdir") == std::string::npos);
}

TEST_CASE("a layer is found by its drawn name and by its path in the graph") {
  const auto outline = exported_model();
  const ItemId hidden = group_named(*outline, "hidden");
  CHECK(outline->path(hidden) == "Call/Call/net_1/hidden_1");
  for (const char* name : {"hidden_1", "net_1/hidden_1", "Call/Call/net_1/hidden_1"})
    CHECK(find_groups(*outline, name) == std::vector{hidden});
  for (const char* wrapper : {"Call", "Call/Call", "net_1"})
    CHECK(find_groups(*outline, wrapper) == std::vector{kRootItem});
  CHECK(find_groups(*outline, "idden").empty());
}

TEST_CASE("a training graph opens as the parts of a step") {
  for (const auto& [scope, name] : {std::pair<std::string, std::string>("", "model"), {"net/", "net"}}) {
    const auto outline = outline_from_text(training_step(scope));
    std::vector<std::string> wanted = {"data>gradients", "data>loss",    "data>" + name,     "gradients>sgd",
                                       "loss>gradients", name + ">loss", name + ">gradients"};
    std::ranges::sort(wanted);
    CHECK(first_picture_lines(outline) == wanted);
    CHECK(describe_box(*outline, group_named(*outline, name), false).detail == "32 weights");
    CHECK(outline->item(group_named(*outline, "bookkeeping")).part == Role::kBookkeeping);
    // The layer, and not its initialiser.
    const std::vector<ItemId> first = find_groups(*outline, scope + "first");
    REQUIRE(first.size() == 1);
    CHECK(child_labels(*outline, first[0]) == "MatMul");
    CHECK(outline->contains(first[0], outline->item_of(outline->facts().weights()[0].op)));
  }
}

TEST_CASE("DOT draws no line to the bookkeeping, and says so") {
  const auto outline = outline_from_text(training_step("net/") + node("log", "ScalarSummary", {"xent/loss"}));
  const std::string dot = to_dot(*outline, ViewState::first_picture(*outline));
  check_contains(dot, "edges not drawn: ");
  CHECK(dot.find("-> \"bookkeeping/\"") == std::string::npos);
}

TEST_CASE("an Identity that its author named keeps its box") {
  const auto outline = outline_from_text(
      node("x", "Placeholder") + float_variable("w", "dim { size: 2 }") + node("read", "ReadVariableOp", {"w"}) +
      node("mul", "Mul", {"x", "read"}) + node("Identity", "Identity", {"mul"}) +
      node("logits", "Identity", {"Identity"}) + node("soft", "Softmax", {"logits"}));
  CHECK(first_picture_lines(outline) == std::vector<std::string>{"logits>soft", "mul>logits", "x>mul"});
}

TEST_CASE("a small trace of a script's own function keeps every op") {
  const auto outline = outline_from_text(training_step("net/"), {}, {nullptr, nullptr, true});
  for (OpId op = 0; op < outline->flat().size(); ++op) CHECK(!outline->folding().is_plumbing(op));
  CHECK(child_labels(*outline, kRootItem) == "x|labels|net|xent|gradients|sgd|init");
}

}  // namespace tracescope::testing
