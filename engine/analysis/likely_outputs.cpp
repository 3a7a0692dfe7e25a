#include "engine/analysis/likely_outputs.h"

#include <algorithm>
#include <functional>
#include <set>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

std::string_view outermost_scope(const Node& node) { return node.name.substr(0, node.name.find('/')); }

/// Savers, initialisers, gradients and summaries have dead ends of their own, which are not the model's.
bool is_plumbing(const Node& node) {
  const OpTraits& traits = op_traits(node.op);
  return belongs_to_saver(node) || node.name.find("gradient") != std::string_view::npos || traits.is_summary ||
         traits.is_update || traits.is_constant || traits.is_read || node.op == "VarIsInitializedOp";
}

/// The outermost scopes whose results the model goes on to use. A dead end inside one is a leftover.
std::set<std::string_view> scopes_that_feed_on(const Graph& graph) {
  std::set<std::string_view> scopes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_plumbing(graph.node(id))) continue;
    for (const Endpoint input : graph.inputs(id)) {
      if (input.node == kNoNode || input.is_control()) continue;
      const std::string_view scope = outermost_scope(graph.node(input.node));
      if (scope != outermost_scope(graph.node(id)) && scope != graph.node(input.node).name) scopes.insert(scope);
    }
  }
  return scopes;
}

/// Unless that would leave none.
template <typename IsUnlikely>
void drop_unlikely(std::vector<OpId>& ops, IsUnlikely is_unlikely) {
  if (!std::ranges::all_of(ops, is_unlikely)) std::erase_if(ops, is_unlikely);
}

std::vector<Endpoint> unused_results(const ModelFacts& facts, const Graph& graph) {
  std::vector<OpId> ends;
  for (OpId op = 0; op < graph.size(); ++op) {
    const Node& node = graph.node(op);
    const bool is_dead_end = graph.consumers(op).empty() && !graph.inputs(op).empty();
    if (is_dead_end && !is_plumbing(node) && !node.name.ends_with("/read") && !graph.output_types(op).empty())
      ends.push_back(op);
  }
  // A graph from tf.function ends in ops of just these names.
  drop_unlikely(ends, [&](OpId op) { return without_last_counter(graph.node(op).name) != "Identity"; });
  drop_unlikely(ends, [&](OpId op) { return facts.role(op) == Role::kData || facts.role(op) == Role::kBookkeeping; });
  const auto feeding = ends.size() > 1 ? scopes_that_feed_on(graph) : std::set<std::string_view>();
  drop_unlikely(ends, [&](OpId op) { return feeding.contains(outermost_scope(graph.node(op))); });
  std::vector<Endpoint> outputs;
  for (const OpId op : ends) {
    const auto count = std::ssize(graph.output_types(op));
    for (int32_t port = 0; port < count; ++port) outputs.push_back({op, port});
  }
  return outputs;
}

/// Whether its author named it, where TensorFlow would have called an `AddV2` "add_3".
bool has_chosen_name(const Node& node) {
  const std::string leaf = lowercased(without_last_counter(leaf_part(node.name)));
  const std::string type = lowercased(node.op);
  return !type.starts_with(leaf) && !type.ends_with(leaf) && !is_one_of(leaf, {"truediv", "strided_slice", "stack"});
}

/// Per top-level op: whether it is the model's, and computed from something that `is_start`.
template <typename IsStart>
std::vector<bool> model_ops_after(const ModelFacts& facts, const Graph& graph, IsStart is_start) {
  std::vector<bool> follows(graph.size());
  std::vector<OpId> pending;
  for (OpId op = 0; op < graph.size(); ++op) {
    if (is_start(op)) pending.push_back(op);
  }
  while (!pending.empty()) {
    const OpId op = pending.back();
    pending.pop_back();
    for (const Endpoint user : graph.consumers(op)) {
      if (user.is_control() || follows[user.node] || facts.role(user.node) != Role::kModel) continue;
      follows[user.node] = true;
      pending.push_back(user.node);
    }
  }
  return follows;
}

/// The model's tensors that the loss or a metric takes, and those that it computes from them only to be fetched.
std::vector<Endpoint> predictions(const ModelFacts& facts, const Graph& graph) {
  const std::vector<bool> follows_weight = model_ops_after(
      facts, graph, [&](OpId op) { return facts.weight_of(op) != kNoWeight && graph.traits(op).is_variable; });
  const auto is_computed = [&](OpId op) {
    return follows_weight[op] && facts.weight_of(op) == kNoWeight && !is_plumbing(graph.node(op));
  };
  std::vector<int32_t> ports(graph.size(), -1);
  for (OpId op = 0; op < graph.size(); ++op) {
    for (const Endpoint user : graph.consumers(op)) {
      const bool judges = facts.role(user.node) == Role::kLoss || facts.role(user.node) == Role::kMetrics;
      if (judges && !user.is_control() && is_computed(op) &&
          !is_one_of(graph.node(user.node).op, {"Shape", "Size", "Rank", "ZerosLike", "OnesLike"})) {
        ports[op] = user.port;
      }
    }
  }
  const std::vector<bool> follows_judged = model_ops_after(facts, graph, [&](OpId op) { return ports[op] >= 0; });
  for (OpId op = 0; op < graph.size(); ++op) {
    const Node& node = graph.node(op);
    if (!follows_judged[op] || !is_computed(op) || !graph.consumers(op).empty() || graph.output_types(op).empty())
      continue;
    if (has_chosen_name(node) || is_one_of(node.op, {"Softmax", "Sigmoid", "ArgMax"})) ports[op] = 0;
  }
  std::vector<OpId> likely;
  for (OpId op = 0; op < graph.size(); ++op) {
    // Nameless logits are only a step towards the probabilities.
    const auto is_prediction = [&](Endpoint user) { return ports[user.node] >= 0; };
    if (ports[op] >= 0 && (has_chosen_name(graph.node(op)) || std::ranges::none_of(graph.consumers(op), is_prediction)))
      likely.push_back(op);
  }
  // What lies inside a branch or loop of TensorFlow 1 cannot be fetched, unless it is the result.
  drop_unlikely(likely, [&](OpId op) {
    const Node& node = graph.node(op);
    const ControlKind control = op_traits(node.op).control;
    if (control == ControlKind::kMerge || control == ControlKind::kExit) return false;
    return std::ranges::any_of(split(scope_part(node.name), '/'), [](std::string_view scope) {
      return is_one_of(without_last_counter(scope), {"cond", "while"});
    });
  });
  std::vector<Endpoint> found;
  found.reserve(likely.size());
  for (const OpId op : likely) found.push_back({op, ports[op]});
  return found;
}

}  // namespace

bool belongs_to_saver(const Node& node) {
  const std::string_view scope = outermost_scope(node);
  return without_last_counter(scope) == "save" || scope == "saver_filename";
}

std::vector<Endpoint> guess_outputs(const ModelFacts& facts) {
  const Graph& graph = *facts.flat().instances()[0].graph;
  std::vector<Endpoint> found = facts.is_training() ? predictions(facts, graph) : std::vector<Endpoint>();
  return found.empty() ? unused_results(facts, graph) : found;
}

}  // namespace tracescope
