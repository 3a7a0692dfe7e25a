#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/facts/model_facts.h"
#include "viz/graph/folding.h"

namespace tracescope::inline viz {

using ScopeId = int32_t;
inline constexpr ScopeId kNoScope = -1;

/// Name scopes nested deeper than this, within one graph or body, become part of their ops' labels.
inline constexpr int kMaxScopeDepth = 32;

/// A name scope, call or body as the graph has it, however it is drawn.
struct GraphScope {
  std::string_view name;  ///< Points into the graph. Any bytes.
  ScopeId parent = kNoScope;
  bool is_call = false;
  bool is_wrapper = false;  ///< It gets no frame: its contents join those of its parent.
  OpId op = kNoOp;          ///< The op that runs it; none for the body of a branch or loop.
  LayerId layer = kNoLayer;
  LayerId named_after = kNoLayer;  ///< Its layer, or the one whose gradient it holds.
};

/// The tree of a graph's scopes, and each op's place in it. A parent comes before its children; the first is the root.
struct GraphScopes {
  /// `focus` has one flag per op, or is empty; ops outside it make no scopes. With `model`, layers are looked up in it.
  GraphScopes(const FlatGraph& flat, const Folding& folding, const std::vector<bool>& focus, const ModelFacts* model);

  std::vector<GraphScope> all;
  std::vector<ScopeId> of_instance;
  /// Per instance: the first scope that its ops' names make, and one past the last.
  std::vector<std::pair<ScopeId, ScopeId>> named_in_instance;
  std::vector<ScopeId> of_op;
  std::vector<std::string_view> leaf_names;  ///< Per op: the part of its name after its scope's.
};

/// A name as a box shows it.
std::string scope_label(std::string_view name);

}  // namespace tracescope::inline viz
