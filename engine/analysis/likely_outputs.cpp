#include "engine/analysis/likely_outputs.h"

#include <algorithm>
#include <functional>
#include <set>

#include "engine/analysis/conventions.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline engine {
namespace {

std::string_view outermost_scope(const Node& node) { return node.name.substr(0, node.name.find('/')); }

/// Savers, initialisers, gradients and summaries have dead ends of their own, which are not the model's.
bool is_plumbing(const ModelFacts& facts, OpId op) {
  const OpTraits& traits = facts.flat().traits(op);
  return facts.role(op) == Role::kBookkeeping || facts.role(op) == Role::kGradients || traits.is_update ||
         traits.is_constant || facts.weight_of(op) != kNoWeight || traits.is_read;
}

/// The outermost scopes whose results the model goes on to use. A dead end inside one is a leftover.
std::set<std::string_view> scopes_that_feed_on(const ModelFacts& facts, const Graph& graph) {
  std::set<std::string_view> scopes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_plumbing(facts, id)) continue;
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
    const bool is_dead_end = graph.consumers(op).empty() && !graph.inputs(op).empty();
    if (is_dead_end && !is_plumbing(facts, op) && !graph.output_types(op).empty()) ends.push_back(op);
  }
  drop_unlikely(ends, [&](OpId op) { return !is_named_as_result(graph.node(op)); });
  drop_unlikely(ends, [&](OpId op) { return facts.role(op) == Role::kData; });
  const auto feeding = ends.size() > 1 ? scopes_that_feed_on(facts, graph) : std::set<std::string_view>();
  drop_unlikely(ends, [&](OpId op) { return feeding.contains(outermost_scope(graph.node(op))); });
  std::vector<Endpoint> outputs;
  for (const OpId op : ends) {
    const auto count = std::ssize(graph.output_types(op));
    for (int32_t port = 0; port < count; ++port) outputs.push_back({op, port});
  }
  return outputs;
}

/// Per top-level op: whether it is the model's, and computed from something that `is_start`, with no op of
/// the kinds in `stops` on the way.
template <typename IsStart>
std::vector<bool> model_ops_after(const ModelFacts& facts, const Graph& graph, IsStart is_start,
                                  std::initializer_list<ControlKind> stops = {}) {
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
      if (std::ranges::count(stops, graph.traits(user.node).control) > 0) continue;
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
  const auto is_computed = [&](OpId op) { return follows_weight[op] && !is_plumbing(facts, op); };
  std::vector<int32_t> ports(graph.size(), -1);
  for (OpId op = 0; op < graph.size(); ++op) {
    for (const Endpoint user : graph.consumers(op)) {
      const bool judges = facts.role(user.node) == Role::kLoss || facts.role(user.node) == Role::kMetrics;
      if (judges && !user.is_control() && is_computed(op) &&
          facts.flat().output_type(op, user.port).dtype != DType::kBool &&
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
  const std::vector<bool> is_inside =
      model_ops_after(facts, graph, [&](OpId op) { return graph.traits(op).control == ControlKind::kSwitch; },
                      {ControlKind::kMerge, ControlKind::kExit});
  drop_unlikely(likely, [&](OpId op) { return is_inside[op]; });
  std::vector<Endpoint> found;
  found.reserve(likely.size());
  for (const OpId op : likely) found.push_back({op, ports[op]});
  return found;
}

}  // namespace

std::vector<Endpoint> guess_outputs(const ModelFacts& facts) {
  const Graph& graph = *facts.flat().instances()[0].graph;
  std::vector<Endpoint> found = facts.is_training() ? predictions(facts, graph) : std::vector<Endpoint>();
  return found.empty() ? unused_results(facts, graph) : found;
}

}  // namespace tracescope::inline engine
