#include "viz/figure/subject.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

/// "replica_1" of "replica_1/dense/MatMul". The first replica's ops have no such scope.
std::string_view further_replica(std::string_view name) {
  const std::string_view outermost = name.substr(0, name.find('/'));
  const bool is_replica = outermost != name && outermost != "replica" && outermost != "replica_0" &&
                          without_last_counter(outermost) == "replica";
  return is_replica ? outermost : "";
}

}  // namespace

Subject::Subject(const ModelFacts& facts, std::vector<bool> scope)
    : facts_(facts),
      flat_(facts.flat()),
      scope_(std::move(scope)),
      is_drawn_(flat_.size()),
      hides_conversions_(facts.is_model()) {
  choose_ops();
  follow_data();
  find_ops();
  // Conversions are drawn where there is nothing else.
  if (ops_.empty() && std::exchange(hides_conversions_, false)) find_ops();
  find_feeders();
  find_outputs();
}

void Subject::find_ops() {
  find_origins();
  for (OpId op = 0; op < flat_.size(); ++op) {
    is_drawn_[op] =
        is_chosen_[op] && has_data_[op] && origins_[op].op == kNoOp && !is_graph_input(op) && !flat_.is_plain_call(op);
    if (is_drawn_[op]) ops_.push_back(op);
  }
}

void Subject::find_feeders() {
  const auto feeder_of = [&](const FlatGraph::Edge& edge) {
    const OpId op = source_of(edge).op;
    return op != kNoOp && is_drawn_[op] && flat_.traits(op).control != ControlKind::kNextIteration ? op : kNoOp;
  };
  ops_in_order_ = topological_order(
      flat_.size(), ops_, [&](OpId op) { return flat_.inputs(op); }, feeder_of);
  feeders_.resize(flat_.size());
  std::vector<bool> is_earlier(flat_.size());
  for (const OpId op : ops_in_order_) {
    for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
      if (const OpId feeder = feeder_of(edge); feeder != kNoOp && is_earlier[feeder]) feeders_[op].push_back(feeder);
    }
    is_earlier[op] = true;
  }
}

std::vector<OpId> Subject::declared_inputs() const {
  std::vector<OpId> inputs;
  if (has_scope() || facts_.is_training()) return inputs;
  for (const ModelFacts::Key& key : facts_.input_keys()) inputs.push_back(key.op);
  for (OpId op = 0; op < flat_.size() && facts_.input_keys().empty(); ++op) {
    if (is_graph_input(op) && flat_.traits(op).is_input && facts_.role(op) <= Role::kModel) inputs.push_back(op);
  }
  return inputs;
}

void Subject::choose_ops() {
  const auto is_in_scope = [&](OpId op) { return scope_.empty() || scope_[op]; };
  std::set<std::string_view> replicas;
  is_chosen_.resize(flat_.size());
  bool has_work = false;
  for (OpId op = 0; op < flat_.size(); ++op) {
    if (!is_in_scope(op) || facts_.role(op) != Role::kModel) continue;
    const std::string_view replica = scope_.empty() ? further_replica(flat_.node(op).name) : "";
    if (!replica.empty()) replicas.insert(replica);
    const OpId caller = flat_.instance(op).caller;
    const bool is_in_copy = scope_.empty() && caller != kNoOp && !further_replica(flat_.node(caller).name).empty();
    is_chosen_[op] = replica.empty() && !is_in_copy;
    has_work |=
        is_chosen_[op] && flat_.is_stored(op) && facts_.weight_of(op) == kNoWeight && !flat_.traits(op).is_constant;
  }
  replica_count_ += static_cast<int>(replicas.size());
  // Whoever asks for the loss or the gradients by name gets them.
  for (OpId op = 0; op < flat_.size() && !has_work; ++op) is_chosen_[op] = is_in_scope(op);
}

bool Subject::is_graph_input(OpId op) const {
  const OpTraits& traits = flat_.traits(op);
  return flat_.instance_index(op) == 0 && (traits.is_input || traits.is_placeholder) &&
         facts_.weight_of(op) == kNoWeight && !is_variable(flat_, op);
}

/// Such as `is_training` or `keep_prob`, which would have a line to every other layer.
bool Subject::is_switch(OpId op) const {
  const TensorType type = flat_.output_type(op, 0);
  const bool is_key = std::ranges::count(facts_.input_keys(), op, &ModelFacts::Key::op) > 0;
  return facts_.is_model() && !is_key && type.dtype != DType::kString &&
         (type.shape.rank() == 0 || (type.dtype == DType::kBool && !type.shape.has_rank()));
}

bool Subject::hands_on(OpId op) const {
  if (flat_.inputs(op).empty() || flat_.inputs(op)[0].is_control()) return false;
  if (!flat_.is_stored(op)) return true;
  const LayerId layer = facts_.layer_of(op);
  // Outside training, Dropout is nothing but an Identity.
  const bool is_whole_layer = layer != kNoLayer && facts_.layers()[layer].note != nullptr &&
                              !facts_.layers()[layer].is_model && facts_.layers()[layer].ops.size() == 1;
  const OpTraits& traits = flat_.traits(op);
  const bool converts = traits.is_cast || traits.op_class == OpClass::kQuantize;
  return (traits.passes_on || (converts && hides_conversions_)) && !is_whole_layer;
}

