#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/facts/model_facts.h"
#include "formats/graph/flat_graph.h"
#include "viz/graph/folding.h"
#include "viz/outline/graph_scopes.h"
#include "viz/outline/plumbing.h"

namespace tracescope::inline viz {

using ItemId = int32_t;
inline constexpr ItemId kNoItem = -1;
inline constexpr ItemId kRootItem = 0;

/// The ways in which a picture departs from one box per op and one line per input.
struct Simplifications {
  bool fold = true;        ///< Constants and variable reads become chips.
  bool detach = true;      ///< Crowds of control edges and the side edges of hubs become marks.
  bool bundle = true;      ///< Edges between the same two boxes become one line.
  bool group = true;       ///< Large scopes are cut into sections by dataflow.
  bool open_calls = true;  ///< Function bodies appear inside the ops that run them.
  bool model = true;       ///< A model is drawn as its layers, by their authors' names and without its wrappers.

  static Simplifications none() { return {false, false, false, false, false, false}; }
  bool operator==(const Simplifications&) const = default;
};

enum class ItemKind : uint8_t {
  kOp,
  kScope,    ///< A name scope, or the root.
  kCall,     ///< An op that runs functions, or one of its bodies.
  kSection,  ///< A stretch of a large scope, or a part. Not something that the graph itself has.
  kRepeat,   ///< Sections that are alike.
};

/// Whether it is a group that the graph itself does not have.
inline bool is_invented(ItemKind kind) { return kind == ItemKind::kSection || kind == ItemKind::kRepeat; }

/// Something that can be a box.
struct Item {
  ItemKind kind = ItemKind::kOp;
  bool is_moved = false;  ///< An op shown inside the scope that it works for, although its name is outside it.
  int16_t depth = 0;
  ItemId parent = kNoItem;
  ItemId end = 0;            ///< The items after this one and before `end` are its descendants.
  OpId op = kNoOp;           ///< The op, or the call.
  int32_t op_count = 0;      ///< Stored ops, those without a box included.
  std::optional<Role> part;  ///< Set for a section that holds the ops of one role, such as a training step's loss.
  std::string label;         ///< Printable.
  LayerId layer = kNoLayer;  ///< Set for a group that is a layer or a model.
  ScopeId scope = kNoScope;  ///< What it stands for in the graph. Several groups may share a scope.
  int32_t output = -1;       ///< Set for the box of one of the outline's `output_boxes`. Its op has a box too.

  bool is_group() const { return kind != ItemKind::kOp; }
};

/// A model's output that is given by an op which also computes. It has a box at the root, and a line without an edge.
struct OutputBox {
  ItemId item = kNoItem;
  OpId op = kNoOp;
  int32_t port = 0;
};

enum class EdgeFate : uint8_t {
  kDrawn,
  kFolded,    ///< It comes from a folded op, so a chip shows it.
  kDetached,  ///< It is counted in a mark at those of its ends that have a box.
  kInside,    ///< It leads to or from plumbing within one box, to side work, or from side work that has no chip.
};

/// The tree of boxes for one graph, and what becomes of each edge. It does not depend on what is open.
/// Immutable, so any thread may read it.
class Outline {
 public:
  /// With `focus`, one flag per op, the other ops go into one section at the end, and the edges to them are detached.
  Outline(std::shared_ptr<const ModelFacts> facts, const Simplifications& simplifications,
          const std::vector<bool>& focus = {});

  const FlatGraph& flat() const { return *flat_; }
  const ModelFacts& facts() const { return *facts_; }
  const std::shared_ptr<const ModelFacts>& shared_facts() const { return facts_; }
  const Simplifications& simplifications() const { return simplifications_; }
  const Folding& folding() const { return folding_; }
  /// Whether the graph is drawn as layers and parts, without plumbing.
  bool draws_model() const { return simplifications_.model && facts_->is_model(); }
  /// A model's inputs and outputs, sorted by op.
  const std::vector<Terminal>& terminals() const { return terminals_; }
  const std::vector<OutputBox>& output_boxes() const { return output_boxes_; }
  /// Null for an op that is none.
  const Terminal* terminal_at(OpId op) const;

  /// In preorder, so a parent comes before its children.
  const std::vector<Item>& items() const { return items_; }
  const Item& item(ItemId id) const { return items_[id]; }
  std::vector<ItemId> children(ItemId id) const;
  /// An item contains itself.
  bool contains(ItemId outer, ItemId inner) const { return outer <= inner && inner < items_[outer].end; }
  /// The innermost group that has both strictly inside it.
  ItemId common_group(ItemId first, ItemId second) const;
  /// The child of `group` that contains `inner`.
  ItemId child_containing(ItemId group, ItemId inner) const;

  /// The op's box, or its host's.
  ItemId item_of(OpId op) const { return item_of_op_[folding_.host[op]]; }
  bool has_focus() const { return out_of_focus_ != kNoItem; }
  bool is_in_focus(ItemId id) const { return !has_focus() || id < out_of_focus_; }
  EdgeFate fate(EdgeId edge) const { return fates_[edge]; }

  /// In a model: the elements of the parameters that are used inside the item. A shared one counts at its first use,
  /// and in each layer that has it.
  int64_t parameter_count(ItemId id) const { return parameter_counts_.empty() ? 0 : parameter_counts_[id]; }
  /// How many plumbing ops the op's box stands for.
  int32_t plumbing_count(OpId op) const { return plumbing_counts_[op]; }

  /// "StatefulPartitionedCall/sequential_1/hidden_1": a group's name in the graph, whichever way that is drawn. A
  /// section has none, so its label follows the path of its parent.
  std::string path(ItemId group) const;
  /// "hidden": the labels of the scopes and calls that are drawn around a group, then its own.
  std::string drawn_path(ItemId group) const;
  /// The graph's own scopes and calls, those without a frame too.
  const std::vector<GraphScope>& scopes() const { return scopes_; }
  std::string scope_path(ScopeId scope) const;

 private:
  void add_output_boxes();
  void count_plumbing();
  void count_parameters();
  void detach_between_parts();
  void decide_fates();
  void detach_crowded_control_edges();
  void detach_hubs();

  std::shared_ptr<const ModelFacts> facts_;
  const FlatGraph* flat_;
  Simplifications simplifications_;
  Folding folding_;
  std::vector<Terminal> terminals_;
  std::vector<OutputBox> output_boxes_;
  std::vector<GraphScope> scopes_;
  std::vector<Item> items_;
  std::vector<ItemId> item_of_op_;
  std::vector<EdgeFate> fates_;
  std::vector<int64_t> parameter_counts_;
  std::vector<int32_t> plumbing_counts_;
  ItemId out_of_focus_ = kNoItem;
};

}  // namespace tracescope::inline viz
