#include "engine/analysis/weight_finder.h"

#include <unordered_set>

#include "engine/analysis/conventions.h"
#include "engine/analysis/optimizer_slots.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline engine {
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
  return std::string(captured_variable_name(own));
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

/// Under a distribution strategy, each replica after the first has a copy of every variable, in a scope of its own.
/// That scope is known by a variable whose twin lies outside it.
void mark_replicas_copies(const FlatGraph& flat, FoundWeights& weights) {
  const Graph& graph = *flat.instances()[0].graph;
  const auto replica_of = [&](const Weight& weight) {
    const std::string_view name = flat.node(weight.op).name;
    const bool is_captured = weight.kind != WeightKind::kConstant && !flat.traits(weight.op).is_variable;
    return name.substr(0, is_captured ? name.size() - without_replica(name).size() : 0);
  };
  std::unordered_set<std::string_view> replicas;
  for (const Weight& weight : weights.all) {
    if (replica_of(weight).empty()) continue;
    const auto twin = graph.find(without_replica(flat.node(weight.op).name));
    if (twin && weights.of_op[*twin] != kNoWeight && weights.all[weights.of_op[*twin]].type == weight.type)
      replicas.insert(replica_of(weight));
  }
  for (Weight& weight : weights.all) {
    if (weight.kind == WeightKind::kVariable && replicas.contains(replica_of(weight)))
      weight.kind = WeightKind::kOtherState;
  }
}

/// A random generator keeps two or three whole words. Only converters store a bias as such integers.
bool holds_seed(const FlatGraph& flat, const TensorType& type) {
  const Dialect dialect = flat.module().dialect();
  return (dialect == Dialect::kTensorFlow || dialect == Dialect::kKeras) && is_integer(type.dtype) &&
         dtype_size(type.dtype) >= sizeof(int32_t) && (type.shape == Shape{2} || type.shape == Shape{3});
}

void mark_trainable_as_noted(const FlatGraph& flat, const ModelNotes& notes, FoundWeights& weights) {
  for (const FlatGraph::Instance& body : flat.instances()) {
    const auto noted = notes.trainable_captures.find(body.graph->name());
    if (noted == notes.trainable_captures.end() || std::ssize(noted->second) > body.graph->argument_count()) continue;
    OpId capture = body.first_op + body.graph->argument_count() - static_cast<OpId>(noted->second.size());
    for (const std::optional<bool> is_trainable : noted->second) {
      if (const WeightId id = weights.of_op[capture++]; id != kNoWeight) weights.all[id].is_trainable = is_trainable;
    }
  }
  for (Weight& weight : weights.all) {
    if (!notes.trainable_nodes.empty() && flat.traits(weight.op).is_variable)
      weight.is_trainable = notes.trainable_nodes.contains(flat.node(weight.op).name);
  }
}

/// In a training step, the trainable parameters are those that its optimiser changes.
void mark_trainable_as_updated(const FlatGraph& flat, const std::vector<Role>& roles, FoundWeights& weights) {
  std::vector<bool> is_updated(weights.all.size());
  bool trains = false;
  for (OpId op = 0; op < flat.size(); ++op) {
    const WeightId target = roles[op] == Role::kOptimizer ? updated_weight(flat, weights, op) : kNoWeight;
    if (target != kNoWeight && weights.all[target].is_parameter()) is_updated[target] = trains = true;
  }
  for (size_t id = 0; trains && id < weights.all.size(); ++id) weights.all[id].is_trainable = is_updated[id];
}

}  // namespace

WeightId updated_weight(const FlatGraph& flat, const FoundWeights& weights, OpId op) {
  const bool is_update = flat.traits(op).is_update || mentions_any(flat.node(op).op, {"Scatter"});
  return is_update && !flat.inputs(op).empty() ? weights.of_op[flat.inputs(op)[0].from] : kNoWeight;
}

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

void settle_weights(const FlatGraph& flat, const std::vector<Role>& roles, const ModelNotes* notes,
                    FoundWeights& weights) {
  const auto rank_as_user = [&](OpId op) { return std::pair(roles[op] != Role::kModel, roles[op]); };
  for (const FlatGraph::Edge& edge : flat.edges()) {
    if (edge.is_control() || weights.of_op[edge.from] == kNoWeight || weights.of_op[edge.to] != kNoWeight) continue;
    OpId& user = weights.all[weights.of_op[edge.from]].user;
    if (user == kNoOp || rank_as_user(edge.to) < rank_as_user(user)) user = edge.to;
  }
  for (Weight& weight : weights.all) {
    if (weight.kind == WeightKind::kConstant) continue;
    const Role role = roles[weight.op];
    if (role == Role::kOptimizer) {
      weight.kind = WeightKind::kOptimizerState;
    } else if ((role != Role::kModel && role != Role::kLoss) || holds_seed(flat, weight.type) ||
               flat.node(weight.op).op == kStateOp) {
      weight.kind = WeightKind::kOtherState;
    }
  }
  if (flat.module().is_translated()) return;
  mark_replicas_copies(flat, weights);
  if (notes != nullptr) mark_trainable_as_noted(flat, *notes, weights);
  mark_trainable_as_updated(flat, roles, weights);
  name_optimizer_slots(flat, roles, weights);
}

}  // namespace tracescope::inline engine
