#include "viz/outline/parts.h"

#include <algorithm>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline viz {
namespace {

using RoleCounts = std::array<int64_t, kRoleCount>;

constexpr size_t slot_of(Role role) { return static_cast<size_t>(role); }

/// What lies directly in a stage.
struct StageContent {
  RoleCounts loose_ops{};
  RoleCounts scoped_ops{};
  std::map<std::string_view, int64_t> optimizer_ops;  ///< By the name of their scope, without its counter.
  double parameters = 0;
  double largest_model = 0;

  /// Whether so many of a role's ops are most of those in scopes, and no fewer than the loose ones.
  bool is_led_by(int64_t count, size_t role) const {
    return 3 * count > 2 * scoped_ops[role] && count >= loose_ops[role];
  }
};

}  // namespace

Parts::Parts(const ModelFacts& facts, const Folding& folding, const GraphScopes& scopes)
    : facts_(facts), fixed_roles_(facts.flat().instances().size()) {
  find_stages(folding, scopes);
  for (auto& [scope, stage] : stages_) stage.main_scopes.fill(kNoScope);
  if (facts.is_training()) plan_stages(folding, scopes);
}

Role Parts::role_of(OpId op) const {
  const FlatGraph& flat = facts_.flat();
  if (const std::optional<Role> fixed = fixed_roles_[flat.instance_index(op)]) return *fixed;
  const bool is_unused = facts_.role(op) == Role::kModel && facts_.is_training() && facts_.layer_of(op) == kNoLayer &&
                         flat.outputs(op).empty() && flat.traits(op).is_constant;
  return is_unused ? Role::kBookkeeping : facts_.role(op);
}

const Parts::Stage* Parts::stage_at(ScopeId scope) const {
  const auto found = stages_.find(scope);
  return found != stages_.end() ? &found->second : nullptr;
}

void Parts::find_stages(const Folding& folding, const GraphScopes& scopes) {
  const FlatGraph& flat = facts_.flat();
  const auto& instances = flat.instances();
  const auto bit = [](Role role) { return 1U << slot_of(role); };
  const unsigned whole_step = bit(Role::kModel) | bit(Role::kGradients) | bit(Role::kOptimizer);
  std::vector<unsigned> roles_inside(instances.size());
  for (OpId op = flat.size(); op-- > instances[0].graph->size();) {
    unsigned& inside = roles_inside[flat.instance_index(op)];
    inside |= bit(facts_.role(op));
    roles_inside[flat.instance_index(flat.instance(op).caller)] |= inside;
  }
  stages_.try_emplace(0);
  for (size_t index = 1; index < instances.size(); ++index) {
    const OpId caller = instances[index].caller;
    const std::optional<Role> outer = fixed_roles_[flat.instance_index(caller)];
    const bool is_step = (roles_inside[index] & whole_step) == whole_step && !flat.is_plain_call(caller);
    if (folding.is_plumbing(caller)) {
      fixed_roles_[index] = outer;
    } else if (is_step && !outer && facts_.role(caller) == Role::kModel) {
      stages_.try_emplace(scopes.of_instance[index]);
    } else {
      fixed_roles_[index] = role_of(caller);
    }
  }
}

void Parts::plan_stages(const Folding& folding, const GraphScopes& scopes) {
  // Per scope: its stage, and the outermost frame between them.
  std::vector<ScopeId> stage_of(scopes.all.size());
  std::vector<ScopeId> top_of(scopes.all.size(), kNoScope);
  for (ScopeId id = 1; id < std::ssize(scopes.all); ++id) {
    const GraphScope& scope = scopes.all[id];
    stage_of[id] = stages_.contains(id) ? id : stage_of[scope.parent];
    if (stage_of[id] != id)
      top_of[id] = top_of[scope.parent] != kNoScope || scope.is_wrapper ? top_of[scope.parent] : id;
  }
  std::vector<RoleCounts> counts(scopes.all.size());
  for (OpId op = 0; op < facts_.flat().size(); ++op) {
    const ScopeId scope = scopes.of_op[op];
    if (folding.has_box(op))
      ++counts[top_of[scope] != kNoScope ? top_of[scope] : stage_of[scope]][slot_of(role_of(op))];
  }
  std::map<ScopeId, StageContent> contents;
  for (ScopeId id = 0; id < std::ssize(scopes.all); ++id) {
    if (top_of[id] != id && stage_of[id] != id) continue;
    StageContent& content = contents[stage_of[id]];
    RoleCounts& sums = top_of[id] == id ? content.scoped_ops : content.loose_ops;
    for (size_t role = 0; role < kRoleCount; ++role) sums[role] += counts[id][role];
    if (const int64_t count = counts[id][slot_of(Role::kOptimizer)];
        count > 0 && top_of[id] == id && !scopes.all[id].is_call)
      content.optimizer_ops[without_last_counter(scopes.all[id].name)] += count;
    if (top_of[id] != id || scopes.all[id].layer == kNoLayer) continue;
    const Layer& layer = facts_.layers()[scopes.all[id].layer];
    if (layer.same_as == kNoLayer) content.parameters += static_cast<double>(layer.parameters);
    if (layer.is_model) content.largest_model = std::max(content.largest_model, static_cast<double>(layer.parameters));
  }
  for (ScopeId id = 1; id < std::ssize(scopes.all); ++id) {
    if (top_of[id] != id || scopes.all[id].is_call) continue;
    const StageContent& content = contents[stage_of[id]];
    for (size_t role = slot_of(Role::kLoss); role <= slot_of(Role::kOptimizer); ++role) {
      const int64_t own = counts[id][role];
      if (content.is_led_by(own, role)) stages_[stage_of[id]].main_scopes[role] = id;
    }
  }
  for (auto& [id, stage] : stages_) {
    const StageContent& content = contents[id];
    // A block of layers is a model too, so only a large share of the weights tells the author's own model.
    stage.boxes_model = content.largest_model == 0 || 4 * content.largest_model < content.parameters;
    for (const auto& [name, count] : content.optimizer_ops) {
      if (content.is_led_by(count, slot_of(Role::kOptimizer))) stage.optimizer_name = name;
    }
  }
  for (const auto& [id, stage] : stages_) {
    if (id != 0) stages_[stage_of[scopes.all[id].parent]].boxes_model = false;
  }
}

}  // namespace tracescope::inline viz
