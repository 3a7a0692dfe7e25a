#include "engine/analysis/layer_graph_builder.h"

#include "engine/analysis/layer_description.h"
#include "engine/analysis/shape_flow.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline engine {
namespace {

/// Each op after its producers, and otherwise as stored, with a body in the place of its call.
std::vector<OpId> in_order_of_data(const FlatGraph& flat) {
  std::vector<OpId> stored;
  std::vector<OpId> waiting;
  const auto add_ops = [&](const FlatGraph::Instance& instance) {
    for (OpId op = instance.first_op + instance.graph->size(); op-- > instance.first_op;) waiting.push_back(op);
  };
  std::vector<bool> is_opened(flat.size());
  for (add_ops(flat.instances()[0]); !waiting.empty();) {
    const OpId op = waiting.back();
    if (is_opened[op]) {
      stored.push_back(op);
      waiting.pop_back();
    } else {
      is_opened[op] = true;
      std::ranges::for_each(flat.bodies(op), add_ops);
    }
  }
  return topological_order(
      flat.size(), stored, [&](OpId op) { return flat.inputs(op); },
      [&](const FlatGraph::Edge& edge) {
        return flat.traits(edge.from).control == ControlKind::kNextIteration ? kNoOp : edge.from;
      });
}

/// Whether the op does work in the forward pass.
bool computes(const ModelFacts& facts, OpId op) {
  const FlatGraph& flat = facts.flat();
  const OpTraits& traits = flat.traits(op);
  const bool only_steers =
      traits.control != ControlKind::kNone && (traits.body_attrs().empty() || !flat.bodies(op).empty());
  return facts.role(op) == Role::kModel && flat.is_stored(op) && facts.weight_of(op) == kNoWeight &&
         !traits.is_constant && !traits.is_placeholder && !traits.passes_on && !only_steers &&
         !flat.is_plain_call(op) && !traits.is_barrier && !traits.forwards_inputs;
}

class LayerGraphBuilder {
 public:
  explicit LayerGraphBuilder(const ModelFacts& facts)
      : facts_(facts),
        flat_(facts.flat()),
        order_(in_order_of_data(flat_)),
        graph_{{}, std::vector(flat_.size(), kNoLayerNode)} {}

  LayerGraph run() {
    add_nodes();
    adopt_weight_preparation();
    for (LayerNode& node : graph_.nodes) describe(node);
    connect();
    return std::move(graph_);
  }

 private:
  bool is_loose(OpId op) const {
    return facts_.layer_of(op) == kNoLayer || facts_.layers()[facts_.layer_of(op)].is_model;
  }
  bool prepares_weight(OpId op) const {
    return stored_operand(facts_, op).weight != kNoWeight && !flat_.outputs(op).empty();
  }

  LayerNode& add_node(std::vector<OpId> ops, OpId output) {
    for (const OpId op : ops) graph_.node_of_op[op] = static_cast<LayerNodeId>(graph_.nodes.size());
    LayerNode& node = graph_.nodes.emplace_back();
    node.ops = std::move(ops);
    node.output = output;
    return node;
  }

  /// A layer takes its place where its output is made, since work on its weights alone may come at any time.
  void add_nodes() {
    const std::vector<Layer>& layers = facts_.layers();
    std::vector<LayerNodeId> first_nodes(layers.size(), kNoLayerNode);
    for (const OpId op : order_) {
      if (graph_.node_of_op[op] != kNoLayerNode) continue;
      const LayerId id = facts_.layer_of(op);
      if (is_loose(op)) {
        add_loose_op(op);
      } else if (layers[id].output == op || layers[id].output == kNoOp) {
        LayerNode& node = add_node(layers[id].ops, layers[id].output);
        node.output_port = layers[id].output_port;
        node.layer = id;
        node.holder = layers[id].parent;
        LayerNodeId& first = first_nodes[layers[id].same_as != kNoLayer ? layers[id].same_as : id];
        node.same_as = first;
        if (first == kNoLayerNode) first = graph_.node_of_op[op];
      }
    }
  }

  void add_loose_op(OpId op) {
    const bool is_input = brings_data(flat_, op) && facts_.weight_of(op) == kNoWeight && !is_variable(flat_, op);
    if (!is_input && (!computes(facts_, op) || prepares_weight(op))) return;
    LayerNode& node = add_node({op}, op);
    node.is_input = is_input;
    node.holder = facts_.layer_of(op);
    const OpId sum = bias_after(op);
    if (sum == kNoOp) return;
    node.ops.push_back(sum);
    node.output = sum;
    graph_.node_of_op[sum] = graph_.node_of_op[op];
  }