void Subject::follow_data() {
  has_data_.resize(flat_.size());
  std::vector<OpId> pending;
  const auto reach = [&](OpId op) {
    if (has_data_[op] || facts_.weight_of(op) != kNoWeight) return;
    // In a model, what is worked out from a shape alone is plumbing.
    if (facts_.is_model() && (flat_.traits(op).op_class == OpClass::kShape || flat_.traits(op).is_assertion)) return;
    has_data_[op] = true;
    pending.push_back(op);
  };
  for (OpId op = 0; op < flat_.size(); ++op) {
    const bool is_noise = flat_.traits(op).is_random && facts_.role(op) <= Role::kModel;
    if (is_graph_input(op) ? !is_switch(op) : is_noise || facts_.role(op) == Role::kData) reach(op);
  }
  while (!pending.empty()) {
    const OpId op = pending.back();
    pending.pop_back();
    for (const EdgeId id : flat_.outputs(op)) {
      if (!flat_.edges()[id].is_control()) reach(flat_.edges()[id].to);
    }
  }
  bool has_flow = false;
  for (OpId op = 0; op < flat_.size(); ++op) has_flow |= has_data_[op] && is_chosen_[op] && !is_graph_input(op);
  if (has_flow && facts_.is_model()) return;
  // Elsewhere the ops are the subject, whatever they compute from.
  for (OpId op = 0; op < flat_.size(); ++op) {
    has_data_[op] = facts_.weight_of(op) == kNoWeight && !flat_.traits(op).is_constant && !flat_.traits(op).is_barrier;
  }
}

void Subject::find_origins() {
  origins_.assign(flat_.size(), {});
  const auto order = topological_order(
      flat_.size(), [&](OpId op) { return flat_.inputs(op); }, [](const FlatGraph::Edge& edge) { return edge.from; });
  for (const OpId op : order) {
    if (!hands_on(op)) continue;
    const FlatGraph::Edge& edge = flat_.inputs(op)[0];
    origins_[op] = origins_[edge.from].op != kNoOp ? origins_[edge.from] : Outlet{edge.from, edge.port};
  }
}

Outlet Subject::source_of(const FlatGraph::Edge& edge) const {
  if (edge.is_control()) return {};
  const Outlet outlet = origins_[edge.from].op != kNoOp ? origins_[edge.from] : Outlet{edge.from, edge.port};
  return has_data_[outlet.op] ? outlet : Outlet();
}

std::string Subject::owner_name(OpId op) const {
  const LayerId layer = facts_.layer_of(op);
  if (layer != kNoLayer && !facts_.layers()[layer].is_model) return printable(facts_.layers()[layer].name);
  return printable(facts_.role(op) == Role::kModel ? flat_.node(op).name : role_name(facts_.role(op)));
}

std::string Subject::input_name(Outlet outlet) const {
  for (const ModelFacts::Key& key : facts_.input_keys()) {
    if (key.op == outlet.op) return printable(key.name);
  }
  if (is_graph_input(outlet.op)) return printable(flat_.node(outlet.op).name);
  return "from " + owner_name(outlet.op) + (outlet.port > 0 ? fmt::format(":{}", outlet.port) : "");
}

void Subject::find_outputs() {
  std::map<Outlet, size_t> found;
  for (const ModelFacts::Key& key : facts_.output_keys()) {
    const Outlet outlet = source_of({key.op, key.port, kNoOp});
    // A key may name a call, whose results stand for it.
    const auto bodies = flat_.bodies(key.op);
    const bool is_call = flat_.is_plain_call(key.op) && key.port < bodies[0].graph->result_count();
    const Outlet made =
        is_call ? source_of({bodies[0].first_op + bodies[0].graph->result(key.port), 0, kNoOp}) : outlet;
    if ((made.op == kNoOp || !is_drawn_[made.op]) && (has_scope() || facts_.is_training())) continue;
    found.emplace(made, outputs_.size());
    outputs_.push_back({made, printable(key.name), false, flat_.output_type(key.op, key.port).dtype});
  }
  const auto is_computed = [&](const Terminal& output) { return output.outlet.op != kNoOp && has(output.outlet.op); };
  if (std::ranges::any_of(outputs_, is_computed) && !has_scope()) return;
  for (const FlatGraph::Edge& edge : flat_.edges()) {
    const Outlet outlet = source_of(edge);
    if (outlet.op == kNoOp || !is_drawn_[outlet.op] || is_drawn_[edge.to] || !has_data_[edge.to]) continue;
    const bool only_hands_on = origins_[edge.to].op != kNoOp;
    const bool is_end = only_hands_on && flat_.instance_index(edge.to) == 0 && flat_.outputs(edge.to).empty() &&
                        facts_.role(edge.to) <= std::max(Role::kMetrics, facts_.role(outlet.op));
    const Role last_role = facts_.role(outlet.op) == Role::kModel ? Role::kMetrics : Role::kOptimizer;
    const bool leaves = !only_hands_on && facts_.role(edge.to) <= last_role && !flat_.is_plain_call(edge.to);
    if (!is_end && !leaves) continue;
    const bool is_named = flat_.is_stored(edge.to) && !flat_.node(edge.to).name.starts_with("Identity");
    const std::string end_name = is_named ? printable(flat_.node(edge.to).name) : "output";
    const Terminal terminal{outlet, leaves ? "to " + owner_name(edge.to) : end_name,
                            facts_.role(edge.to) == Role::kMetrics, flat_.output_type(edge.from, edge.port).dtype};
    const auto [entry, is_new] = found.try_emplace(outlet, outputs_.size());
    if (is_new) outputs_.push_back(terminal);
    if (outputs_[entry->second].is_for_metrics) outputs_[entry->second] = terminal;
  }
}

}  // namespace tracescope::inline viz
