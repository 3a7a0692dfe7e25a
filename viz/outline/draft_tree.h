#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "viz/outline/outline.h"

namespace tracescope::inline viz {

/// An outline's tree while it can still be rearranged. It starts as the tree of name scopes and calls, and for a model,
/// of the parts that its ops' roles make. The graph, folding and facts must outlive it.
class DraftTree {
 public:
  using Id = int32_t;
  struct Draft {
    ItemKind kind = ItemKind::kOp;
    bool is_moved = false;
    Id parent = -1;
    int32_t depth = 0;  ///< In the tree of scopes, calls and parts; sections do not count.
    OpId op = kNoOp;
    std::string label;
    std::vector<Id> children;
    // As in Item.
    LayerId layer = kNoLayer;
    ScopeId scope = kNoScope;
    std::optional<Role> part;
  };

  /// What an Outline keeps.
  struct Finished {
    std::vector<Item> items;         ///< In preorder.
    std::vector<ItemId> item_of_op;  ///< For the ops that have a box.
    std::vector<GraphScope> scopes;
  };

  /// `focus` has one flag per op, or is empty. With `model`, the graph is drawn as one.
  DraftTree(const FlatGraph& graph, const Folding& folded, std::vector<bool> focus, const ModelFacts* model = nullptr,
            std::span<const Terminal> terminals = {});

  /// If so, `finish` puts the section that holds them last.
  bool has_ops_out_of_focus() const { return out_of_focus_ >= 0; }

  Id size() const { return static_cast<Id>(drafts_.size()); }
  /// References stay valid as the tree grows.
  Draft& operator[](Id id) { return drafts_[id]; }
  const Draft& operator[](Id id) const { return drafts_[id]; }
  /// The op's own draft, or its host's.
  Id draft_of(OpId op) const { return draft_of_op_[folding.host[op]]; }

  /// A group that has no parent yet.
  Id add_group(ItemKind kind, std::string label, std::vector<Id> children);
  void set_children(Id group, std::vector<Id> children);
  /// The two siblings that contain these drafts, or one draft twice if it contains the other. Valid until sections
  /// are added.
  std::pair<Id, Id> siblings_containing(Id first, Id second) const;

  /// Uses the tree up.
  Finished finish();

  const FlatGraph& flat;
  const Folding& folding;
  const ModelFacts* const facts;  ///< Null unless the graph is drawn as a model.

 private:
  class Builder;

  Id add_child(Id parent, ItemKind kind, std::string_view name, OpId op = kNoOp);
  void count_ops(Finished& finished) const;

  Id out_of_focus_ = -1;
  std::deque<Draft> drafts_;
  std::vector<Id> draft_of_op_;
  std::vector<GraphScope> scopes_;
  std::vector<ScopeId> scope_of_op_;
};

}  // namespace tracescope::inline viz
