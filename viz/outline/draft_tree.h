#pragma once

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "viz/outline/outline.h"

namespace tracescope {

/// An outline's tree while it can still be rearranged. It starts as the tree of name scopes and calls.
/// The graph and folding must outlive it.
class DraftTree {
 public:
  using Id = int32_t;
  struct Draft {
    ItemKind kind = ItemKind::kOp;
    bool is_moved = false;
    Id parent = -1;
    int32_t depth = 0;  ///< In the tree of scopes and calls; sections do not count.
    OpId op = kNoOp;
    std::string label;
    std::vector<Id> children;
    LayerId layer = kNoLayer;  ///< As in Item.
  };

  /// `focus` has one flag per op, or is empty.
  DraftTree(const FlatGraph& graph, const Folding& folded, std::vector<bool> focus);

  /// If so, `finish` puts the section that holds them last.
  bool has_ops_out_of_focus() const { return out_of_focus_ >= 0; }

  Id size() const { return static_cast<Id>(drafts_.size()); }
  /// References stay valid as the tree grows.
  Draft& operator[](Id id) { return drafts_[id]; }
  const Draft& operator[](Id id) const { return drafts_[id]; }
  /// The op must not be folded.
  Id draft_of(OpId op) const { return draft_of_op_[op]; }

  /// A group that has no parent yet.
  Id add_group(ItemKind kind, std::string label, std::vector<Id> children);
  void set_children(Id group, std::vector<Id> children);
  /// The two siblings that contain these drafts, or one draft twice if it contains the other. Valid until sections
  /// are added.
  std::pair<Id, Id> siblings_containing(Id first, Id second) const;

  /// The items in preorder, and the item of each op that is not folded.
  std::pair<std::vector<Item>, std::vector<ItemId>> finish();

  const FlatGraph& flat;
  const Folding& folding;

 private:
  class ScopeIndex;

  Id add_child(Id parent, ItemKind kind, std::string_view label, OpId op = kNoOp);
  void add_instance(const FlatGraph::Instance& instance, Id root, std::vector<Id>& instance_roots);
  void add_op(OpId op, Id scope, std::string_view label, std::vector<Id>& instance_roots);

  bool is_in_focus(OpId op) const { return focus_.empty() || focus_[op]; }

  std::vector<bool> focus_;
  Id out_of_focus_ = -1;
  std::deque<Draft> drafts_;
  std::vector<Id> draft_of_op_;
  std::vector<Id> scope_of_op_;  ///< The innermost scope of its name, which is where it is counted.
};

}  // namespace tracescope
