#include "formats/facts/model_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "formats/facts/graph_interface.h"
#include "formats/facts/layer_graph.h"
#include "formats/graph/converted_names.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

bool is_at_or_under(std::string_view path, std::string_view scope) {
  return path.starts_with(scope) && (path.size() == scope.size() || path[scope.size()] == '/');
}

bool has_ending(std::string_view path, std::string_view ending) {
  return path.ends_with(ending) && (path.size() == ending.size() || path[path.size() - ending.size() - 1] == '/');
}

bool has_any(const std::vector<bool>& flags) { return std::find(flags.begin(), flags.end(), true) != flags.end(); }

std::pair<std::string_view, std::optional<int32_t>> split_port(std::string_view name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return {name, std::nullopt};
  int32_t port = 0;
  const auto [end, error] = std::from_chars(name.data() + colon + 1, name.data() + name.size(), port);
  if (error != std::errc() || end != name.data() + name.size()) return {name, std::nullopt};
  return {name.substr(0, colon), port};
}

/// Keeps those of the first kind, and one for each tensor.
std::vector<Named> best_of(std::vector<Named> found) {
  if (found.empty()) return found;
  const NameKind best = std::ranges::min_element(found, {}, &Named::kind)->kind;
  std::set<std::pair<OpId, int32_t>> seen;
  std::vector<Named> kept;
  for (Named& named : found) {
    if (named.kind == best && seen.emplace(named.op, named.port.value_or(0)).second) kept.push_back(std::move(named));
  }
  return kept;
}

std::vector<Named> named_exactly(const std::multimap<std::string, Named, std::less<>>& index, std::string_view name,
                                 std::optional<NameKind> kind = std::nullopt) {
  std::vector<Named> found;
  for (auto [entry, end] = index.equal_range(name); entry != end; ++entry) {
    if (!kind || entry->second.kind == *kind) found.push_back(entry->second);
  }
  return found;
}

/// Per op: whether the scopes around it include `scope`, which may leave out the outer ones unless `is_whole`.
std::vector<bool> ops_in_scope(const FlatGraph& flat, const std::string& scope, bool is_whole) {
  const std::string start = scope + "/";
  const std::string middle = "/" + start;
  std::vector<bool> is_inside(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) {
    const std::string path = flat.path(op);
    is_inside[op] = path.starts_with(start) || flat.node(op).name.starts_with(start) ||
                    (!is_whole && path.find(middle) != std::string::npos);
  }
  return is_inside;
}

std::string quoted_name(std::string_view name) { return "'" + printable(shortened(name, 200)) + "'"; }

std::string quoted_list(std::vector<std::string> names) {
  for (std::string& name : names) name = quoted_name(name);
  return enumerated(names);
}

}  // namespace

std::vector<std::string> tensor_names(const FlatGraph& flat, OpId op) {
  if (!flat.module().is_translated() || !flat.is_stored(op)) return {};
  AttrValue value = flat.graph(op).attr(flat.node_id(op), kTensorNamesAttr);
  auto* names = std::get_if<std::vector<std::string>>(&value);
  return names != nullptr ? std::move(*names) : std::vector<std::string>();
}

std::vector<bool> ops_matching(const FlatGraph& flat, std::string_view pattern) {
  std::vector<bool> matches(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) {
    const Node& node = flat.node(op);
    matches[op] = node.op == pattern || is_at_or_under(node.name, pattern) ||
                  (flat.instance(op).caller != kNoOp && is_at_or_under(flat.path(op), pattern));
  }
  return matches;
}

ModelNames::ModelNames(const ModelFacts& facts, FindDrawn find_drawn)
    : facts_(facts), flat_(facts.flat()), find_drawn_(std::move(find_drawn)) {
  for (const ModelFacts::Key& key : facts.input_keys())
    keys_and_weights_.emplace(key.name, Named{NameKind::kInput, key.name, key.op, key.port});
  for (const ModelFacts::Key& key : facts.output_keys())
    keys_and_weights_.emplace(key.name, Named{NameKind::kOutput, key.name, key.op, key.port});
  for (const Weight& weight : facts.weights())
    keys_and_weights_.emplace(weight.name, Named{NameKind::kWeight, weight.name, weight.op, 0});
}

