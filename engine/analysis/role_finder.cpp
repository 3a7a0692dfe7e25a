#include "engine/analysis/role_finder.h"

#include <map>
#include <set>
#include <unordered_map>

#include "engine/analysis/conventions.h"
#include "engine/analysis/generated_scopes.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"

namespace tracescope::inline engine {
namespace {

using OpFlags = std::vector<bool>;
enum class Way { kDownstream, kUpstream };

Role role_by_type(std::string_view type) {
  if (op_traits(type).is_summary || uses_checkpoint(type) ||
      is_one_of(type, {"VarIsInitializedOp", "IsVariableInitialized"}))
    return Role::kBookkeeping;
  return mentions_any(type, {"Dataset", "Iterator", "Queue", "Reader"}) ? Role::kData : Role::kModel;
}

class RoleFinder {
 public:
  RoleFinder(const FlatGraph& flat, const FoundWeights& weights)
      : flat_(flat), weights_(weights), scope_roles_(roles_of_generated_scopes(flat, weights)), roles_(scope_roles_) {}

  std::vector<Role> run() {
    mark_by_type();
    if (std::ranges::all_of(roles_, [](Role role) { return role == Role::kModel; })) return roles_;
    order_ = topological_order(
        flat_.size(), [&](OpId op) { return flat_.inputs(op); }, [](const FlatGraph::Edge& edge) { return edge.from; });
    return_accumulators_to_their_loops();
    mark_checkpoint_paths();
    mark_pipeline();
    find_what_depends_on_inputs();
    is_kept_ = depends_on_input_;
    if (std::ranges::count(roles_, Role::kGradients) > 0) {
      mark_gradients_and_updates();
      find_network();
      mark_optimizer_scopes();
      mark_loss_and_metrics();
      mark_state();
    }
    hand_helpers_to_their_users();
    mark_leftovers();
    return roles_;
  }

 private:
  bool is_open(OpId op) const { return roles_[op] == Role::kModel; }
  const OpTraits& traits(OpId op) const { return flat_.traits(op); }
  bool is_weight(OpId op) const { return weights_.of_op[op] != kNoWeight; }
  bool is_graph_input(OpId op) const {
    return flat_.instance_index(op) == 0 && (traits(op).is_input || traits(op).is_placeholder) && !is_weight(op);
  }
  WeightId target_of(OpId op) const { return updated_weight(flat_, weights_, op); }

  /// The starts, and all that data edges reach from them through ops that may be entered.
  template <typename IsStart, typename MayEnter>
  OpFlags reach(Way way, IsStart is_start, MayEnter may_enter) const {
    OpFlags reached(flat_.size());
    std::vector<OpId> pending;
    for (OpId op = 0; op < flat_.size(); ++op) {
      if ((reached[op] = is_start(op))) pending.push_back(op);
    }
    const auto follow = [&](const FlatGraph::Edge& edge) {
      const OpId other = way == Way::kDownstream ? edge.to : edge.from;
      if (edge.is_control() || reached[other] || !may_enter(other)) return;
      reached[other] = true;
      pending.push_back(other);
    };
    while (!pending.empty()) {
      const OpId op = pending.back();
      pending.pop_back();
      if (way == Way::kUpstream) {
        std::ranges::for_each(flat_.inputs(op), follow);
      } else {
        for (const EdgeId id : flat_.outputs(op)) follow(flat_.edges()[id]);
      }
    }
    return reached;
  }

  auto has_role(Role role) const {
    return [this, role](OpId op) { return roles_[op] == role; };
  }

  template <typename Test>
  bool has_data_input(OpId op, Test test) const {
    return std::ranges::any_of(flat_.inputs(op), [&](const auto& edge) { return !edge.is_control() && test(edge); });
  }

  void mark_by_type() {
    std::unordered_map<std::string_view, Role> by_type;
    for (OpId op = 0; op < flat_.size(); ++op) {
      const Node& node = flat_.node(op);
      auto known = by_type.find(node.op);
      if (known == by_type.end()) known = by_type.emplace(node.op, role_by_type(node.op)).first;
      const OpId caller = flat_.instance(op).caller;
      if (is_open(op)) roles_[op] = known->second;
      if (caller != kNoOp && !is_open(caller)) roles_[op] = roles_[caller];
      if (is_open(op) && (traits(op).is_update || traits(op).control == ControlKind::kCall)) mark_generated(op);
      // A trace that creates a variable initialises it unless that has been done.
      if (traits(op).is_branching() && !flat_.inputs(op).empty() &&
          flat_.node(flat_.inputs(op)[0].from).op == "VarIsInitializedOp")
        roles_[op] = Role::kBookkeeping;
    }
  }

