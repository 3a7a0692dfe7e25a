#include "engine/analysis/conventions.h"

#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {

std::string_view gradient_root(std::string_view scope) {
  for (std::string_view rest = scope; !rest.empty();) {
    const std::string_view part = take_component(rest);
    if (part.starts_with("gradient") && is_one_of(without_last_counter(part), {"gradients", "gradient_tape"}))
      return {scope.data(), part.data() + part.size()};
  }
  return {};
}

bool is_tape_root(std::string_view root) { return leaf_part(root) == "gradient_tape"; }

std::string_view mirrored_name(std::string_view name, std::string_view root) {
  const std::string_view scope = scope_part(name.substr(root.size() + 1));
  if (is_tape_root(root)) return scope;
  for (std::string_view rest = scope; !rest.empty();) {
    const std::string_view part = without_last_counter(take_component(rest));
    if (part.ends_with("_grad")) return {scope.data(), part.data() + part.rfind('_')};
  }
  return {};
}

std::string_view bookkeeping_root(std::string_view scope) {
  for (; !scope.empty(); scope = scope_part(scope)) {
    const std::string_view part = without_last_counter(leaf_part(scope));
    if (is_one_of(part, {"Initializer", "IsInitialized", "IsVariableInitialized"})) break;
    if (part.data() == scope.data() && (part == "save" || part.starts_with("report_uninitialized_"))) break;
  }
  return scope;
}

bool is_named_as_initializer(std::string_view op, std::string_view variable) {
  return leaf_part(op) == "Assign" && scope_part(op) == variable;
}

Role role_of_function(std::string_view name) {
  if (mentions_any(name, {"__inference__traced_save_", "__inference__traced_restore_"})) return Role::kBookkeeping;
  return name.starts_with("__backward_") || mentions_any(name, {"___backward_"}) ? Role::kGradients : Role::kModel;
}

Role objective_named(std::string_view name) {
  const std::string lower = lowercased(name);
  if (mentions_any(lower, {"accuracy", "metric"})) return Role::kMetrics;
  return mentions_any(lower, {"loss", "entropy", "xent", "cost", "_error"}) ? Role::kLoss : Role::kModel;
}

std::string_view without_replica(std::string_view name) {
  std::string_view rest = name;
  return without_last_counter(take_component(rest)) == "replica" ? rest : name;
}

std::string_view captured_variable_name(std::string_view name) { return name.substr(0, name.rfind("/ReadVariableOp")); }

bool is_named_as_result(const Node& node) {
  return node.op == "Identity" && without_last_counter(node.name) == node.op;
}

bool has_chosen_name(const Node& node) {
  const std::string leaf = lowercased(without_last_counter(leaf_part(node.name)));
  const std::string type = lowercased(node.op);
  return !type.starts_with(leaf) && !type.ends_with(leaf) && !is_one_of(leaf, {"truediv", "strided_slice", "stack"});
}

}  // namespace tracescope::inline engine
