#include "viz/outline/branching_blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/ops/sums.h"
#include "viz/outline/section_labels.h"
#include "viz/outline/sections.h"

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;

constexpr int32_t kNone = -1;
constexpr size_t kFewestStacked = 3;

/// Per draft, whether it computes with the model's input. The others only prepare weights.
std::vector<bool> find_data(const DraftTree& tree) {
  const FlatGraph& flat = tree.flat;
  std::vector<bool> is_reached(flat.size());
  std::vector<OpId> pending;
  for (OpId op = 0; op < flat.size(); ++op) {
    const OpTraits& traits = flat.traits(op);
    is_reached[op] = (traits.brings_data || traits.takes_element() || (traits.is_input && flat.inputs(op).empty())) &&
                     tree.facts->weight_of(op) == kNoWeight;
    if (is_reached[op]) pending.push_back(op);
  }
  std::vector<bool> has_data(tree.size());
  while (!pending.empty()) {
    const OpId op = pending.back();
    pending.pop_back();
    for (Id id = tree.draft_of(op); id > 0 && !has_data[id]; id = tree[id].parent) has_data[id] = true;
    for (const EdgeId id : flat.outputs(op)) {
      const FlatGraph::Edge& edge = flat.edges()[id];
      if (edge.is_control() || is_reached[edge.to]) continue;
      is_reached[edge.to] = true;
      pending.push_back(edge.to);
    }
  }
  return has_data;
}

/// Finds the blocks among the children of one group, which it knows by their places in dataflow order. Only a block's
/// last member is used outside it, so no block lies on a cycle.
class BranchFinder {
 public:
  BranchFinder(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks,
               const std::vector<bool>& has_data, Id group)
      : tree_(tree),
        flow_(flow),
        landmarks_(landmarks),
        group_(group),
        members_(flow.in_dataflow_order(tree[group].children)),
        count_(static_cast<int32_t>(members_.size())),
        sources_(count_, flow.arcs_among(members_, flow.users), true),
        users_(count_, flow.order_among(members_), false),
        is_on_path_(count_),
        block_of_(count_, kNone) {
    for (int32_t member = 0; member < count_; ++member) is_on_path_[member] = has_data[members_[member]];
    std::vector<bool> is_on_path = is_on_path_;
    for (int32_t member = 0; member < count_; ++member) {
      if (is_side_input(member)) is_on_path[member] = false;
    }
    is_on_path_ = std::move(is_on_path);
  }

  bool run() {
    // Going backwards finds a block before those that it holds.
    for (int32_t join = count_; join-- > 0;) {
      if (block_of_[join] == kNone && path_source_count(join) > 1) add_block_ending_at(join);
    }
    // One block alone is no pattern. It may be the bottom of a U.
    if (blocks_.size() < 2) return false;
    find_names();
    make_sections();
    return true;
  }

 private:
  struct Block {
    int32_t fork = kNone;
    int32_t last = kNone;
    std::vector<Id> members;
    std::string name;  ///< Empty unless its author gave it one.
    std::string noun;
    uint64_t kind = 0;
  };

  int64_t path_source_count(int32_t member) const {
    return std::ranges::count_if(sources_.of(member), [&](int32_t source) { return is_on_path_[source]; });
  }

  /// Whether it joins the main path in the same way at several places, as a mask does.
  bool is_side_input(int32_t member) const {
    const std::span<const int32_t> users = users_.of(member);
    return users.size() > 1 && std::ranges::all_of(users, [&](int32_t user) {
             return flow_.kinds[members_[user]] == flow_.kinds[members_[users[0]]] &&
                    sources_.of(user).size() <= kMostChildren && path_source_count(user) > 1;
           });
  }

  bool is_free(int32_t member) const { return block_of_[member] == kNone && !landmarks_[members_[member]]; }

  OpClass class_of(int32_t member) const {
    const std::vector<OpClass> classes = classes_in(tree_, std::span(members_).subspan(member, 1));
    return classes.empty() ? OpClass::kOther : std::ranges::min(classes);
  }

  /// Walks back from the join until all its branches come from one member, and returns that.
  int32_t walk_to_fork(int32_t join, std::set<int32_t>& inside) const {
    const auto most = static_cast<size_t>(std::min(kMostChildren, count_ / 2));
    const auto is_inside = [&](int32_t member) { return inside.contains(member); };
    std::set<int32_t> frontier = {join};
    int64_t branch_count = 1;
    int32_t fork = kNone;
    while (!frontier.empty()) {
      const int32_t member = frontier.extract(std::prev(frontier.end())).value();
      const bool is_branch = member == join || is_on_path_[member];
      if (is_branch && --branch_count == 0 && member != join) {
        fork = member;
        continue;
      }
      if (!is_free(member) || (member != join && !std::ranges::all_of(users_.of(member), is_inside))) {
        if (is_branch) return kNone;
        continue;
      }
      if (!is_branch && path_source_count(member) > 0) continue;
      if (inside.size() + 1 >= most || sources_.of(member).size() > most) return kNone;
      if (is_branch && path_source_count(member) == 0) return kNone;
      inside.insert(member);
      for (const int32_t source : sources_.of(member)) {
        if (source >= member) return kNone;
        if (frontier.insert(source).second && is_on_path_[source]) ++branch_count;
      }
    }
    return fork;
  }