  /// Initialisers and TensorFlow's own functions are known by the names that it gives them.
  void mark_generated(OpId op) {
    if (flat_.is_plain_call(op)) {
      roles_[op] = role_of_function(flat_.bodies(op)[0].graph->name());
    } else if (const WeightId target = target_of(op); target != kNoWeight) {
      if (is_named_as_initializer(flat_.node(op).name, flat_.node(weights_.all[target].op).name))
        roles_[op] = Role::kBookkeeping;
    }
  }

  /// A string that only savers take is a checkpoint's path, and no input of the model.
  void mark_checkpoint_paths() {
    const auto leads_to_saver = [&](EdgeId id) {
      const OpId user = flat_.edges()[id].to;
      return roles_[user] == Role::kBookkeeping && !traits(user).is_summary;
    };
    for (OpId op = 0; op < flat_.instances()[0].graph->size(); ++op) {
      if (!flat_.outputs(op).empty() && std::ranges::all_of(flat_.outputs(op), leads_to_saver) && is_graph_input(op) &&
          may_be_path(flat_.output_type(op, 0)))
        roles_[op] = Role::kBookkeeping;
    }
  }

  /// Whether data that reaches the op goes on in a branch or loop of the forward pass.
  bool joins_forward_control_flow(OpId op) const {
    const FlatGraph::Instance& body = flat_.instance(op);
    if (flat_.is_stored(op) || body.role.empty() || !is_open(body.caller)) return false;
    return flat_.node(op).op == kResultOp || traits(body.caller).control == ControlKind::kWhile;
  }

  /// Differentiation adds ops to a forward loop or branch, which keep its values. They are named as gradients are.
  void return_accumulators_to_their_loops() {
    for (const FlatGraph::Edge& edge : flat_.edges()) {
      const bool keeps_values = roles_[edge.from] == Role::kGradients && joins_forward_control_flow(edge.to) &&
                                mentions_any(flat_.node(edge.from).op, {"TensorList", "Optional"});
      if (!keeps_values) continue;
      // The empty lists that a loop starts with lie outside it, in no layer.
      roles_[edge.from] = flat_.node(edge.to).op == kResultOp ? Role::kModel : Role::kBookkeeping;
      for (const FlatGraph::Edge& input : flat_.inputs(edge.from)) {
        if (traits(input.from).is_constant) roles_[input.from] = roles_[edge.from];
      }
    }
  }

  void mark_pipeline() {
    const auto takes_no_weight = [&](OpId op) {
      return is_open(op) && !has_data_input(op, [&](const auto& edge) {
               return is_weight(edge.from) && weights_.all[weights_.of_op[edge.from]].kind == WeightKind::kVariable;
             });
    };
    const OpFlags feeds_pipeline = reach(Way::kUpstream, has_role(Role::kData), takes_no_weight);
    const OpFlags unwraps_batch = reach(Way::kDownstream, has_role(Role::kData), [&](OpId op) {
      return is_open(op) && (flat_.node(op).op.starts_with("Optional") || flat_.node(op).op == kArgumentOp);
    });
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (feeds_pipeline[op] || (unwraps_batch[op] && flat_.is_stored(op))) roles_[op] = Role::kData;
    }
  }

  void find_what_depends_on_inputs() {
    const auto is_source = [&](OpId op) { return roles_[op] == Role::kData || (is_open(op) && is_graph_input(op)); };
    bool has_source = false;
    for (OpId op = 0; op < flat_.size() && !has_source; ++op) has_source = is_source(op);
    // A graph without inputs has its data in constants.
    const auto is_start = [&](OpId op) {
      if (is_source(op) || (is_open(op) && traits(op).is_random && !only_initializes(op))) return true;
      return !has_source && is_open(op) && traits(op).is_constant && flat_.output_type(op, 0).shape.rank() > 0 &&
             !only_initializes(op);
    };
    depends_on_input_ = reach(Way::kDownstream, is_start, [&](OpId op) { return is_open(op); });
  }

