#include "engine/analysis/layer_graph_builder.h"

#include "engine/analysis/layer_table.h"
#include "engine/analysis/shape_flow.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

void describe_node(const ModelFacts& facts, LayerNode& node) {
  for (const OpId op : node.ops) {
    if (facts.weight_of(op) != kNoWeight) continue;
    OpMeaning meaning = facts.meaning(op);
    const auto inputs = facts.flat().inputs(op);
    for (size_t index = 0; index < inputs.size(); ++index) {
      const WeightId weight = inputs[index].is_control() ? kNoWeight : facts.weight_of(inputs[index].from);
      if (weight == kNoWeight || std::ranges::count(node.weights, weight, &LayerWeight::weight) > 0) continue;
      const auto operand = std::ranges::find(meaning.operands, index, &OpMeaning::Operand::input);
      node.weights.push_back(operand != meaning.operands.end() ? LayerWeight{weight, operand->role, operand->axes}
                                                               : LayerWeight{weight});
    }
    meaning.operands.clear();
    if (meaning.op_class < node.meaning.op_class) node.meaning = std::move(meaning);
  }
}

void connect_nodes(const ModelFacts& facts, LayerGraph& graph) {
  const FlatGraph& flat = facts.flat();
  std::vector<LayerNodeId> seen_by(flat.size(), kNoLayerNode);
  for (LayerNodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    LayerNode& node = graph.nodes[id];
    std::vector<OpId> pending = node.ops;
    for (size_t next = 0; next < pending.size(); ++next) {
      for (const FlatGraph::Edge& edge : flat.inputs(pending[next])) {
        const LayerNodeId source = graph.node_of_op[edge.from];
        if (edge.is_control() || source == id || facts.weight_of(edge.from) != kNoWeight ||
            std::exchange(seen_by[edge.from], id) == id)
          continue;
        if (source == kNoLayerNode) {
          pending.push_back(edge.from);
        } else if (std::ranges::count(node.sources, source) == 0) {
          node.sources.push_back(source);
        }
      }
    }
  }
}

}  // namespace

LayerGraph build_layer_graph(const ModelFacts& facts) {
  const FlatGraph& flat = facts.flat();
  LayerGraph graph{{}, std::vector(flat.size(), kNoLayerNode)};
  std::vector<LayerNodeId> node_of_layer(facts.layers().size(), kNoLayerNode);
  const auto add = [&](LayerNode node) {
    for (const OpId op : node.ops) graph.node_of_op[op] = static_cast<LayerNodeId>(graph.nodes.size());
    describe_node(facts, node);
    graph.nodes.push_back(std::move(node));
  };
  for (const OpId op : in_order_of_data(flat)) {
    const LayerId id = facts.layer_of(op);
    if (id == kNoLayer || facts.layers()[id].is_model) {
      if (computes(facts, op) || (brings_data(flat, op) && facts.weight_of(op) == kNoWeight))
        add({.name = std::string(flat.node(op).name), .type = printable(flat.node(op).op), .ops = {op}, .output = op});
      continue;
    }
    const Layer& layer = facts.layers()[id];
    if (node_of_layer[id] != kNoLayerNode || (layer.output != op && layer.output != kNoOp)) continue;
    node_of_layer[id] = static_cast<LayerNodeId>(graph.nodes.size());
    add({.name = facts.layer_path(id),
         .type = facts.describe(id).type,
         .layer = id,
         .same_as = layer.same_as != kNoLayer ? node_of_layer[layer.same_as] : kNoLayerNode,
         .ops = layer.ops,
         .output = layer.output,
         .output_port = layer.output_port});
  }
  connect_nodes(facts, graph);
  return graph;
}

}  // namespace tracescope
