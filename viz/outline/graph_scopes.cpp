#include "viz/outline/graph_scopes.h"

#include <unordered_map>

#include "formats/system/name_table.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

/// The name scopes of one graph or body, by their full names.
class ScopeIndex {
 public:
  ScopeIndex(std::vector<GraphScope>& scopes, ScopeId root) : scopes_(scopes), root_(root) {}

  /// Makes the scopes that lead to `name`, and calls `on_new` with the last one's end in `name` after each.
  template <typename OnNew>
  void add_scopes_of(std::string_view name, OnNew on_new) {
    const std::string_view wanted = name.substr(0, scope_length(name));
    if (wanted.empty() || wanted == std::exchange(last_added_, wanted) || ids_.find(wanted)) return;
    ScopeId scope = root_;
    for (size_t start = 0; start < wanted.size();) {
      const size_t end = std::min(wanted.find('/', start + 1), wanted.size());
      const auto [id, is_new] = ids_.try_add(wanted.substr(0, end), static_cast<ScopeId>(scopes_.size()));
      if (is_new) {
        scopes_.push_back({wanted.substr(start, end - start), scope});
        on_new(end);
      }
      scope = id;
      start = end + 1;
    }
  }

  /// The innermost existing scope that holds `name`, and the rest of the name. An op that is named like a scope
  /// belongs inside it, as `truediv` does with `truediv/Cast`.
  std::pair<ScopeId, std::string_view> locate(std::string_view name) const {
    if (ids_.empty()) return {root_, name};
    if (const auto own = ids_.find(name)) return {*own, name.substr(name.rfind('/') + 1)};
    for (size_t length = scope_length(name); length > 0 && length != std::string_view::npos;
         length = name.rfind('/', length - 1)) {
      if (const auto found = ids_.find(name.substr(0, length))) return {*found, name.substr(length + 1)};
    }
    return {root_, name};
  }

 private:
  /// Stray slashes at either end, or in pairs, belong to a label and make no scope.
  static size_t scope_length(std::string_view name) {
    size_t length = 0;
    for (int depth = 0; depth < kMaxScopeDepth; ++depth) {
      const size_t slash = name.find('/', length == 0 ? 1 : length + 2);
      if (slash == std::string_view::npos || slash + 1 == name.size()) break;
      length = slash;
    }
    return length;
  }

  std::vector<GraphScope>& scopes_;
  ScopeId root_;
  NameTable ids_;
  std::string_view last_added_;
};

void match_layer(GraphScope& scope, std::string_view full_name, const ModelFacts& model, const NameTable& layers) {
  if (const auto found = layers.find(full_name)) {
    scope.layer = scope.named_after = *found;
    // In a training step the model is one box among others.
    scope.is_wrapper = model.layers()[scope.layer].is_wrapper && !model.is_training();
  } else if (full_name.starts_with("gradient")) {
    scope.named_after = layers.find(full_name.substr(full_name.find('/') + 1)).value_or(scope.named_after);
  }
}

void add_call_scopes(GraphScopes& scopes, const FlatGraph& flat, OpId op, bool is_wrapper) {
  const auto add = [&](std::string_view name, ScopeId parent, OpId runner) {
    scopes.all.push_back({name, parent, true, is_wrapper, runner});
    return static_cast<ScopeId>(scopes.all.size()) - 1;
  };
  const bool is_plain = flat.is_plain_call(op);
  ScopeId call = scopes.of_op[op];
  // `cond` and `cond/Identity` make a scope already, which can serve as the box of the whole branch.
  if (GraphScope& own = scopes.all[call]; !is_plain && !own.is_call && own.name == scopes.leaf_names[op] && call != 0) {
    own.is_call = true;
    own.is_wrapper = false;
    own.op = op;
  } else {
    call = add(scopes.leaf_names[op], call, op);
  }
  for (const FlatGraph::Instance& body : flat.bodies(op))
    scopes.of_instance[&body - flat.instances().data()] = is_plain ? call : add(body.role, call, kNoOp);
}

}  // namespace

GraphScopes::GraphScopes(const FlatGraph& flat, const Folding& folding, const std::vector<bool>& focus,
                         const ModelFacts* model)
    : all(1), of_instance(flat.instances().size()), of_op(flat.size()), leaf_names(flat.size()) {
  std::unordered_map<int32_t, NameTable> layers;
  for (LayerId id = 0; model != nullptr && id < std::ssize(model->layers()); ++id)
    layers[model->layers()[id].instance].try_add(model->layers()[id].scope, id);
  const auto makes_scopes = [&](OpId op) { return !folding.is_folded(op) && (focus.empty() || focus[op]); };

  // A body comes after the instance that calls it, so its root is known by the time it is reached.
  for (int32_t index = 0; index < std::ssize(flat.instances()); ++index) {
    const FlatGraph::Instance& instance = flat.instances()[index];
    const OpId end = instance.first_op + instance.graph->size();
    // The ops of a branch or loop body are named after their caller, whose box is already around them.
    const std::string prefix = instance.role.empty() ? "" : std::string(flat.node(instance.caller).name) + "/";
    const auto prefix_length = [&](std::string_view name) {
      return name.starts_with(prefix) && name.size() > prefix.size() ? prefix.size() : 0;
    };
    const auto own_layers = layers.find(index);
    const auto first_scope = static_cast<ScopeId>(all.size());
    ScopeIndex names(all, of_instance[index]);
    for (OpId op = instance.first_op; op < end; ++op) {
      if (!makes_scopes(op) || !flat.is_stored(op)) continue;
      const std::string_view name = flat.node(op).name;
      const size_t start = prefix_length(name);
      names.add_scopes_of(name.substr(start), [&](size_t length) {
        if (own_layers != layers.end())
          match_layer(all.back(), name.substr(0, start + length), *model, own_layers->second);
      });
    }
    named_in_instance.emplace_back(first_scope, static_cast<ScopeId>(all.size()));
    for (OpId op = instance.first_op; op < end; ++op) {
      // A model's chips count where they are shown, so their names need no place.
      if (model != nullptr && folding.is_folded(op)) continue;
      const std::string_view name = flat.node(op).name;
      std::tie(of_op[op], leaf_names[op]) =
          flat.is_stored(op) ? names.locate(name.substr(prefix_length(name))) : std::pair(of_instance[index], name);
      if (makes_scopes(op) && !flat.bodies(op).empty()) add_call_scopes(*this, flat, op, folding.is_plumbing(op));
    }
  }
}

std::string scope_label(std::string_view name) {
  constexpr size_t kLongestLabel = 200;
  return printable(shortened(name, kLongestLabel));
}

}  // namespace tracescope::inline viz
