#include "app/workspace/document/layer_details.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/facts/layer_graph.h"
#include "formats/graph/ops/op_table.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline app {
namespace {

std::string_view weight_role_name(WeightRole role) {
  switch (role) {
    case WeightRole::kKernel: return "kernel";
    case WeightRole::kDepthwiseKernel: return "depthwise";
    case WeightRole::kRecurrentKernel: return "recurrent";
    case WeightRole::kEmbeddings: return "table";
    case WeightRole::kBias: return "bias";
    case WeightRole::kScale: return "scale";
    case WeightRole::kOffset: return "offset";
    case WeightRole::kMean: return "mean";
    case WeightRole::kVariance: return "variance";
    default: return "weight";
  }
}

class LayerDescriber {
 public:
  LayerDescriber(const Outline& outline, ItemId group)
      : outline_(outline),
        facts_(outline.facts()),
        flat_(outline.flat()),
        graph_(facts_.layer_graph()),
        group_(group) {}

  LayerDetails run() {
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (!is_inside(op) || outline_.folding().is_folded(op) || facts_.role(op) != Role::kModel) continue;
      ops_.push_back(op);
      const LayerNodeId node = graph_.node_of_op[op];
      if (node != kNoLayerNode && (graph_.nodes[node].output == op || graph_.nodes[node].output == kNoOp))
        nodes_.insert(node);
    }
    add_data();
    add_weights();
    add_users();
    if (nodes_.size() == 1) add_attributes(graph_.nodes[*nodes_.begin()]);
    return std::move(details_);
  }

 private:
  bool is_inside(OpId op) const { return outline_.contains(group_, outline_.item_of(op)); }

  /// An input goes by the name on its box, which may be a signature's key.
  std::string name_of(const LayerNode& node) const {
    const Item* item = node.is_input ? &outline_.item(outline_.item_of(node.output)) : nullptr;
    return item != nullptr && item->op == node.output ? item->label : shown_name(node.name);
  }

  void add_data() {
    std::set<LayerNodeId> seen = nodes_;
    for (const LayerNodeId id : nodes_) {
      for (const LayerNodeId from : graph_.nodes[id].sources) {
        if (!seen.insert(from).second) continue;
        const LayerNode& source = graph_.nodes[from];
        const std::string type =
            source.output == kNoOp ? "" : shown_type(flat_.output_type(source.output, source.output_port));
        details_.inputs.lines.push_back({name_of(source), type, source.output, "data"});
      }
    }
  }

