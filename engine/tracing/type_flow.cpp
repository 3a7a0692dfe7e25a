#include "engine/tracing/type_flow.h"

#include "engine/core/evaluate.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

// A loop's shapes only ever get vaguer, which takes a round for each variable that passes the vagueness on.
constexpr int kMostRounds = 8;

bool have_same_value(const Array& first, const Array& second) {
  return first.has_value() && first.data() == second.data() && first.type() == second.type();
}

/// Makes `known` true of `other` as well. Returns whether that changed it.
bool relax(ValueInfo& known, const ValueInfo& other) {
  const ValueInfo before = known;
  if (relax_list(known, other)) return known.held != before.held || known.partial != before.partial;
  known.type.shape = known.type.shape.relaxed_with(other.type.shape);
  known.held.shape = known.held.shape.relaxed_with(other.held.shape);
  if (!have_same_value(known.constant, other.constant)) known.constant = {};
  if (known.partial != other.partial) known.partial.reset();
  return known.type != before.type || known.held != before.held || known.partial != before.partial ||
         known.constant.has_value() != before.constant.has_value();
}

bool relax_all(ValueInfos& known, const ValueInfos& others) {
  bool has_changed = false;
  for (size_t index = 0; index < known.size(); ++index)
    has_changed |= relax(known[index], index < others.size() ? others[index] : ValueInfo());
  return has_changed;
}

ValueInfos flow_around_loop(FlowScope& condition, FlowScope& body, ValueInfos values, int64_t& budget) {
  for (int round = 0; round <= kMostRounds; ++round) {
    if (round == kMostRounds) relax_all(values, {});
    if (!relax_all(values, flow_types(body, values, budget))) break;
  }
  flow_types(condition, values, budget);
  return values;
}

ValueInfos flow_into_bodies(const OpTraits& traits, bool is_call, const FlowScope::Bodies& bodies, ValueInfos inputs,
                            int64_t& budget) {
  if (is_call) return flow_types(*bodies[0], inputs, budget);
  if (traits.control == ControlKind::kWhile && bodies.size() == 2)
    return flow_around_loop(*bodies[0], *bodies[1], std::move(inputs), budget);
  const bool is_branching = traits.is_branching() && !inputs.empty();
  inputs.erase(inputs.begin(), is_branching ? inputs.begin() + traits.first_body_input() : inputs.end());
  ValueInfos outputs = flow_types(*bodies[0], inputs, budget);
  for (const auto& body : std::span(bodies).subspan(1)) relax_all(outputs, flow_types(*body, inputs, budget));
  return is_branching ? outputs : ValueInfos();
}

ValueInfos flow_through_node(FlowScope& scope, NodeId id, const OpNode& node, int64_t& budget) {
  ValueInfos inputs;
  for (const Endpoint input : node.inputs) {
    if (const ValueInfo* known = scope.known(input)) inputs.push_back(*known);
  }
  const OpTraits& traits = scope.traits(node);
  try {
    if (auto outputs = scope.apply_foreign_rule(id, inputs, budget)) return *outputs;
    if (const auto bodies = scope.bodies(id); !bodies.empty()) {
      // An op that has a body but no signature is named after the function that it calls.
      const bool is_call =
          traits.control == ControlKind::kCall || (traits.control == ControlKind::kNone && node.signature == nullptr);
      return flow_into_bodies(traits, is_call, bodies, inputs, budget);
    }
    if (node.def == nullptr || node.signature == nullptr) return {};
    if (inputs.size() == node.inputs.size()) {
      ValueInfos outputs = infer_outputs(node, inputs);
      scope.learn_more(node, inputs, outputs);
      return outputs;
    }
    if (traits.control != ControlKind::kMerge) return {};
    OpNode without_back_edges = node;
    without_back_edges.attrs.set("N", static_cast<int64_t>(inputs.size()));
    return infer_outputs(without_back_edges, inputs);
  } catch (const EngineError& error) {
    if (error.kind() != ErrorKind::kUnsupported) scope.reject(id, inputs, error);
    return {};
  }
}

}  // namespace

bool is_followed(const ValueInfo& list) {
  return list.type.dtype == DType::kVariant && list.partial && !list.partial->empty();
}
bool has_items(const ValueInfo& list) { return is_followed(list) && list.held.dtype != DType::kInvalid; }

bool relax_list(ValueInfo& list, const ValueInfo& other) {
  if (!is_followed(list) || !is_followed(other)) return false;
  const int64_t length = list.partial->front() == other.partial->front() ? list.partial->front() : kNone;
  if (!has_items(list) && has_items(other)) list = other;
  if (has_items(list) == has_items(other)) {
    list.held.shape = list.held.shape.relaxed_with(other.held.shape);
    if (!std::ranges::equal(std::span(*list.partial).subspan(1), std::span(*other.partial).subspan(1)))
      list.partial->resize(1);
  }
  list.partial->front() = length;
  return true;
}

ValueInfos flow_types(FlowScope& scope, const ValueInfos& arguments, int64_t& budget) {
  const std::vector<NodeId> order = scope.begin(arguments);
  // A TensorFlow 1 loop needs several passes.
  for (int round = 0; round <= kMostRounds && (budget -= std::ssize(order)) > 0; ++round) {
    bool has_loop = false;
    bool has_changed = round == 0;
    for (const NodeId id : order) {
      const OpNode* node = scope.visit(id);
      if (node == nullptr) continue;
      const ControlKind control = scope.traits(*node).control;
      has_loop |= control == ControlKind::kNextIteration;
      ValueInfos learnt = flow_through_node(scope, id, *node, budget);
      std::optional<ValueInfo> before;
      if (control == ControlKind::kMerge && scope.known({id, 0}) != nullptr) before = *scope.known({id, 0});
      if (before && round == kMostRounds && !learnt.empty()) learnt[0].type.shape = Shape::unknown();
      scope.settle(id, std::move(learnt));
      if (before) has_changed |= relax(*before, *scope.known({id, 0}));
    }
    if (!has_loop || !has_changed) break;
  }
  return scope.results();
}

}  // namespace tracescope::inline engine
