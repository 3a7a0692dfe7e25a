#include "engine/run/run_setup.h"

#include <unordered_map>
#include <unordered_set>

#include "engine/run/executor.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

void make_constant(OpNode& node, const Array& value) {
  node.signature = find_op_signature("Const");
  node.def = find_op("Const");
  node.inputs.clear();
  node.control_inputs.clear();
  node.attrs = Attrs().set("dtype", value.dtype()).set("value", StoredTensor(value));
  node.outputs.resize(1);
}

}  // namespace

void feed_tensor(OpGraph& graph, Endpoint tensor, const Array& value) {
  const std::pair fed(tensor, value);
  feed_tensors(graph, {&fed, 1});
}

void feed_tensors(OpGraph& graph, std::span<const std::pair<Endpoint, Array>> values) {
  std::vector<std::pair<Endpoint, Array>> others;
  for (const auto& [tensor, value] : values) {
    if (is_fed_in_place(graph, tensor)) {
      make_constant(graph.mutable_node(tensor.node), value);
    } else {
      others.emplace_back(tensor, value);
    }
  }
  if (!others.empty()) redirect_readers(graph, others);
}

bool is_fed_in_place(const OpGraph& graph, Endpoint tensor) {
  return graph.node(tensor.node).outputs.size() == 1 && std::ranges::count(graph.parameters, tensor.node) == 0;
}

void redirect_readers(OpGraph& graph, std::span<const std::pair<Endpoint, Array>> values) {
  struct Replacement {
    const Array* value;
    Endpoint stand_in;  ///< Made when a reader is found.
  };
  std::map<std::pair<NodeId, int32_t>, Replacement> replacements;
  for (const auto& [tensor, value] : values) replacements[{tensor.node, tensor.port}] = {&value, {}};
  const auto redirect = [&](Endpoint& read) {
    const auto found = replacements.find({read.node, read.port});
    if (found == replacements.end()) return;
    Replacement& replacement = found->second;
    if (replacement.stand_in.node == kNoNode)
      replacement.stand_in = add_stand_in(graph, graph.tensor_name(read), *replacement.value);
    read = replacement.stand_in;
  };
  for (NodeId id = 0; id < graph.size(); ++id) std::ranges::for_each(graph.mutable_node(id).inputs, redirect);
  std::ranges::for_each(graph.outputs, redirect);
}

Endpoint add_stand_in(OpGraph& graph, std::string name, const Array& value) {
  OpNode node;
  node.name = std::move(name);
  node.type = "Const";
  make_constant(node, value);
  return {graph.append(std::move(node)), 0};
}

void for_each_needed_node(OpGraph& graph, const std::function<void(OpGraph&, NodeId)>& visit) {
  std::unordered_set<const OpGraph*> known = {&graph};
  for (std::vector<OpGraph*> graphs = {&graph}; !graphs.empty();) {
    OpGraph& current = *graphs.back();
    graphs.pop_back();
    std::vector<bool> is_needed(current.size());
    std::vector<NodeId> pending = current.control_outputs;
    for (const Endpoint output : current.outputs) pending.push_back(output.node);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (id == kNoNode || is_needed[id]) continue;
      is_needed[id] = true;
      for (const Endpoint input : current.node(id).inputs) pending.push_back(input.node);
      pending.insert(pending.end(), current.node(id).control_inputs.begin(), current.node(id).control_inputs.end());
    }
    for (NodeId id = 0; id < std::ssize(is_needed); ++id) {
      if (!is_needed[id] || current.node(id).type == kLeftOutOp) continue;
      for (const auto& [function, role] : bodies_of(current, current.node(id))) {
        const auto body = current.functions().find(function);
        if (body != current.functions().end() && known.insert(body->second.get()).second)
          graphs.push_back(body->second.get());
      }
      visit(current, id);
    }
  }
}

void check_run_length(const OpGraph& graph) {
  constexpr double kMostOps = 1e9;
  std::unordered_map<const OpGraph*, double> lengths;
  for (const OpGraph* caller : reachable_graphs(graph)) {
    double length = caller->size();
    for (NodeId id = 0; id < caller->size() && !caller->functions().empty(); ++id) {
      for (const auto& [function, role] : bodies_of(*caller, caller->node(id))) {
        const auto body = caller->functions().find(function);
        if (role.empty() && body != caller->functions().end()) length += lengths[body->second.get()];
      }
    }
    lengths[caller] = length;
  }
  require(lengths[&graph] <= kMostOps, "its calls add up to {:.1e} ops, and the limit is {:.0e}", lengths[&graph],
          kMostOps);
}

bool lacks_kernel(const OpGraph& graph, const OpNode& node) {
  const OpTraits& traits = op_traits(node.type);
  if (traits.is_argument || traits.is_result || graph.knows_function(node.type)) return false;
  return node.def == nullptr || op_traits(node.signature != nullptr ? node.signature->name : node.type).reaches_outside;
}

void preload_constant(OpNode& node) {
  constexpr int64_t kAlwaysLoaded = 1024;
  const auto* stored = op_traits(node.type).is_constant ? node.attrs.find_as<StoredTensor>("value") : nullptr;
  if (stored == nullptr || stored->encoded().empty()) return;
  if (stored->type().shape.element_count() > std::max(kAlwaysLoaded, static_cast<int64_t>(stored->encoded().size())))
    return;
  try {
    node.attrs.set("value", StoredTensor(stored->load()));
  } catch (const FormatError&) {
    return;
  }
}

std::vector<std::string> run_leniently(const OpGraph& graph, Runtime& runtime, const std::stop_token& stop) {
  // Setting variables takes a few steps for each node. Far more than that is a loop that may never end.
  int64_t steps_left = 100'000;
  for (const OpGraph* reached : reachable_graphs(graph)) steps_left += 4 * static_cast<int64_t>(reached->size());
  std::vector<std::string> failures;
  for (Executor executor(plan_of(graph), {}, runtime); !executor.finished() && !stop.stop_requested();) {
    require(--steps_left > 0, "setting the variables does not end");
    try {
      executor.step();
    } catch (const EngineError& error) {
      failures.push_back(
          fmt::format("{}{}", error.kind() == ErrorKind::kUnsupported ? "no support for " : "", error.what()));
      executor.skip_failed();
    }
  }
  return failures;
}

}  // namespace tracescope::inline engine