  /// The parameters come first, in the order of their use, and then other state, such as a seed.
  void add_weights() {
    std::vector<DetailLine>& lines = (nodes_.size() == 1 ? details_.inputs : details_.weights).lines;
    std::set<WeightId> seen = {kNoWeight};
    const auto add = [&](WeightId id, WeightRole role) {
      if (!seen.insert(id).second) return;
      const Weight& weight = facts_.weights()[id];
      const std::string_view name = weight.is_parameter() ? weight_role_name(role) : "state";
      lines.push_back({shown_name(weight.name), shown_type(weight.type), weight.op, nodes_.size() == 1 ? name : ""});
    };
    for (const LayerNodeId id : nodes_) {
      for (const LayerWeight& weight : graph_.nodes[id].weights) add(weight.weight, weight.role);
    }
    for (const OpId op : ops_) {
      add(facts_.weight_of(op), WeightRole::kOther);
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        if (!edge.is_control()) add(facts_.weight_of(edge.from), WeightRole::kOther);
      }
    }
  }

  void add_users() {
    std::vector<DetailLine>& lines = details_.users.lines;
    for (LayerNodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const LayerNode& node = graph_.nodes[id];
      if (!nodes_.contains(id) &&
          std::ranges::any_of(node.sources, [&](LayerNodeId source) { return nodes_.contains(source); }))
        lines.push_back({name_of(node), node.type, node.output});
    }
    // The layer graph ends before the model's outputs, its loss and its metrics.
    std::map<OpId, DetailLine> ends;
    for (const OpId op : ops_) {
      const Terminal* own = outline_.terminal_at(op);
      if (own != nullptr && own->is_output) ends[op] = {shown_name(own->key), "output", op};
      for (const EdgeId id : flat_.outputs(op)) {
        const OpId user = flat_.edges()[id].to;
        if (flat_.edges()[id].is_control() || is_inside(user)) continue;
        const Item& box = outline_.item(outline_.item_of(user));
        const Terminal* terminal = outline_.terminal_at(box.op);
        if (terminal != nullptr && terminal->is_output && terminal->stands_alone) {
          ends[box.op] = {box.label, "output", box.op};
        } else if (facts_.role(user) == Role::kLoss || facts_.role(user) == Role::kMetrics) {
          ends[user] = {shown_name(flat_.node(user).name), std::string(role_name(facts_.role(user))), user};
        }
      }
    }
    for (auto& [op, line] : ends) lines.push_back(std::move(line));
  }

  /// The op that does a layer's work: a product, or else one of the layer's own class, or else its last.
  OpId main_op(const LayerNode& node) const {
    const auto class_of = [&](OpId op) { return flat_.traits(op).op_class; };
    auto found = std::ranges::find_if(node.ops, [&](OpId op) { return multiplies(class_of(op)); });
    if (found == node.ops.end()) found = std::ranges::find(node.ops, node.meaning.op_class, class_of);
    return found != node.ops.end() ? *found : node.output;
  }

  void add_attributes(const LayerNode& node) {
    constexpr std::string_view kMetadataPrefix = "_metadata.";
    const OpId op = main_op(node);
    if (op == kNoOp) return;
    const LayerId layer = outline_.item(group_).layer;
    const LayerNote* note = layer != kNoLayer ? facts_.layers()[layer].note : nullptr;
    details_.attributes.heading = "Attributes of its " + shown_name(flat_.node(op).op);
    for (DetailLine& line : attribute_lines(flat_, op)) {
      const bool is_metadata = line.text.starts_with(kMetadataPrefix);
      // The settings are told already, and an underscore starts the name of an attribute that is kept for tools.
      const bool is_setting = note != nullptr && std::ranges::any_of(note->settings, [&](const auto& setting) {
                                return setting.first == line.text;
                              });
      if (is_setting || (line.text.starts_with('_') && !is_metadata)) continue;
      if (is_metadata) line.text.erase(0, kMetadataPrefix.size());
      (is_metadata ? details_.metadata : details_.attributes).lines.push_back(std::move(line));
    }
  }

  const Outline& outline_;
  const ModelFacts& facts_;
  const FlatGraph& flat_;
  const LayerGraph& graph_;
  ItemId group_;
  std::vector<OpId> ops_;
  std::set<LayerNodeId> nodes_;
  LayerDetails details_;
};

}  // namespace

LayerDetails layer_details(const Outline& outline, ItemId group) { return LayerDescriber(outline, group).run(); }

void add_input_roles(const ModelFacts& facts, OpId op, std::vector<DetailLine>& inputs) {
  const FlatGraph& flat = facts.flat();
  const LayerGraph& graph = facts.layer_graph();
  const LayerNodeId id = graph.node_of_op[op];
  if (id == kNoLayerNode) return;
  const LayerNode& node = graph.nodes[id];
  const auto prepares_weight = [&](OpId source) {
    return node.layer == kNoLayer && graph.node_of_op[source] == id && source != node.ops[0] && source != node.output &&
           facts.weight_of(source) == kNoWeight && !flat.inputs(source).empty();
  };
  for (DetailLine& line : inputs) {
    if (line.op == kNoOp || line.detail == "control") continue;
    OpId source = line.op;
    for (size_t steps = 0; steps < node.ops.size() && prepares_weight(source); ++steps)
      source = flat.inputs(source)[0].from;
    const auto weight = std::ranges::find(node.weights, facts.weight_of(source), &LayerWeight::weight);
    if (weight != node.weights.end()) {
      line.role = weight_role_name(weight->role);
    } else if (flat.traits(source).is_constant) {
      line.role = "constant";
    } else {
      line.role = facts.weight_of(source) == kNoWeight ? "data" : "weight";
    }
  }
}

}  // namespace tracescope::inline app