const ModelNames::Index& ModelNames::inner_names() const {
  if (inner_names_) return *inner_names_;
  Index& index = inner_names_.emplace();
  const auto add = [&](const Named& named) {
    if (!named.name.empty()) index.emplace(named.name, named);
  };
  for (LayerId id = 0; id < std::ssize(facts_.layers()); ++id) {
    const Layer& layer = facts_.layers()[id];
    add({NameKind::kLayer, facts_.layer_path(id), layer.output, layer.output_port, id});
  }
  for (const LayerNode& node : facts_.layer_graph().nodes) {
    const bool is_known = node.layer != kNoLayer ? node.name == facts_.layer_path(node.layer)
                                                 : node.output == kNoOp || node.name == flat_.node(node.output).name;
    if (!is_known) add({NameKind::kLayer, node.name, node.output, node.output_port, node.layer});
  }
  for (OpId op = 0; op < flat_.size(); ++op) {
    for (int32_t port = 0; const std::string& name : tensor_names(flat_, op))
      add({NameKind::kTensor, name, op, port++});
    add({NameKind::kOp, own_name(flat_, op), op});
    if (!flat_.is_plain_call(op)) continue;
    const std::string_view function = flat_.bodies(op)[0].graph->name();
    add({NameKind::kCall, std::string(function), op});
    add({NameKind::kCall, std::string(readable_function_name(function)), op});
  }
  return index;
}

/// By the path, or else by the name within a function.
std::vector<Named> ModelNames::find_ops(std::string_view name, bool is_whole_path) const {
  std::vector<Named> found;
  const auto [path, port] = split_port(name);
  if (const auto top_level = flat_.instances()[0].graph->find(name))
    return {{NameKind::kOp, std::string(name), *top_level}};
  if (const auto top_level = flat_.instances()[0].graph->find(path))
    return {{NameKind::kOp, std::string(name), *top_level, port}};
  for (OpId op = flat_.instances()[0].graph->size(); op < flat_.size(); ++op) {
    const std::string_view own = flat_.node(op).name;
    if (is_whole_path ? !path.ends_with(own) || flat_.path(op) != path : own != path) continue;
    found.push_back({NameKind::kOp, flat_.path(op), op, port});
    if (is_whole_path) break;
  }
  return found;
}

/// A box in the picture shows only the last part of its name.
std::vector<Named> ModelNames::find_endings(const std::string& name) const {
  std::vector<Named> found;
  for (const Index* index : {&inner_names(), &keys_and_weights_}) {
    for (const auto& [whole, named] : *index) {
      if (has_ending(whole, name)) found.push_back(named);
    }
  }
  if (!found.empty()) return best_of(std::move(found));
  const auto [ending, port] = split_port(name);
  for (OpId op = 0; op < flat_.size(); ++op) {
    if (leaf_part(flat_.node(op).name) == leaf_part(ending) && has_ending(flat_.path(op), ending))
      found.push_back({NameKind::kOp, flat_.path(op), op, port});
  }
  return found.empty() ? results_of(name, ops_in_group(name)) : found;
}

std::vector<bool> ModelNames::ops_in_group(const std::string& name) const {
  std::vector<bool> ops = ops_in_scope(flat_, name, false);
  if (find_drawn_ && !has_any(ops)) ops = find_drawn_(name);
  return ops;
}

/// The tensors that leave the scope. Those that only its gradient takes, or that are weights, count if no other does.
std::vector<Named> ModelNames::results_of(const std::string& scope, const std::vector<bool>& is_inside) const {
  std::vector<Named> results;
  std::vector<Named> others;
  for (const FlatGraph::Edge& edge : flat_.edges()) {
    if (edge.is_control() || !is_inside[edge.from] || is_inside[edge.to]) continue;
    const bool is_aside = facts_.weight_of(edge.from) != kNoWeight || facts_.role(edge.from) == Role::kGradients ||
                          facts_.role(edge.to) == Role::kGradients;
    (is_aside ? others : results).push_back({NameKind::kScope, scope, edge.from, edge.port});
  }
  const auto is_control = [&](EdgeId id) { return flat_.edges()[id].is_control(); };
  for (OpId op = 0; op < flat_.size(); ++op) {
    if (is_inside[op] && std::ranges::all_of(flat_.outputs(op), is_control))
      others.push_back({NameKind::kScope, scope, op});
  }
  if (results.empty() && others.empty() && has_any(is_inside)) others.push_back({NameKind::kScope, scope});
  return best_of(std::move(results.empty() ? others : results));
}

std::vector<Named> ModelNames::find(const std::string& name, Use use) const {
  const bool is_fed = use == Use::kFeed;
  std::vector<Named> found = named_exactly(keys_and_weights_, name, is_fed ? NameKind::kInput : NameKind::kOutput);
  if (found.empty() && is_fed) found = named_exactly(keys_and_weights_, name, NameKind::kWeight);
  // Of several variables with one name, one may have it as its op's too.
  if (found.size() != 1) found = find_ops(name, true);
  if (!found.empty()) return found;
  found = named_exactly(keys_and_weights_, name);
  for (Named& named : named_exactly(inner_names(), name)) found.push_back(std::move(named));
  found = best_of(std::move(found));
  if (found.empty()) found = find_ops(name, false);
  if (found.empty()) found = results_of(name, ops_in_scope(flat_, name, true));
  return found.empty() ? find_endings(name) : found;
}

