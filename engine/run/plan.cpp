#include "engine/run/plan.h"

#include "engine/run/schedule.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

Plan::Kind kind_of(const OpGraph& graph, const OpNode& node) {
  using Kind = Plan::Kind;
  if (node.def == nullptr) {
    if (graph.knows_function(node.type)) return Kind::kCall;
    return op_traits(node.type).is_result ? Kind::kResult : Kind::kKernel;
  }
  // An op that was fed keeps its type, and is computed as a constant.
  if (node.def->kernel != nullptr && node.inputs.empty()) return Kind::kKernel;
  switch (op_traits(node.type).control) {
    case ControlKind::kCall: return Kind::kCall;
    case ControlKind::kIf: return Kind::kIf;
    case ControlKind::kCase: return Kind::kCase;
    case ControlKind::kWhile: return Kind::kWhile;
    case ControlKind::kMerge: return Kind::kMerge;
    case ControlKind::kNextIteration: return Kind::kNextIteration;
    default: return Kind::kKernel;
  }
}

}  // namespace

std::vector<std::pair<std::string, std::string>> bodies_of(const OpGraph& graph, const OpNode& node) {
  if (node.def == nullptr && graph.knows_function(node.type)) return {{node.type, ""}};
  std::vector<std::pair<std::string, std::string>> bodies;
  if (node.def == nullptr) return bodies;
  const OpTraits& traits = op_traits(node.type);
  for (const std::string_view attr : traits.body_attrs()) {
    if (const auto* function = node.attrs.find_as<FunctionName>(attr))
      bodies.emplace_back(function->name, traits.control == ControlKind::kCall ? "" : attr);
    for (const FunctionName& branch : node.attrs.list<FunctionName>(attr))
      bodies.emplace_back(branch.name, "branch_" + std::to_string(bodies.size()));
  }
  return bodies;
}

Plan::Plan(const OpGraph& planned, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
           std::span<const NodeId> targets)
    : graph(planned) {
  std::vector<int32_t> first_slots(graph.size() + 1);
  for (NodeId id = 0; id < graph.size(); ++id)
    first_slots[id + 1] = first_slots[id] + static_cast<int32_t>(graph.node(id).outputs.size());
  const auto slot_of = [&](Endpoint endpoint) {
    require(
        endpoint.node != kNoNode && endpoint.port >= 0 && endpoint.port < std::ssize(graph.node(endpoint.node).outputs),
        "the graph reads an output that does not exist");
    return first_slots[endpoint.node] + endpoint.port;
  };
  is_fed.resize(first_slots.back());
  for (const Endpoint feed : feeds) is_fed[feed_slots.emplace_back(slot_of(feed))] = true;
  for (const Endpoint fetch : fetches) fetch_slots.push_back(slot_of(fetch));

  const Schedule schedule(graph, feeds, fetches, targets);
  loops.resize(schedule.loop_count, {schedule.entries.size()});
  for (const auto [id, loop] : schedule.entries) {
    if (loop >= 0) loops[loop].start = std::min(loops[loop].start, instructions.size());
    if (id != kNoNode && graph.node(id).type == kLeftOutOp) continue;
    Instruction& instruction = instructions.emplace_back(Instruction{id, Kind::kLoopEnd, loop});
    if (id == kNoNode) continue;
    const OpNode& node = graph.node(id);
    instruction.first_output = first_slots[id];
    instruction.kind = node.outputs.size() == 1 && is_fed[first_slots[id]] ? Kind::kFed : kind_of(graph, node);
    if (instruction.kind == Kind::kFed) continue;
    for (const Endpoint input : node.inputs) instruction.inputs.push_back(slot_of(input));
    if (instruction.kind == Kind::kNextIteration) {
      require(loop >= 0 && node.inputs.size() == 1 && node.outputs.size() == 1, "'{}' is not part of a loop",
              node.name);
      loops[loop].carriers.push_back(instructions.size() - 1);
    }
    const bool* is_constant =
        loops.empty() || schedule.entered_loops[id] < 0 ? nullptr : node.attrs.find_as<bool>("is_constant");
    if (is_constant != nullptr && !*is_constant)
      loops[schedule.entered_loops[id]].first_round_slots.push_back(slot_of({id, 0}));
  }
  find_last_uses();
}

/// Only outside loops, whose next round may read a value again.
void Plan::find_last_uses() {
  std::vector<int32_t> last_reader(is_fed.size(), -1);
  for (int32_t index = 0; index < std::ssize(instructions); ++index) {
    for (const int32_t slot : instructions[index].inputs) last_reader[slot] = instructions[index].loop < 0 ? index : -1;
  }
  for (const int32_t slot : fetch_slots) last_reader[slot] = -1;
  for (int32_t slot = 0; slot < std::ssize(last_reader); ++slot) {
    if (last_reader[slot] >= 0) instructions[last_reader[slot]].last_uses.push_back(slot);
  }
}

const Plan& plan_of(const OpGraph& body) {
  std::shared_ptr<const Plan>& plan = body.cached_plan();
  if (!plan) {
    std::vector<Endpoint> feeds;
    for (const NodeId input : body.inputs()) feeds.push_back({input, 0});
    plan = std::make_shared<Plan>(body, feeds, body.outputs, body.control_outputs);
  }
  return *plan;
}

}  // namespace tracescope::inline engine
