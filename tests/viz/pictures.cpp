#include "tests/viz/pictures.h"

namespace tracescope::testing {

std::shared_ptr<const Outline> outline_from_text(const std::string& text, const Simplifications& simplifications) {
  const auto module = module_from_text(text);
  return std::make_shared<Outline>(std::make_shared<FlatGraph>(module, module->main(), simplifications.open_calls),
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

}  // namespace tracescope::testing