Named ModelNames::require(const std::string& name, Use use) const {
  std::vector<Named> found = find(name, use);
  if (found.empty()) refuse_unknown(name, use);
  const auto is_named_alike = [&](const Named& other) { return other.name == found[0].name; };
  const bool is_group = found[0].kind == NameKind::kLayer || found[0].kind == NameKind::kScope;
  if (use == Use::kShow && is_group && std::ranges::all_of(found, is_named_alike)) {
    if (found[0].op != kNoOp) return found[0];
    const std::vector<bool> ops = require_ops(name);
    found[0].op = static_cast<OpId>(std::find(ops.begin(), ops.end(), true) - ops.begin());
    return found[0];
  }
  std::erase_if(found, [](const Named& named) { return named.op == kNoOp; });
  if (found.empty()) throw UsageError(fmt::format("{} gives no value; name an op inside it", quoted_name(name)));
  if (found.size() == 1) return found[0];
  const bool needs_paths = std::ranges::count_if(found, is_named_alike) > 1;
  std::vector<std::string> choices;
  for (const Named& named : found) {
    const int32_t port = named.port.value_or(0);
    choices.push_back(needs_paths ? flat_.path(named.op) + (port > 0 ? fmt::format(":{}", port) : "") : named.name);
  }
  throw UsageError(fmt::format("{} is ambiguous; name one of {}", quoted_name(name), quoted_list(std::move(choices))));
}

std::vector<bool> ModelNames::require_ops(const std::string& name) const {
  // A layer comes first, since TensorFlow's counters can give its name to the scope of another.
  std::vector<Named> found = named_exactly(inner_names(), name, NameKind::kLayer);
  const auto has_that_scope = [&](const Named& named) {
    return named.layer == kNoLayer || facts_.layers()[named.layer].scope == name;
  };
  std::vector<bool> ops(flat_.size());
  if (std::ranges::all_of(found, has_that_scope)) ops = ops_matching(flat_, name);
  if (found.empty() && has_any(ops)) return ops;
  if (found.empty()) found = find(name, Use::kFetch);
  if (found.empty()) refuse_unknown(name, Use::kShow);
  if (found[0].kind == NameKind::kScope) return ops_in_group(name);

  std::vector<bool> is_chosen(facts_.layers().size());
  for (const Named& named : found) {
    if (named.layer != kNoLayer) is_chosen[named.layer] = true;
    if (named.op != kNoOp) ops[named.op] = true;
  }
  for (LayerId id = 0; id < std::ssize(is_chosen); ++id) {
    const LayerId parent = facts_.layers()[id].parent;
    if (parent != kNoLayer && is_chosen[parent]) is_chosen[id] = true;
  }
  for (OpId op = 0; op < flat_.size(); ++op) {
    const OpId caller = flat_.instance(op).caller;
    const bool is_in_call = found[0].kind == NameKind::kCall && caller != kNoOp && ops[caller];
    if (is_in_call || (facts_.layer_of(op) != kNoLayer && is_chosen[facts_.layer_of(op)])) ops[op] = true;
  }
  if (!has_any(ops)) refuse_unknown(name, Use::kShow);
  return ops;
}

std::vector<std::string> ModelNames::needed_inputs() const {
  std::vector<std::string> needed;
  std::vector<std::string> all;
  for (const NamedTensor& input : facts_.interface().inputs) {
    all.push_back(input.name);
    // Each Saver adds inputs with a default to a TensorFlow 1 graph.
    if (input.op == kNoOp || !flat_.traits(input.op).has_default()) needed.push_back(input.name);
  }
  return needed.empty() ? all : needed;
}

std::string ModelNames::only_input(std::string_view value, std::string_view form) const {
  const std::vector<std::string> inputs = needed_inputs();
  if (inputs.size() == 1) return inputs[0];
  throw UsageError(fmt::format("'{}' needs a name, as in {}, since the graph has {}", printable(shortened(value, 60)),
                               form, inputs.empty() ? "no input" : "the inputs " + quoted_list(inputs)));
}

void ModelNames::refuse_unknown(const std::string& name, Use use) const {
  std::set<std::string> distinct;
  for (const Index* index : {&keys_and_weights_, &inner_names()}) {
    for (const auto& [known, named] : *index) distinct.insert(known);
  }
  std::vector<std::string> names(distinct.begin(), distinct.end());
  for (OpId op = 0; op < flat_.size(); ++op) {
    if (std::string path = flat_.path(op); !distinct.contains(path)) names.push_back(std::move(path));
  }
  std::string message = "there is no op, layer or tensor " + quoted_name(name);
  if (!names.empty()) message += fmt::format("; did you mean {}?", nearest_names(name, names));
  std::vector<std::string> keys;
  for (const ModelFacts::Key& key : use == Use::kFeed ? facts_.input_keys() : facts_.output_keys())
    keys.push_back(key.name);
  if (use != Use::kShow && !keys.empty())
    message += fmt::format(" The signature {} {}", use == Use::kFeed ? "takes" : "gives", quoted_list(std::move(keys)));
  throw UsageError(message);
}

}  // namespace tracescope::inline formats
