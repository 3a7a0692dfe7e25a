#include "engine/loading/setup_graph.h"

#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

/// Restore and RestoreSlice, which go with the first format, are a RestoreV2 of one key.
void modernize_restore(OpGraph& graph, NodeId id) {
  OpNode& node = graph.mutable_node(id);
  if (op_traits(node.type).restores == RestoreKind::kOneTensor)
    node.inputs.push_back(add_stand_in(graph, "whole", Array::scalar(std::string())));
  const auto* dtype = node.attrs.find_as<DType>("dt");
  node.attrs = Attrs().set("dtypes", std::vector{dtype != nullptr ? *dtype : DType::kInvalid});
  node.type = "RestoreV2";
  node.signature = find_op_signature(node.type);
  node.def = find_op(node.type);
}

/// Per RestoreV2: the outputs that something still reads.
std::map<std::pair<OpGraph*, NodeId>, std::set<int64_t>> restored_outputs(OpGraph& root) {
  std::map<std::pair<OpGraph*, NodeId>, std::set<int64_t>> outputs;
  std::set<const OpGraph*> seen;
  for_each_needed_node(root, [&](OpGraph& owner, NodeId id) {
    const auto note = [&](Endpoint read) {
      if (read.node != kNoNode && op_traits(owner.node(read.node).type).restores == RestoreKind::kManySlices)
        outputs[{&owner, read.node}].insert(read.port);
    };
    const RestoreKind restores = op_traits(owner.node(id).type).restores;
    if (restores == RestoreKind::kOneTensor || restores == RestoreKind::kOneSlice) {
      modernize_restore(owner, id);
      outputs[{&owner, id}].insert(0);
    }
    std::ranges::for_each(owner.node(id).inputs, note);
    if (seen.insert(&owner).second) std::ranges::for_each(owner.outputs, note);
  });
  return outputs;
}

/// No value unless the keys are a constant.
Array keys_of(const OpGraph& graph, const OpNode& restore) {
  if (restore.inputs.size() < 2 || restore.inputs[1].node == kNoNode) return {};
  const auto* stored = graph.node(restore.inputs[1].node).attrs.find_as<StoredTensor>("value");
  return stored != nullptr && stored->type().dtype == DType::kString ? stored->load() : Array();
}

}  // namespace

SetupGraph::SetupGraph(const Module& module, std::span<const NodeId> targets, std::span<const Feed> feeds,
                       ResourceNames& needed) {
  const Module part(module, module.main().needed_for(targets, {}));
  graph = load_graph(part, part.main());
  for (const NodeId target : targets)
    graph->control_outputs.push_back(part.main().find(module.main().node(target).name).value_or(kNoNode));
  for (const auto& [name, text] : feeds) {
    const auto fed = part.main().find_tensor(name);
    if (fed && fed->port < std::ssize(graph->node(fed->node).outputs)) feed_tensor(*graph, *fed, Array::scalar(text));
  }
  filled = prune_to_resources(*graph, needed);

  for (const auto& [place, ports] : restored_outputs(*graph)) {
    OpNode& restore = place.first->mutable_node(place.second);
    restore.attrs.set("_needed_outputs", Dims(ports.begin(), ports.end()));
    const Array all_keys = keys_of(*place.first, restore);
    for (const int64_t port : ports) {
      if (port < all_keys.size()) keys.push_back(all_keys.elements<std::string>()[port]);
    }
  }
}

}  // namespace tracescope::inline engine