  /// Whether its value goes straight to an initialiser, as that of `tf.Variable(tf.random_normal(...))` does.
  bool only_initializes(OpId op) const {
    constexpr int kLongestWay = 4;
    for (int hops = 0; hops < kLongestWay && flat_.outputs(op).size() == 1; ++hops) {
      op = flat_.edges()[flat_.outputs(op)[0]].to;
      if (roles_[op] == Role::kBookkeeping) return traits(op).is_update;
    }
    return false;
  }

  /// What follows from a gradient is the optimiser's if it goes on to change a variable and to no other gradient.
  void mark_gradients_and_updates() {
    // A model may run again on a gradient, as in adversarial training.
    const OpFlags follows = reach(Way::kDownstream, has_role(Role::kGradients), [&](OpId op) {
      return is_open(op) && !mentions_any(flat_.node(op).op, {"Conv", "MatMul"}) && !joins_forward_control_flow(op);
    });
    feeds_gradient_ = reach(Way::kUpstream, has_role(Role::kGradients), [](OpId) { return true; });
    const OpFlags feeds_update = reach(
        Way::kUpstream, [&](OpId op) { return follows[op] && target_of(op) != kNoWeight; },
        [&](OpId op) { return follows[op]; });
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (!follows[op] || !is_open(op)) continue;
      const bool is_sum = flat_.node(op).op == "AddN" && scope_part(flat_.node(op).name).empty();
      roles_[op] = feeds_update[op] && !feeds_gradient_[op] && !is_sum ? Role::kOptimizer : Role::kGradients;
    }
    // A tape makes zeros, outside its own scope, for the results that nothing was differentiated by.
    const auto leads_to_gradient = [&](EdgeId id) { return roles_[flat_.edges()[id].to] == Role::kGradients; };
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (is_open(op) && flat_.node(op).op == "ZerosLike" && std::ranges::all_of(flat_.outputs(op), leads_to_gradient))
        roles_[op] = Role::kGradients;
    }
  }

  /// The network is all that leads to an op where the data meets a weight.
  void find_network() {
    std::vector<bool> is_trained(weights_.all.size());
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (roles_[op] == Role::kOptimizer && target_of(op) != kNoWeight) is_trained[target_of(op)] = true;
    }
    const auto is_parameter = [&](OpId op) {
      return is_weight(op) &&
             (is_trained[weights_.of_op[op]] || weights_.all[weights_.of_op[op]].type.shape.rank() > 0);
    };
    // A sum over a weight is a penalty, which belongs to the loss.
    const OpFlags from_weights = reach(Way::kDownstream, is_parameter, [&](OpId op) {
      return is_open(op) && !depends_on_input_[op] && !is_one_of(flat_.node(op).op, {"L2Loss", "Sum", "Mean"});
    });
    const auto meets_weight = [&](OpId op) {
      return is_open(op) && depends_on_input_[op] && target_of(op) == kNoWeight &&
             has_data_input(op, [&](const auto& edge) { return from_weights[edge.from]; });
    };
    in_network_ = reach(Way::kUpstream, meets_weight, [&](OpId op) { return is_open(op); });
    follows_network_ = reach(Way::kDownstream, meets_weight, [&](OpId op) { return is_open(op); });
    for (OpId op = 0; op < flat_.size(); ++op) {
      const Node& node = flat_.node(op);
      // A loose op that nobody named may only prepare the predictions for a metric.
      const bool is_loose_helper = without_last_counter(node.name) == node.op &&
                                   !is_one_of(node.op, {"Softmax", "LogSoftmax", "Sigmoid", "Tanh", "Relu"});
      is_kept_[op] = in_network_[op] || (follows_network_[op] && !is_loose_helper);
    }
  }

  /// A scope that holds updates and nothing of the network is the optimiser's own.
  void mark_optimizer_scopes() {
    struct Content {
      bool has_update = false;
      bool has_network = false;
    };
    std::map<std::pair<int32_t, std::string_view>, Content> scopes;
    const auto content_of = [&](OpId op) -> Content& {
      std::string_view scope = without_replica(scope_part(flat_.node(op).name));
      return scopes[{flat_.instance_index(op), take_component(scope)}];
    };
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (roles_[op] == Role::kOptimizer && traits(op).is_update) content_of(op).has_update = true;
      if (in_network_[op] && depends_on_input_[op]) content_of(op).has_network = true;
    }
    for (OpId op = 0; op < flat_.size(); ++op) {
      const std::string_view scope = scope_part(flat_.node(op).name);
      if (in_network_[op] || scope.empty() || (!is_open(op) && roles_[op] != Role::kGradients)) continue;
      if (!is_open(op) && (!flat_.instance(op).role.empty() || scope_roles_[op] == Role::kGradients)) continue;
      if (const Content& content = content_of(op); content.has_update && !content.has_network)
        roles_[op] = Role::kOptimizer;
    }
  }

  /// The scopes that are named as a loss or a metric is, and act like one: they hold nothing of the network, and they
  /// meet the labels or make a single number. An op counts as a scope too.
  std::vector<Role> find_named_objectives(const OpFlags& sees_label) const {
    using Scope = std::pair<int32_t, std::string_view>;
    const auto for_each_named_scope = [&](OpId op, auto visit) {
      const std::string_view name = flat_.node(op).name;
      if (objective_named(name) == Role::kModel) return;
      for (std::string_view rest = name; !rest.empty();) {
        const std::string_view part = take_component(rest);
        if (const Role role = objective_named(part); role != Role::kModel)
          visit(Scope{flat_.instance_index(op), {name.data(), part.data() + part.size()}}, role);
      }
    };
    std::set<Scope> with_network;
    std::set<Scope> judging;
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (!is_open(op) || is_weight(op) || traits(op).is_constant) continue;
      for_each_named_scope(op, [&](const Scope& scope, Role /*role*/) {
        if (in_network_[op] && depends_on_input_[op]) with_network.insert(scope);
        if (!in_network_[op] && !judging.contains(scope) && (sees_label[op] || sums_up(op))) judging.insert(scope);
      });
    }
    std::vector<Role> named(flat_.size(), Role::kModel);
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (!is_open(op) || in_network_[op]) continue;
      if (mentions_any(flat_.node(op).op, {"CrossEntropy"})) named[op] = Role::kLoss;
      for_each_named_scope(op, [&](const Scope& scope, Role role) {
        if (judging.contains(scope) && !with_network.contains(scope)) named[op] = std::max(named[op], role);
      });
    }
    return named;
  }

  /// Whether it makes one float of many, or adds up such results.
  bool sums_up(OpId op) const {
    const TensorType type = flat_.output_type(op, 0);
    return type.shape.rank() == 0 && !is_integer(type.dtype) &&
           is_one_of(flat_.node(op).op, {"Sum", "Mean", "L2Loss", "AddN"});
  }

  /// Labels are the inputs that the network does not see. What they meet is the loss or a metric.
  void mark_loss_and_metrics() {
    std::map<std::pair<OpId, int32_t>, bool> is_label;
    for (const FlatGraph::Edge& edge : flat_.edges()) {
      if (edge.is_control() || (roles_[edge.from] != Role::kData && !is_graph_input(edge.from))) continue;
      const auto [entry, is_new] = is_label.try_emplace({edge.from, edge.port}, false);
      if (is_new) entry->second = flat_.output_type(edge.from, edge.port).shape.rank() != 0;
      if (in_network_[edge.to]) entry->second = false;
    }
    const auto is_outside = [&](OpId op) { return is_open(op) && !in_network_[op]; };
    const auto takes_label = [&](OpId op) {
      return is_outside(op) && has_data_input(op, [&](const auto& edge) {
               const auto found = is_label.find({edge.from, edge.port});
               return found != is_label.end() && found->second;
             });
    };
    const OpFlags sees_label = reach(Way::kDownstream, takes_label, is_outside);
    const std::vector<Role> named = find_named_objectives(sees_label);
    const auto is_objective = [&](OpId op) { return roles_[op] == Role::kLoss || roles_[op] == Role::kMetrics; };
    for (const OpId op : order_) {
      if (!is_outside(op) || is_weight(op) || is_graph_input(op)) continue;
      roles_[op] = named[op];
      if (!depends_on_input_[op]) continue;
      const bool follows = has_data_input(op, [&](const auto& edge) { return is_objective(edge.from); });
      // What only prepares the labels goes to whoever uses it.
      if (!is_open(op) || !(follows || (sees_label[op] && (follows_network_[op] || feeds_gradient_[op])))) continue;
      const bool has_only_losses = !has_data_input(
          op, [&](const auto& edge) { return depends_on_input_[edge.from] && roles_[edge.from] != Role::kLoss; });
      const bool is_loss = feeds_gradient_[op] || (has_only_losses && target_of(op) == kNoWeight);
      roles_[op] = is_loss ? Role::kLoss : Role::kMetrics;
    }
  }

  /// A variable outside the network belongs to whatever changes it. One that only counts is bookkeeping.
  void mark_state() {
    for (OpId op = 0; op < flat_.size(); ++op) {
      const WeightId target = target_of(op);
      if (target == kNoWeight || roles_[op] == Role::kBookkeeping || in_network_[weights_.all[target].op]) continue;
      if (is_open(op) && !depends_on_input_[op]) roles_[op] = Role::kBookkeeping;
      // Such as the count of samples by which the mean loss is divided.
      if (is_open(op) && !follows_network_[op] && weights_.all[target].type.shape.rank() == 0)
        roles_[op] = Role::kMetrics;
      Role& owner = roles_[weights_.all[target].op];
      if (owner == Role::kModel || roles_[op] != Role::kBookkeeping) owner = roles_[op];
    }
    const auto is_state = [&](OpId op) { return is_weight(op) && !is_open(op) && !in_network_[op]; };
    const OpFlags from_state = reach(Way::kDownstream, is_state, [&](OpId op) { return is_open(op) && !is_kept_[op]; });
    for (const OpId op : order_) {
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        if (from_state[op] && is_open(op) && !edge.is_control() && from_state[edge.from])
          roles_[op] = roles_[edge.from];
      }
    }
  }

  /// An op that only other parts use belongs to the first of them.
  void hand_helpers_to_their_users() {
    for (auto position = order_.rbegin(); position != order_.rend(); ++position) {
      const OpId op = *position;
      if (!is_open(op) || is_kept_[op]) continue;
      std::optional<Role> first;
      for (const EdgeId id : flat_.outputs(op)) {
        const FlatGraph::Edge& edge = flat_.edges()[id];
        const bool is_idle_read = is_weight(edge.to) && flat_.outputs(edge.to).empty();
        if (is_idle_read || (edge.is_control() && (roles_[edge.to] < Role::kOptimizer || traits(op).is_update)))
          continue;
        // That a value is logged does not make its computation bookkeeping.
        const bool is_logged = traits(edge.to).is_summary && !traits(op).is_constant;
        if (is_open(edge.to) || (is_logged && in_network_.empty())) {
          first.reset();
          break;
        }
        first = std::min(first.value_or(roles_[edge.to]), roles_[edge.to]);
      }
      if (first) roles_[op] = *first;
    }
  }

  void mark_leftovers() {
    const bool is_training = !in_network_.empty();
    for (const OpId op : order_) {
      if (is_training && is_graph_input(op) && roles_[op] < Role::kOptimizer) roles_[op] = Role::kData;
      // Such as a NoOp that waits for the initialisers, or a result that hands on a metric.
      if (!is_open(op) || is_kept_[op]) continue;
      std::optional<Role> source;
      bool has_model_source = false;
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        if (traits(edge.from).is_constant || (edge.is_control() && flat_.node(op).op != "NoOp")) continue;
        has_model_source |= is_open(edge.from);
        if (!source) source = roles_[edge.from];
      }
      if (source && !has_model_source) roles_[op] = *source;
    }
    // A call has a role only if its whole body has.
    for (auto body = flat_.instances().rbegin(); body != flat_.instances().rend(); ++body) {
      if (body->caller == kNoOp || !flat_.is_plain_call(body->caller)) continue;
      const auto roles =
          std::span(roles_).subspan(body->first_op + body->graph->argument_count(), body->graph->stored_count());
      const bool agree = !roles.empty() && std::ranges::count(roles, roles[0]) == std::ssize(roles);
      roles_[body->caller] = agree ? roles[0] : Role::kModel;
    }
  }

  const FlatGraph& flat_;
  const FoundWeights& weights_;
  const std::vector<Role> scope_roles_;
  std::vector<Role> roles_;
  std::vector<OpId> order_;
  OpFlags depends_on_input_;
  /// These stay with the model, whoever uses them.
  OpFlags is_kept_;
  // Empty unless the graph trains.
  OpFlags in_network_;
  OpFlags follows_network_;
  OpFlags feeds_gradient_;
};

}  // namespace

std::vector<Role> find_roles(const FlatGraph& flat, const FoundWeights& weights) {
  return RoleFinder(flat, weights).run();
}

}  // namespace tracescope::inline engine