  /// The op that adds a stored vector to the op's product with a weight, if nothing else takes that product.
  OpId bias_after(OpId op) const {
    if (!multiplies(flat_.traits(op).op_class) || flat_.outputs(op).size() != 1) return kNoOp;
    const OpId sum = flat_.edges()[flat_.outputs(op)[0]].to;
    if (primitive_of(flat_, sum) != Primitive::kAdd || !is_loose(sum) || !computes(facts_, sum)) return kNoOp;
    const auto is_weight = [&](const FlatGraph::Edge& edge) {
      return stored_operand(facts_, edge.from).weight != kNoWeight;
    };
    const auto is_vector = [&](const FlatGraph::Edge& edge) {
      if (!is_weight(edge)) return false;
      const Shape& shape = facts_.weights()[stored_operand(facts_, edge.from).weight].type.shape;
      return shape.rank() > 0 && shape.element_count() == std::ranges::max(shape.dims());
    };
    const bool has_only_kernel = std::ranges::count_if(flat_.inputs(op), is_weight) == 1;
    return has_only_kernel && std::ranges::any_of(flat_.inputs(sum), is_vector) ? sum : kNoOp;
  }

  /// An op outside any layer that only reshapes or dequantises a weight belongs to a node that takes its result.
  void adopt_weight_preparation() {
    for (auto op = order_.rbegin(); op != order_.rend(); ++op) {
      LayerNodeId& owner = graph_.node_of_op[*op];
      if (owner != kNoLayerNode || !prepares_weight(*op)) continue;
      for (const EdgeId edge : flat_.outputs(*op)) {
        if (owner == kNoLayerNode) owner = graph_.node_of_op[flat_.edges()[edge].to];
      }
      if (owner != kNoLayerNode) graph_.nodes[owner].ops.push_back(*op);
    }
  }

  /// An op's name within its model, after the path of that model.
  std::string loose_name(OpId op, LayerId holder) const {
    std::string name(flat_.node(op).name);
    if (holder == kNoLayer) return name;
    const Layer& model = facts_.layers()[holder];
    if (name.starts_with(std::string(model.scope) + "/")) name.erase(0, model.scope.size() + 1);
    return model.is_wrapper ? name : facts_.layer_path(holder) + "/" + name;
  }

  void describe(LayerNode& node) const {
    if (node.output != kNoOp) node.shape = flat_.output_type(node.output, node.output_port).shape;
    LayerMeaning found = infer_meaning(facts_, node.ops, node.output);
    node.basis = found.step_count == 1 || node.layer == kNoLayer ? Basis::kRecorded : Basis::kInferred;
    if (node.layer == kNoLayer) {
      node.name = loose_name(node.output, node.holder);
      node.type = printable(flat_.node(node.ops[0]).op);
      node.settings = settings_text(found.meaning, node.type);
      if (node.is_input) found.meaning = {OpClass::kInputOutput};
    } else {
      const Layer& layer = facts_.layers()[node.layer];
      LayerDescription description = describe_layer(facts_, layer, found);
      node.name = facts_.layer_path(node.layer);
      node.type = std::move(description.type);
      node.settings = std::move(description.settings);
      if (!flat_.module().is_translated()) node.basis = Basis::kInferred;
      // A wrapper has no class of its own, and neither has a layer that Keras does not know.
      const OpClass noted =
          layer.note != nullptr ? op_traits(layer.note->type, Dialect::kKeras).op_class : OpClass::kOther;
      if (!flat_.module().is_translated() && description.is_type_recorded) {
        if (noted != OpClass::kOther && !multiplies(found.meaning.op_class)) found.meaning.op_class = noted;
        if (noted == found.meaning.op_class) node.basis = Basis::kRecorded;
      }
    }
    node.meaning = std::move(found.meaning);
    node.weights = std::move(found.weights);
  }

  void connect() {
    // Per op: its node, or for plumbing the node whose value it hands on.
    std::vector<LayerNodeId> origins = graph_.node_of_op;
    const auto origin_of = [&](const FlatGraph::Edge& edge) {
      if (edge.is_control() || stored_operand(facts_, edge.from).weight != kNoWeight) return kNoLayerNode;
      // An IdentityN hands on each input, and a branch or loop each result of its last body.
      const auto inputs = flat_.inputs(edge.from);
      const auto bodies = flat_.bodies(edge.from);
      const int64_t index = edge.port + (bodies.empty() ? 0 : std::ssize(inputs) - bodies.back().graph->result_count());
      const bool is_by_port = graph_.node_of_op[edge.from] == kNoLayerNode && index >= 0 &&
                              index < std::ssize(inputs) &&
                              (!bodies.empty() || flat_.traits(edge.from).forwards_inputs);
      return origins[is_by_port ? inputs[index].from : edge.from];
    };
    for (const OpId op : order_) {
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        if (origins[op] == kNoLayerNode) origins[op] = origin_of(edge);
      }
    }
    std::vector<LayerNodeId> last_user(graph_.nodes.size(), kNoLayerNode);
    for (LayerNodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      LayerNode& node = graph_.nodes[id];
      for (const OpId op : node.ops) {
        for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
          const LayerNodeId source = origin_of(edge);
          if (source != kNoLayerNode && source != id && std::exchange(last_user[source], id) != id)
            node.sources.push_back(source);
        }
      }
    }
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  std::vector<OpId> order_;
  LayerGraph graph_;
};

}  // namespace

LayerGraph build_layer_graph(const ModelFacts& facts) { return LayerGraphBuilder(facts).run(); }

}  // namespace tracescope::inline engine