  void add_block_ending_at(int32_t join) {
    std::set<int32_t> inside;
    Block block;
    block.fork = walk_to_fork(join, inside);
    if (block.fork == kNone) return;
    block.last = join;
    if (const auto next = users_.of(join); next.size() == 1 && next[0] > join && is_free(next[0]) &&
                                           sources_.of(next[0]).size() == 1 &&
                                           class_of(next[0]) == OpClass::kActivation) {
      block.last = next[0];
      inside.insert(block.last);
    }
    for (const int32_t member : inside) {
      block.members.push_back(members_[member]);
      block.kind += flow_.kinds[members_[member]];
    }
    // Without a product, it is an activation or a normalisation that is spelled out.
    if (std::ranges::none_of(classes_in(tree_, block.members), multiplies)) return;
    block.noun = adds(members_[join]) ? "residual block" : "branching block";
    for (const int32_t member : inside) block_of_[member] = static_cast<int32_t>(blocks_.size());
    blocks_.push_back(std::move(block));
  }

  bool adds(Id id) const {
    const OpId op = flow_.first_ops[id];
    return op < tree_.flat.size() && tree_.flat.traits(op).op_class == OpClass::kArithmetic &&
           is_sum(tree_.flat.node(op).op);
  }

  /// The block that is all that uses this one, if it is alike and neither has a name.
  int32_t repeat_of(const Block& block) const {
    const std::span<const int32_t> users = users_.of(block.last);
    const int32_t next = users.empty() ? kNone : block_of_[users[0]];
    if (next == kNone || !block.name.empty() || !blocks_[next].name.empty()) return kNone;
    const bool repeats = blocks_[next].kind == block.kind && blocks_[next].fork == block.last &&
                         std::ranges::all_of(users, [&](int32_t user) { return block_of_[user] == next; });
    return repeats ? next : kNone;
  }

  /// A name that several blocks have, such as an exporter's "node", tells nothing.
  void find_names() {
    std::map<std::string, int> uses;
    for (Block& block : blocks_) {
      block.name = shared_prefix(tree_, block.members);
      if (block.name.empty()) block.name = closing_name(tree_, block.members);
      ++uses[block.name];
    }
    for (Block& block : blocks_) {
      if (uses[block.name] > 1) block.name.clear();
    }
  }

  void make_sections() {
    const Id first_section = tree_.size();
    std::vector<Id> children;
    for (int32_t member = 0; member < count_; ++member) {
      if (block_of_[member] == kNone) children.push_back(members_[member]);
    }
    std::map<std::string, int> counts;
    std::vector<bool> is_placed(blocks_.size());
    for (auto first = static_cast<int32_t>(blocks_.size()); first-- > 0;) {
      const std::string& noun = blocks_[first].noun;
      std::vector<Id> run;
      for (int32_t index = first; index != kNone && !is_placed[index]; index = repeat_of(blocks_[index])) {
        is_placed[index] = true;
        const Block& block = blocks_[index];
        std::string label = block.name;
        if (label.empty()) label = with_content(tree_, fmt::format("{} {}", noun, ++counts[noun]), block.members);
        run.push_back(add_nested_group(tree_, group_, ItemKind::kSection, std::move(label), block.members));
      }
      if (run.size() >= kFewestStacked)
        run = {add_nested_group(tree_, group_, ItemKind::kRepeat, fmt::format("{} × {}", run.size(), noun), run)};
      children.insert(children.end(), run.begin(), run.end());
    }
    tree_.set_children(group_, std::move(children));
    settle_section_labels(tree_, group_, first_section);
  }

  DraftTree& tree_;
  SiblingFlow& flow_;
  const std::vector<bool>& landmarks_;
  Id group_;
  std::vector<Id> members_;
  int32_t count_;
  Neighbours sources_;
  Neighbours users_;
  std::vector<bool> is_on_path_;
  std::vector<int32_t> block_of_;
  std::vector<Block> blocks_;  ///< The last comes first.
};

}  // namespace

bool group_by_branches(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks) {
  std::vector<bool> has_data;
  bool has_grouped = false;
  for (Id group = 0, end = tree.size(); group < end; ++group) {
    if (tree[group].children.size() <= kMostChildren || !holds_layers(tree, group)) continue;
    if (has_data.empty()) has_data = find_data(tree);
    if (BranchFinder(tree, flow, landmarks, has_data, group).run()) has_grouped = true;
  }
  return has_grouped;
}

}  // namespace tracescope::inline viz
