#include "engine/analysis/generated_scopes.h"

#include <map>

#include "engine/analysis/conventions.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

constexpr int32_t kNoScope = -1;

/// The scopes that have one kind of name. A body lies in the scope of the op that runs it.
struct Candidates {
  Candidates(const FlatGraph& flat, std::string_view (*root_of)(std::string_view)) : of_op(flat.size(), kNoScope) {
    std::map<std::pair<int32_t, std::string_view>, int32_t> ids;
    for (int32_t index = 0; index < std::ssize(flat.instances()); ++index) {
      const FlatGraph::Instance& instance = flat.instances()[index];
      const int32_t outer = instance.caller == kNoOp ? kNoScope : of_op[instance.caller];
      std::string_view last_scope;
      int32_t id = outer;
      for (NodeId node = 0; node < instance.graph->size(); ++node) {
        const std::string_view scope = scope_part(instance.graph->node(node).name);
        if (outer == kNoScope && std::exchange(last_scope, scope) != scope) {
          const std::string_view root = root_of(scope);
          id = root.empty() ? kNoScope : ids.try_emplace({index, root}, ids.size()).first->second;
        }
        of_op[instance.first_op + node] = id;
      }
    }
    count = ids.size();
  }

  std::vector<int32_t> of_op;
  size_t count = 0;
};

/// Whether the op makes the floating-point ones from which a backward pass starts.
bool gives_seed(const FlatGraph& flat, OpId op) {
  constexpr int64_t kLargestStoredSeed = 1000;
  if (flat.node(op).op == "OnesLike") return is_floating(flat.output_type(op, 0).dtype);
  if (flat.node(op).op == "Fill" && flat.inputs(op).size() > 1) op = flat.inputs(op)[1].from;
  if (!flat.traits(op).is_constant) return false;
  const AttrValue value = flat.graph(op).attr(flat.node_id(op), "value");
  const auto* stored = std::get_if<StoredTensor>(&value);
  if (stored == nullptr || !is_floating(stored->type().dtype) ||
      stored->type().shape.element_count() > kLargestStoredSeed)
    return false;
  try {
    const Array numbers = stored->load().converted(DType::kFloat32);
    return std::ranges::all_of(numbers.elements<float>(), [](float number) { return number == 1; });
  } catch (const FormatError&) {
    return false;
  }
}

/// Whether only differentiation would have made the op: by its type, the recorder's word, a forward op that its name
/// mirrors, or a seed that it takes from outside its scope.
bool shows_differentiation(const FlatGraph& flat, const Candidates& scopes, OpId op) {
  const Node& node = flat.node(op);
  if (mentions_any(node.op, {"Grad", "BackpropFilter"}) && !node.op.ends_with("Gradient") && flat.bodies(op).empty())
    return true;
  if (std::holds_alternative<std::string>(flat.graph(op).attr(flat.node_id(op), kForwardOpAttr))) return true;
  // A tape's scope is always outermost.
  const std::string_view root = gradient_root(scope_part(node.name));
  if (!root.empty() && (!is_tape_root(root) || scope_part(root).empty())) {
    const std::string_view forward = mirrored_name(node.name, root);
    const std::string as_imported = std::string(scope_part(root)).append("/").append(forward);
    if (!forward.empty() && (flat.graph(op).find(forward) || flat.graph(op).find(as_imported))) return true;
  }
  return std::ranges::any_of(flat.inputs(op), [&](const FlatGraph::Edge& edge) {
    return !edge.is_control() && scopes.of_op[edge.from] != scopes.of_op[op] && gives_seed(flat, edge.from);
  });
}

std::vector<bool> confirm_gradients(const FlatGraph& flat, const Candidates& scopes) {
  std::vector<bool> is_confirmed(scopes.count);
  if (scopes.count == 0) return is_confirmed;
  std::vector<OpId> pending;
  for (OpId op = 0; op < flat.size(); ++op) {
    const int32_t scope = scopes.of_op[op];
    if (scope != kNoScope && !is_confirmed[scope]) is_confirmed[scope] = shows_differentiation(flat, scopes, op);
    if (flat.traits(op).is_update && mentions_any(flat.node(op).op, {"Apply"})) pending.push_back(op);
  }
  // The last such scope before an optimiser's step made that step's gradient.
  std::vector<bool> is_seen(flat.size());
  while (!pending.empty()) {
    const OpId op = pending.back();
    pending.pop_back();
    for (const FlatGraph::Edge& edge : flat.inputs(op)) {
      if (edge.is_control() || is_seen[edge.from] || is_variable(flat, edge.from) || flat.traits(edge.from).is_read)
        continue;
      is_seen[edge.from] = true;
      const int32_t scope = scopes.of_op[edge.from];
      if (scope == kNoScope) pending.push_back(edge.from);
      if (scope != kNoScope && !flat.traits(edge.from).passes_on && !flat.traits(edge.from).is_constant)
        is_confirmed[scope] = true;
    }
  }
  return is_confirmed;
}

/// A saver has ops of its own. Any other such scope keeps to itself: it declares no variable, takes nothing that was
/// computed, and gives its values to nothing that computes.
std::vector<bool> confirm_bookkeeping(const FlatGraph& flat, const FoundWeights& weights, const Candidates& scopes) {
  std::vector<bool> is_confirmed(scopes.count, true);
  if (scopes.count == 0) return is_confirmed;
  for (const FlatGraph::Edge& edge : flat.edges()) {
    const int32_t from = scopes.of_op[edge.from];
    const int32_t to = scopes.of_op[edge.to];
    if (from == to || edge.is_control()) continue;
    if (to != kNoScope && weights.of_op[edge.from] == kNoWeight && !flat.traits(edge.from).is_constant)
      is_confirmed[to] = false;
    if (from != kNoScope && !flat.traits(edge.to).is_update && flat.traits(edge.to).control == ControlKind::kNone)
      is_confirmed[from] = false;
  }
  for (OpId op = 0; op < flat.size(); ++op) {
    if (scopes.of_op[op] != kNoScope && (flat.traits(op).is_variable || flat.traits(op).is_input))
      is_confirmed[scopes.of_op[op]] = false;
  }
  for (OpId op = 0; op < flat.size(); ++op) {
    if (scopes.of_op[op] != kNoScope && uses_checkpoint(flat.node(op).op)) is_confirmed[scopes.of_op[op]] = true;
  }
  return is_confirmed;
}

}  // namespace

std::vector<Role> roles_of_generated_scopes(const FlatGraph& flat, const FoundWeights& weights) {
  std::vector<Role> roles(flat.size(), Role::kModel);
  const auto mark = [&](const Candidates& scopes, const std::vector<bool>& is_confirmed, Role role) {
    for (OpId op = 0; op < flat.size(); ++op) {
      if (scopes.of_op[op] != kNoScope && is_confirmed[scopes.of_op[op]]) roles[op] = role;
    }
  };
  const Candidates bookkeeping(flat, bookkeeping_root);
  mark(bookkeeping, confirm_bookkeeping(flat, weights, bookkeeping), Role::kBookkeeping);
  const Candidates gradients(flat, gradient_root);
  mark(gradients, confirm_gradients(flat, gradients), Role::kGradients);
  return roles;
}

bool uses_checkpoint(std::string_view op) {
  return is_one_of(op, {"Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2", "RestoreSlice", "MergeV2Checkpoints",
                        "ShardedFilename"});
}

}  // namespace tracescope::inline engine
