#include "engine/analysis/weight_finder.h"

#include <unordered_set>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/trace/model_notes.h"

namespace tracescope {
namespace {

bool holds_floats(DType dtype) { return dtype_name(dtype).find("float") != std::string_view::npos; }

/// A handle has no shape of its own, so this asks its declaration. Unknown if that does not say.
TensorType declared_variable_type(const FlatGraph& flat, OpId op) {
  const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
  const auto* dtype = attrs.find_as<DType>("dtype");
  const auto* shape = attrs.find_as<Shape>("shape");
  if (dtype != nullptr && shape != nullptr && *dtype != DType::kResource) return {*dtype, *shape};
  const auto dtypes = attrs.list<DType>("_handle_dtypes");
  const auto shapes = attrs.list<Shape>("_handle_shapes");
  return dtypes.size() == 1 && shapes.size() == 1 ? TensorType{dtypes[0], shapes[0]} : TensorType();
}

std::string stored_variable_name(const FlatGraph& flat, OpId op, const ModelNotes* notes) {
  const std::string_view own = flat.node(op).name;
  if (notes != nullptr && flat.instance_index(op) == 0) {
    if (const auto noted = notes->variable_paths.find(own); noted != notes->variable_paths.end()) return noted->second;
  }
  const AttrValue recorded = flat.graph(op).attr(flat.node_id(op), "_variable_name");
  if (const auto* name = std::get_if<std::string>(&recorded)) return *name;
  // A captured variable is named after its first read, and only the start of that tells variables apart.
  return std::string(own.substr(0, own.rfind("/ReadVariableOp")));
}

bool hands_weight_on(const FlatGraph& flat, const FlatGraph::Edge& edge) {
  const OpTraits& traits = flat.traits(edge.to);
  return (traits.passes_on || traits.prepares_constant || traits.control == ControlKind::kSwitch) &&
         flat.bodies(edge.to).empty() && &edge == flat.inputs(edge.to).data();
}

/// Marks the ops that hand the weight on. Returns whether any op takes it as a variable, since a handle that is an
/// input may as well be an iterator's or a table's.
bool follow_weight(const FlatGraph& flat, WeightId id, FoundWeights& found, std::vector<OpId>& holders) {
  Weight& weight = found.all[id];
  bool is_used_as_variable = false;
  holders.assign(1, weight.op);
  found.of_op[weight.op] = id;
  for (size_t next = 0; next < holders.size(); ++next) {
    for (const EdgeId edge_id : flat.outputs(holders[next])) {
      const FlatGraph::Edge& edge = flat.edges()[edge_id];
      if (edge.is_control() || found.of_op[edge.to] != kNoWeight) continue;
      const OpTraits& traits = flat.traits(edge.to);
      is_used_as_variable |= traits.only_reads || traits.is_update;
      if (traits.is_read && !weight.type.shape.has_rank()) weight.type = flat.output_type(edge.to, 0);
      if (!hands_weight_on(flat, edge)) continue;
      found.of_op[edge.to] = id;
      holders.push_back(edge.to);
    }
  }
  return is_used_as_variable;
}

void add_frozen_weights(const FlatGraph& flat, FoundWeights& found, std::vector<OpId>& holders) {
  // A function that is called twice has its constants once.
  std::unordered_set<const Graph*> seen;
  for (const FlatGraph::Instance& instance : flat.instances()) {
    if (!seen.insert(instance.graph).second) continue;
    for (NodeId id = 0; id < instance.graph->size(); ++id) {
      const Node& node = instance.graph->node(id);
      if (!instance.graph->traits(id).is_constant) continue;
      const AttrValue value = instance.graph->attr(id, "value");
      const auto* tensor = std::get_if<StoredTensor>(&value);
      if (tensor == nullptr || tensor->type().shape.rank() <= 0 || !holds_floats(tensor->type().dtype)) continue;
      found.all.push_back({instance.first_op + id, std::string(node.name), tensor->type(), WeightKind::kConstant});
      follow_weight(flat, static_cast<WeightId>(found.all.size()) - 1, found, holders);
    }
  }
}

}  // namespace

FoundWeights find_weights(const FlatGraph& flat, const ModelNotes* notes) {
  FoundWeights found{{}, std::vector(flat.size(), kNoWeight)};
  std::vector<OpId> holders;
  for (OpId op = 0; op < flat.size(); ++op) {
    const bool is_declared = flat.traits(op).is_variable;
    if (!is_declared && (flat.instance_index(op) != 0 || !is_variable(flat, op))) continue;
    found.all.push_back({op, stored_variable_name(flat, op, notes), declared_variable_type(flat, op)});
    const AttrValue trainable = flat.graph(op).attr(flat.node_id(op), kTrainableAttr);
    if (const auto* flag = std::get_if<bool>(&trainable)) found.all.back().is_trainable = *flag;
    const bool is_used = follow_weight(flat, static_cast<WeightId>(found.all.size()) - 1, found, holders);
    if (is_declared || is_used || found.all.back().type.shape.has_rank()) continue;
    found.all.pop_back();
    for (const OpId holder : holders) found.of_op[holder] = kNoWeight;
  }
  if (found.all.empty() && !flat.module().is_translated()) add_frozen_weights(flat, found, holders);
  return found;
}

void settle_weights(const FlatGraph& flat, const std::vector<Role>& roles, FoundWeights& weights) {
  const auto rank_as_user = [&](OpId op) { return std::pair(roles[op] != Role::kModel, roles[op]); };
  for (const FlatGraph::Edge& edge : flat.edges()) {
    if (edge.is_control() || weights.of_op[edge.from] == kNoWeight || weights.of_op[edge.to] != kNoWeight) continue;
    OpId& user = weights.all[weights.of_op[edge.from]].user;
    if (user == kNoOp || rank_as_user(edge.to) < rank_as_user(user)) user = edge.to;
  }
  for (Weight& weight : weights.all) {
    if (weight.kind == WeightKind::kConstant) continue;
    const Role role = roles[weight.op];
    // Under a distribution strategy, each replica after the first has a copy of every variable.
    const bool is_copy = !flat.traits(weight.op).is_variable && weight.user != kNoOp &&
                         flat.node(weight.op).name.starts_with("replica_");
    const bool is_seed = mentions_any(weight.name, {"seed_generator_state"}) ||
                         (is_integer(weight.type.dtype) && weight.type.shape == Shape{2});
    if (role == Role::kOptimizer) {
      weight.kind = WeightKind::kOptimizerState;
    } else if ((role != Role::kModel && role != Role::kLoss) || is_copy || is_seed ||
               flat.node(weight.op).op == kStateOp) {
      weight.kind = WeightKind::kOtherState;
    }
  }
}

}  // namespace tracescope
