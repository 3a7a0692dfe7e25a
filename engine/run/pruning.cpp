#include "engine/run/pruning.h"

#include <unordered_set>

#include "engine/run/plan.h"
#include "engine/run/run_setup.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

using Vertex = Dependencies::Vertex;
using Marks = Dependencies::Marks;

/// Whether the op is there to change or print something. An op with a result is there for that, even if it has state.
bool is_run_for_effect(const OpNode& node) {
  const OpTraits& traits = op_traits(node.type);
  const bool scatters = traits.op_class == OpClass::kIndexing && node.def != nullptr && node.def->reference_inputs > 0;
  if (traits.is_update || scatters) return true;
  return node.outputs.empty() && !node.inputs.empty() && !traits.is_assertion && !traits.is_result;
}

/// Whether a handle that goes into the op may come out of it.
bool may_pass_handle_on(const OpNode& node) {
  const OpTraits& traits = op_traits(node.type);
  const bool steers = traits.control != ControlKind::kNone && traits.body_attrs().empty();
  return (traits.passes_on && !traits.is_read) || steers || traits.is_update || traits.forwards_inputs;
}

/// Collects what must stay, and then rewrites the graphs.
class Pruner {
 public:
  Pruner(OpGraph& root, bool heeds_root_controls)
      : links(root, heeds_root_controls), is_kept(links.size()), would_run_(links.size()) {
    for_each_needed_node(root, [&](const OpGraph& owner, NodeId id) {
      would_run_[links.vertex_of(owner, {id, kControlPort})] = true;
    });
  }

  bool is_effect(Vertex vertex) const {
    return would_run_[vertex] && !links.runs_bodies(vertex) && is_run_for_effect(links.node(vertex));
  }

  /// Keeps the op and the calls that lead to it. Returns what was not kept before.
  std::vector<Vertex> keep_effect(Vertex effect) {
    std::vector<Vertex> added;
    for (std::vector<Vertex> pending = {effect}; !pending.empty();) {
      const Vertex op = pending.back();
      pending.pop_back();
      effects_.push_back(op);
      std::ranges::copy(links.mark_sources(op, is_kept), std::back_inserter(added));
      const OpGraph& owner = *links.place(op).graph;
      if (!has_effects_.insert(&owner).second) continue;
      std::ranges::copy_if(links.callers(owner), std::back_inserter(pending),
                           [&](Vertex call) { return would_run_[call]; });
    }
    return added;
  }

  /// The effects whose first input is this handle.
  std::vector<Vertex> writers_of(Vertex handle) const {
    std::vector<Vertex> writers;
    std::unordered_set<Vertex> seen = {handle};
    for (std::vector<Vertex> holders = {handle}; !holders.empty();) {
      const Vertex holder = holders.back();
      holders.pop_back();
      for (const Vertex user : links.users(holder)) {
        const OpNode& node = links.node(user);
        if (is_effect(user)) {
          if (node.inputs.empty() || links.vertex_of(*links.place(user).graph, node.inputs[0]) != holder) continue;
          writers.push_back(user);
        }
        if ((!links.is_op(user) || may_pass_handle_on(node)) && seen.insert(user).second) holders.push_back(user);
      }
    }
    return writers;
  }

  void leave_out(const Marks& is_dropped) {
    std::unordered_map<OpGraph*, std::vector<std::pair<Endpoint, Array>>> stand_ins;
    const Array stand_in = Array::scalar(std::string("not needed"));
    for (Vertex vertex = 0; vertex < links.size(); ++vertex) {
      if (!is_dropped[vertex]) continue;
      if (links.is_op(vertex)) blank(vertex, is_dropped);
      // Only a call that stays, or a body's list of results, can still refer to it.
      if (!links.is_op(vertex))
        stand_ins[links.place(vertex).graph].emplace_back(links.place(vertex).endpoint, stand_in);
    }
    for (const auto& [graph, values] : stand_ins) redirect_readers(*graph, values);
    for (const Vertex op : effects_) links.place(op).graph->control_outputs.push_back(links.place(op).endpoint.node);
  }

  const Dependencies links;
  Marks is_kept;

 private:
  /// The op still orders those before it and those after it, unless its graph's control edges were all followed.
  void blank(Vertex op, const Marks& is_dropped) {
    OpGraph& graph = *links.place(op).graph;
    OpNode& node = graph.mutable_node(links.place(op).endpoint.node);
    for (const Endpoint input : std::exchange(node.inputs, {})) {
      const Vertex source = links.vertex_of(graph, {input.node, kControlPort});
      if (source != Dependencies::kNoVertex && is_dropped[source]) node.control_inputs.push_back(input.node);
    }
    if (links.heeds_controls(graph)) node.control_inputs.clear();
    node.type = kLeftOutOp;
    node.def = nullptr;
    node.attrs = {};
  }

  Marks would_run_;
  std::vector<Vertex> effects_;
  std::unordered_set<const OpGraph*> has_effects_;
};

}  // namespace

const std::string* declared_resource(const OpNode& node) {
  return node.outputs.empty() ? nullptr : node.attrs.find_as<std::string>("shared_name");
}

void prune_behind_feeds(OpGraph& root, std::span<const Dependencies::Place> cut,
                        std::span<const Dependencies::Place> wanted, bool heeds_root_controls) {
  if (cut.empty()) return;
  Pruner pruner(root, heeds_root_controls);
  const Dependencies& links = pruner.links;
  for (const auto& [graph, endpoint] : wanted) links.mark_sources(links.vertex_of(*graph, endpoint), pruner.is_kept);
  for (Vertex vertex = 0; vertex < links.size(); ++vertex) {
    if (pruner.is_effect(vertex)) pruner.keep_effect(vertex);
  }

  Marks is_behind(links.size());
  std::vector<Vertex> pending;
  for (const auto& [graph, endpoint] : cut)
    std::ranges::copy(links.mark_sources(links.vertex_of(*graph, endpoint), is_behind, true),
                      std::back_inserter(pending));
  Marks is_dropped(links.size());
  while (!pending.empty()) {
    const Vertex vertex = pending.back();
    pending.pop_back();
    if (pruner.is_kept[vertex] || is_dropped[vertex]) continue;
    is_dropped[vertex] = true;
    std::ranges::copy(links.users(vertex), std::back_inserter(pending));
  }
  pruner.leave_out(is_dropped);
}

ResourceNames prune_to_resources(OpGraph& root, ResourceNames& needed) {
  Pruner pruner(root, false);
  const Dependencies& links = pruner.links;
  const auto name_at = [&](Vertex vertex) {
    return links.place(vertex).endpoint.port == 0 ? declared_resource(links.node(vertex)) : nullptr;
  };
  std::multimap<std::string_view, Vertex> handles;
  for (Vertex vertex = 0; vertex < links.size(); ++vertex) {
    if (const std::string* name = name_at(vertex)) handles.emplace(*name, vertex);
  }

  ResourceNames filled;
  for (std::vector<std::string> pending(needed.begin(), needed.end()); !pending.empty();) {
    const std::string name = std::move(pending.back());
    pending.pop_back();
    for (auto [handle, end] = handles.equal_range(name); handle != end; ++handle) {
      for (const Vertex writer : pruner.writers_of(handle->second)) {
        filled.insert(name);
        for (const Vertex added : pruner.keep_effect(writer)) {
          const std::string* read = name_at(added);
          if (read != nullptr && needed.insert(*read).second) pending.push_back(*read);
        }
      }
    }
  }
  Marks is_dropped = pruner.is_kept;
  is_dropped.flip();
  pruner.leave_out(is_dropped);
  return filled;
}

}  // namespace tracescope::inline engine
