#include "engine/tracing/shape_inference.h"

#include "engine/building/control_ops.h"
#include "engine/core/evaluate.h"
#include "engine/run/plan.h"

namespace tracescope {
namespace {

// Calls may multiply at each level. Beyond these limits, the shapes of a body's own trace are used.
constexpr int64_t kMostNodesVisited = 1'000'000;
constexpr int kDeepestCall = 32;

void refine(ValueInfo& known, ValueInfo learnt) {
  learnt.type = {known.type.dtype, known.type.shape.merged_with(learnt.type.shape).value_or(known.type.shape)};
  if (learnt.held.dtype == DType::kInvalid) learnt.held = known.held;
  known = std::move(learnt);
}

ValueInfos infer_within(const OpGraph& body, const ValueInfos& inputs, int depth, int64_t& budget) {
  std::unordered_map<NodeId, ValueInfos> changed;
  const auto info_of = [&](Endpoint endpoint) -> const ValueInfo& {
    const auto found = changed.find(endpoint.node);
    return found != changed.end() ? found->second[endpoint.port] : body.info(endpoint);
  };
  for (size_t index = 0; const NodeId id : body.inputs()) {
    const ValueInfo& given = inputs[index++];
    if (!given.type.shape.accepts(body.info({id, 0}).type.shape))
      refine((changed[id] = body.node(id).outputs)[0], given);
  }
  if (depth > kDeepestCall) changed.clear();
  for (size_t step = 0; !changed.empty() && step < plan_of(body).instructions.size() && --budget > 0; ++step) {
    const NodeId id = plan_of(body).instructions[step].node;
    if (id == kNoNode) continue;
    const OpNode& node = body.node(id);
    const auto is_changed = [&](Endpoint input) { return changed.contains(input.node); };
    if (node.def == nullptr || std::ranges::none_of(node.inputs, is_changed)) continue;
    ValueInfos arguments;
    for (const Endpoint input : node.inputs) arguments.push_back(info_of(input));
    try {
      const ValueInfos learnt = node.type.ends_with("PartitionedCall")
                                    ? infer_within(*body_of(body, id, "f"), arguments, depth + 1, budget)
                                    : infer_outputs(node, arguments);
      ValueInfos& outputs = changed[id] = node.outputs;
      for (size_t port = 0; port < std::min(outputs.size(), learnt.size()); ++port) refine(outputs[port], learnt[port]);
    } catch (const EngineError&) {
      continue;
    }
  }
  ValueInfos results;
  for (const Endpoint output : body.outputs) {
    ValueInfo& result = results.emplace_back();
    result.type = info_of(output).type;
    result.held = info_of(output).held;
  }
  return results;
}

}  // namespace

ValueInfos infer_results(const OpGraph& body, const ValueInfos& inputs) {
  int64_t budget = kMostNodesVisited;
  return infer_within(body, inputs, 0, budget);
}

}  // namespace tracescope
