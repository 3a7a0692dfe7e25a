#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "viz/outline/graph_scopes.h"

namespace tracescope::inline viz {

inline constexpr size_t kRoleCount = static_cast<size_t>(Role::kBookkeeping) + 1;

/// How a model's ops are sorted by role into parts: data, loss, gradients and so on. That happens at the root, and in
/// the body of a loop or branch that holds a whole training step. The facts must outlive it.
class Parts {
 public:
  /// A scope whose contents are sorted into parts.
  struct Stage {
    /// Per role: the scope that holds most of the part, and whose frame the part replaces.
    std::array<ScopeId, kRoleCount> main_scopes{};
    /// "adam", if most of the optimiser lies in scopes of that name, with or without a counter.
    std::string_view optimizer_name;
    /// Whether the ops of the model need a box around them, since their author made none.
    bool boxes_model = false;
  };

  Parts(const ModelFacts& facts, const Folding& folding, const GraphScopes& scopes);

  /// The op's own role, or that of a call which is drawn whole around it. A training step's unused constants stand
  /// aside.
  Role role_of(OpId op) const;
  /// Null for a scope that is none.
  const Stage* stage_at(ScopeId scope) const;

 private:
  void find_stages(const Folding& folding, const GraphScopes& scopes);
  void plan_stages(const Folding& folding, const GraphScopes& scopes);

  const ModelFacts& facts_;
  std::vector<std::optional<Role>> fixed_roles_;  ///< Per instance.
  std::map<ScopeId, Stage> stages_;
};

}  // namespace tracescope::inline viz
