#include "engine/plan.h"

#include <set>

namespace tracescope {
namespace {

class Scheduler {
 public:
  Scheduler(const OpGraph& graph, std::span<const Endpoint> feeds) : graph_(graph), states_(graph.size(), kUnneeded) {
    for (const Endpoint feed : feeds) fed_.emplace(feed.node, feed.port);
  }

  bool is_fed(Endpoint endpoint) const { return fed_.contains({endpoint.node, endpoint.port}); }
  bool is_wholly_fed(NodeId id) const { return graph_.node(id).outputs.size() == 1 && is_fed({id, 0}); }

  void need(NodeId root) {
    for (std::vector<NodeId> pending = {root}; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (std::exchange(states_[id], kNeeded) == kUnneeded) append_dependencies(id, pending);
    }
  }

  std::vector<NodeId> order() {
    std::vector<NodeId> ordered;
    std::vector<NodeId> pending;
    for (NodeId root = 0; root < graph_.size(); ++root) {
      if (states_[root] == kNeeded) pending.push_back(root);
      while (!pending.empty()) {
        const NodeId id = pending.back();
        if (states_[id] == kNeeded) {
          enter(id, pending);
          continue;
        }
        pending.pop_back();
        if (std::exchange(states_[id], kOrdered) == kEntered) ordered.push_back(id);
      }
    }
    return ordered;
  }

 private:
  enum State : uint8_t { kUnneeded, kNeeded, kEntered, kOrdered };

  void enter(NodeId id, std::vector<NodeId>& pending) {
    states_[id] = kEntered;
    std::vector<NodeId> dependencies;
    append_dependencies(id, dependencies);
    std::ranges::sort(dependencies, std::greater());
    for (const NodeId dependency : dependencies) {
      require(states_[dependency] != kEntered, "'{}' depends on itself", graph_.node(id).name);
      if (states_[dependency] == kNeeded) pending.push_back(dependency);
    }
  }

  void append_dependencies(NodeId id, std::vector<NodeId>& nodes) const {
    if (is_wholly_fed(id)) return;
    const OpNode& node = graph_.node(id);
    for (const Endpoint input : node.inputs) {
      require(input.node != kNoNode, "an input of '{}' does not exist", node.name);
      if (!is_fed(input) || is_wholly_fed(input.node)) nodes.push_back(input.node);
    }
    nodes.insert(nodes.end(), node.control_inputs.begin(), node.control_inputs.end());
  }

  const OpGraph& graph_;
  std::set<std::pair<NodeId, int32_t>> fed_;
  std::vector<State> states_;
};

}  // namespace

Plan::Plan(const OpGraph& planned, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
           std::span<const NodeId> targets)
    : graph(planned) {
  std::vector<int32_t> first_slots(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    first_slots[id] = slot_count;
    slot_count += static_cast<int32_t>(graph.node(id).outputs.size());
  }
  const auto slot_of = [&](Endpoint endpoint) {
    require(
        endpoint.node != kNoNode && endpoint.port >= 0 && endpoint.port < std::ssize(graph.node(endpoint.node).outputs),
        "the graph reads an output that does not exist");
    return first_slots[endpoint.node] + endpoint.port;
  };
  for (const Endpoint feed : feeds) feed_slots.push_back(slot_of(feed));
  for (const Endpoint fetch : fetches) fetch_slots.push_back(slot_of(fetch));

  Scheduler scheduler(graph, feeds);
  for (const Endpoint fetch : fetches) {
    if (!scheduler.is_fed(fetch) || scheduler.is_wholly_fed(fetch.node)) scheduler.need(fetch.node);
  }
  for (const NodeId target : targets) scheduler.need(target);

  std::vector<int32_t> last_reader(slot_count, -1);
  for (const NodeId id : scheduler.order()) {
    Instruction instruction{id, scheduler.is_wholly_fed(id), {}, {}, first_slots[id]};
    if (!instruction.is_fed) {
      for (const Endpoint input : graph.node(id).inputs) instruction.inputs.push_back(slot_of(input));
    }
    for (const int32_t slot : instruction.inputs) last_reader[slot] = static_cast<int32_t>(instructions.size());
    instructions.push_back(std::move(instruction));
  }
  for (const int32_t slot : fetch_slots) last_reader[slot] = -1;
  for (int32_t slot = 0; slot < slot_count; ++slot) {
    if (last_reader[slot] >= 0) instructions[last_reader[slot]].last_uses.push_back(slot);
  }
}

}  // namespace tracescope
