#include "engine/run/schedule.h"

#include <map>
#include <set>

#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

bool is_enter(const OpNode& node) { return op_traits(node.type).control == ControlKind::kEnter; }
bool is_exit(const OpNode& node) { return op_traits(node.type).control == ControlKind::kExit; }
bool is_back_edge(const OpNode& node) { return op_traits(node.type).control == ControlKind::kNextIteration; }

/// Each loop is a vertex too, numbered after the nodes. It depends on all that is inside it, and whatever reads one
/// of its exits depends on it.
class Scheduler {
 public:
  Scheduler(const OpGraph& graph, std::span<const Endpoint> feeds) : graph_(graph), states_(graph.size(), kUnneeded) {
    for (const Endpoint feed : feeds) fed_.emplace(feed.node, feed.port);
  }

  bool needs_producer(Endpoint endpoint) const {
    return !fed_.contains({endpoint.node, endpoint.port}) || is_wholly_fed(endpoint.node);
  }

  void need(NodeId root) {
    for (std::vector<NodeId> pending = {root}; !pending.empty();) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (std::exchange(states_[id], kNeeded) != kUnneeded) continue;
      has_loops_ |= is_enter(graph_.node(id));
      append_inputs(id, pending);
    }
  }

  void finish(Schedule& schedule) {
    if (has_loops_) find_loops(schedule);
    std::vector<std::vector<NodeId>> sequences(members_.size() + 1);
    for (const NodeId vertex : order()) sequences[(has_loops_ ? loop_of_[vertex] : -1) + 1].push_back(vertex);
    for (std::vector<std::pair<int32_t, size_t>> path = {{-1, 0}}; !path.empty();) {
      const auto [loop, position] = path.back();
      if (path.back().second++ == sequences[loop + 1].size()) {
        if (loop >= 0) schedule.entries.push_back({kNoNode, loop});
        path.pop_back();
      } else if (const NodeId vertex = sequences[loop + 1][position]; vertex < graph_.size()) {
        schedule.entries.push_back({vertex, loop});
      } else {
        path.emplace_back(vertex - graph_.size(), 0);
      }
    }
  }

 private:
  enum State : uint8_t { kUnneeded, kNeeded, kEntered, kOrdered };

  bool is_wholly_fed(NodeId id) const { return graph_.node(id).outputs.size() == 1 && fed_.contains({id, 0}); }

  void append_inputs(NodeId id, std::vector<NodeId>& nodes) const {
    if (is_wholly_fed(id)) return;
    const OpNode& node = graph_.node(id);
    for (const Endpoint input : node.inputs) {
      require(input.node != kNoNode, "an input of '{}' does not exist", node.name);
      if (needs_producer(input)) nodes.push_back(input.node);
    }
    nodes.insert(nodes.end(), node.control_inputs.begin(), node.control_inputs.end());
  }

  /// A node is in the innermost loop that one of its inputs is in. An Enter is still outside, and an Exit inside.
  void find_loops(Schedule& schedule) {
    loop_of_.assign(graph_.size(), -1);
    schedule.entered_loops.assign(graph_.size(), -1);
    std::map<std::pair<int32_t, std::string>, int32_t> by_name;
    const std::vector<State> needed = states_;
    for (const NodeId id : order()) {
      std::vector<NodeId> inputs;
      append_inputs(id, inputs);
      for (const NodeId input : inputs) {
        const OpNode& source = graph_.node(input);
        int32_t loop = is_enter(source) ? schedule.entered_loops[input] : loop_of_[input];
        if (is_exit(source) && loop >= 0) loop = loop_of_[graph_.size() + loop];
        // An inner loop is always found after the one around it.
        if (!is_back_edge(source)) loop_of_[id] = std::max(loop_of_[id], loop);
      }
      if (loop_of_[id] >= 0) members_[loop_of_[id]].push_back(id);
      if (!is_enter(graph_.node(id))) continue;
      const auto* name = graph_.node(id).attrs.find_as<std::string>("frame_name");
      const auto [known, is_new] = by_name.try_emplace({loop_of_[id], name != nullptr ? *name : ""}, members_.size());
      schedule.entered_loops[id] = known->second;
      if (is_new) add_loop(loop_of_[id]);
    }
    schedule.loop_count = static_cast<int32_t>(members_.size());
    states_ = needed;
    states_.resize(loop_of_.size(), kNeeded);
  }

  void add_loop(int32_t outer) {
    if (outer >= 0) members_[outer].push_back(static_cast<NodeId>(loop_of_.size()));
    loop_of_.push_back(outer);
    members_.emplace_back();
  }

  std::vector<NodeId> dependencies_of(NodeId vertex) const {
    if (vertex >= graph_.size()) return members_[vertex - graph_.size()];
    std::vector<NodeId> inputs;
    append_inputs(vertex, inputs);
    if (!has_loops_) return inputs;
    std::erase_if(inputs, [&](NodeId input) { return is_back_edge(graph_.node(input)); });
    const bool knows_loops = std::ssize(states_) > graph_.size();
    for (NodeId& input : inputs) {
      if (knows_loops && is_exit(graph_.node(input)) && loop_of_[input] >= 0) input = graph_.size() + loop_of_[input];
    }
    return inputs;
  }

  bool waits_for_a_user(NodeId vertex) const {
    if (vertex >= graph_.size()) return false;
    const OpTraits& traits = op_traits(graph_.node(vertex).type);
    return traits.is_constant || traits.is_variable || traits.control == ControlKind::kNextIteration;
  }

  std::vector<NodeId> order() {
    std::vector<NodeId> ordered;
    for (const bool takes_the_rest : {false, true}) {
      for (NodeId root = 0; root < std::ssize(states_); ++root) {
        if (states_[root] == kNeeded && (takes_the_rest || !waits_for_a_user(root))) visit(root, ordered);
      }
    }
    return ordered;
  }

  void visit(NodeId root, std::vector<NodeId>& ordered) {
    for (std::vector<NodeId> pending = {root}; !pending.empty();) {
      const NodeId vertex = pending.back();
      if (states_[vertex] != kNeeded) {
        pending.pop_back();
        if (std::exchange(states_[vertex], kOrdered) == kEntered) ordered.push_back(vertex);
        continue;
      }
      states_[vertex] = kEntered;
      std::vector<NodeId> dependencies = dependencies_of(vertex);
      std::ranges::sort(dependencies, std::greater());
      for (const NodeId dependency : dependencies) {
        require(states_[dependency] != kEntered, "'{}' depends on itself",
                graph_.node(vertex < graph_.size() ? vertex : std::min(dependency, graph_.size() - 1)).name);
        if (states_[dependency] == kNeeded) pending.push_back(dependency);
      }
    }
  }

  const OpGraph& graph_;
  std::set<std::pair<NodeId, int32_t>> fed_;
  std::vector<State> states_;
  bool has_loops_ = false;
  std::vector<int32_t> loop_of_;
  std::vector<std::vector<NodeId>> members_;
};

}  // namespace

Schedule::Schedule(const OpGraph& graph, std::span<const Endpoint> feeds, std::span<const Endpoint> fetches,
                   std::span<const NodeId> targets) {
  Scheduler scheduler(graph, feeds);
  for (const Endpoint fetch : fetches) {
    if (scheduler.needs_producer(fetch)) scheduler.need(fetch.node);
  }
  for (const NodeId target : targets) scheduler.need(target);
  scheduler.finish(*this);
}

}  // namespace tracescope::inline engine
