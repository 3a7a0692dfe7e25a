#include "tests/viz/pictures.h"

#include <fmt/format.h>

namespace tracescope::testing {

std::shared_ptr<const Outline> outline_from_text(const std::string& text, const Simplifications& simplifications,
                                                 const GraphOrigin& origin) {
  const auto module = module_from_text(text);
  return std::make_shared<Outline>(
      analyse(std::make_shared<FlatGraph>(module, module->main(), simplifications.open_calls), origin),
      simplifications);
}

std::string child_labels(const Outline& outline, ItemId group) {
  std::string labels;
  for (const ItemId child : outline.children(group)) labels += (labels.empty() ? "" : "|") + outline.item(child).label;
  return labels;
}

ItemId group_named(const Outline& outline, std::string_view name) { return find_groups(outline, name).at(0); }

Placer& shared_placer() {
  static Placer placer;
  return placer;
}

std::string random_graph(std::mt19937& random, int op_count) {
  const auto below = [&](size_t limit) { return random() % limit; };
  const size_t scope_changes = 2 + below(40);
  const size_t reach = 1 + below(20);
  std::vector<std::string> names;
  std::string scope;
  for (int index = 0; index < op_count; ++index) {
    if (below(scope_changes) == 0) {
      scope.clear();
      for (size_t depth = below(4); depth > 0; --depth) scope += "s" + std::to_string(below(4)) + "/";
    }
    const bool is_named_like_scope = !scope.empty() && below(30) == 0;
    names.push_back(is_named_like_scope ? scope.substr(0, scope.size() - 1) : scope + "n" + std::to_string(index));
  }

  constexpr std::array kOps = {"Const", "VarHandleOp", "ReadVariableOp", "Identity", "AddV2",
                               "Mul",   "Relu",        "MatMul",         "f",        "If"};
  std::string text = R"(library { function { signature { name: "f" input_arg { name: "x" } output_arg { name: "y" } }
      node_def { name: "in/neg" op: "Neg" input: "x" } ret { key: "y" value: "in/neg:y:0" } } })";
  for (size_t index = 0; index < names.size(); ++index) {
    const size_t op = below(kOps.size());
    std::vector<std::string> inputs;
    for (size_t count = index == 0 || op < 2 ? 0 : 1 + below(2); count > 0; --count) {
      const size_t kind = below(40);
      const size_t source =
          kind == 0 ? below(names.size())
                    : (kind < 5 ? below(std::min<size_t>(index, 3)) : index - 1 - below(std::min(index, reach)));
      inputs.push_back(names[source]);
    }
    if (index > 0 && below(12) == 0) inputs.push_back("^" + names[below(index)]);
    const char* branches =
        "attr { key: 'then_branch' value { func { name: 'f' } } } attr { key: 'else_branch' value { func { name: 'f' } "
        "} }";
    text += node(names[index], kOps[op], inputs, op + 1 == kOps.size() ? branches : "");
  }
  return text;
}

std::string random_model(std::mt19937& random, int layer_count) {
  const auto below = [&](size_t limit) { return random() % limit; };
  std::string text = R"(library {
      function { signature { name: "dense" input_arg { name: "x" } input_arg { name: "w" } output_arg { name: "y" } }
        node_def { name: "read" op: "ReadVariableOp" input: "w" }
        node_def { name: "MatMul" op: "MatMul" input: ["x", "read:value:0"] }
        node_def { name: "NoOp" op: "NoOp" input: "^read" }
        node_def { name: "Identity" op: "Identity" input: ["MatMul:product:0", "^NoOp"] }
        ret { key: "y" value: "Identity:output:0" } }
      function { signature { name: "wrapper" input_arg { name: "x" } input_arg { name: "w" } output_arg { name: "y" } }
        node_def { name: "inner/Call" op: "PartitionedCall" input: ["x", "w"] attr { key: "f" value { func { name: "dense" } } } }
        ret { key: "y" value: "inner/Call:output:0" } }
      function { signature { name: "idle" input_arg { name: "x" } input_arg { name: "w" } output_arg { name: "y" } }
        ret { key: "y" value: "x" } } })";
  text += node("x", "Placeholder") + node("labels", "Placeholder");
  const std::string model = below(2) == 0 ? "net/" : "";
  std::vector<std::string> values = {"x"};
  std::vector<std::string> layers;
  const auto add = [&](const std::string& name, const std::string& op, const std::vector<std::string>& inputs,
                       const std::string& rest = "") {
    text += node(name, op, inputs, rest);
    values.push_back(name);
  };
  for (int index = 0; index < layer_count; ++index) {
    const std::string& layer = layers.emplace_back(fmt::format("{}block{}_layer{}", model, index / 4, index));
    text += node(layer + "/w", "VarHandleOp", {},
                 "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape { dim { size: 3 } } "
                 "} }") +
            node(layer + "/w/Initializer/zeros", "Const") +
            node(layer + "/w/Assign", "AssignVariableOp", {layer + "/w", layer + "/w/Initializer/zeros"});
    if (const size_t form = below(6); form < 3) {
      add(layer + "/Call", "PartitionedCall", {values.back(), layer + "/w"},
          fmt::format("attr {{ key: 'f' value {{ func {{ name: '{}' }} }} }}",
                      std::array{"dense", "wrapper", "idle"}[form]));
    } else {
      text += node(layer + "/read", "ReadVariableOp", {layer + "/w"});
      add(layer + "/MatMul", "MatMul", {values.back(), layer + "/read"});
    }
    if (below(3) == 0)
      add(fmt::format("{}add_{}", model, index), "AddV2", {values.back(), values[below(values.size())]});
    if (below(3) != 0) continue;
    const std::string gatherer = fmt::format("NoOp_{}", index);
    text += node(gatherer, "NoOp", {"^" + values[below(values.size())]});
    add(fmt::format("Identity_{}", index), "Identity", {values.back(), "^" + gatherer});
  }
  if (below(3) == 0) return text + node("Identity", "Identity", {values.back()});

  text += node("loss/xent", "SoftmaxCrossEntropyWithLogits", {values.back(), "labels"}) +
          node("accuracy/Equal", "Equal", {values.back(), "labels"}) + node("sgd/rate", "Const");
  std::string gradient = "loss/xent";
  std::vector<std::string> updates;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    const std::string name = "gradients/" + *layer + "/grad";
    text += node(name, "Mul", {std::exchange(gradient, name), values[below(values.size())]}) +
            node("sgd/" + *layer, "ResourceApplyGradientDescent", {*layer + "/w", "sgd/rate", name});
    updates.push_back("^sgd/" + *layer);
  }
  return text + node("train", "NoOp", updates) + node("save/read", "ReadVariableOp", {layers[0] + "/w"}) +
         node("save/SaveV2", "SaveV2", {"save/read"});
}

}  // namespace tracescope::testing
