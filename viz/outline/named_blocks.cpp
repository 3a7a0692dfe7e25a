#include "viz/outline/named_blocks.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "viz/outline/section_labels.h"
#include "viz/outline/sections.h"

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;

constexpr int32_t kNoBlock = -1;

/// True of "3", "block3" and "block3a", but not of the class in "conv2d_transpose".
bool is_numbered_word(std::string_view word) {
  if (word.find_first_of("0123456789") == std::string_view::npos) return false;
  constexpr std::array kClasses = {"onv", "ool", "ing"};
  const bool is_dimension = word.ends_with('d') || word.ends_with('D');
  return !is_dimension ||
         std::ranges::none_of(kClasses, [&](const char* stem) { return word.find(stem) != std::string_view::npos; });
}

/// The label up to its first numbered word from `start` on, if more than a counter follows that; otherwise empty.
std::string_view numbered_prefix(std::string_view label, size_t start = 0) {
  label = without_counter(label);
  for (size_t end = label.find('_', start); end != std::string_view::npos; end = label.find('_', start)) {
    if (is_numbered_word(label.substr(start, end - start))) return label.substr(0, end);
    start = end + 1;
  }
  return {};
}

/// Finds the blocks among the children of one group. Members are known by their positions among those.
class BlockFinder {
 public:
  BlockFinder(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks, Id group)
      : tree_(tree),
        flow_(flow),
        landmarks_(landmarks),
        group_(group),
        members_(tree[group].children),
        count_(static_cast<int32_t>(members_.size())),
        block_of_(count_, kNoBlock) {}

  bool run(NamePart part) {
    assign(prefixes(part));
    if (!is_worthwhile()) return false;
    std::vector<Arc> arcs = flow_.arcs_among(members_, flow_.users);
    // A shortcut may start at a landmark, such as a stem that is a model of its own.
    std::erase_if(arcs, [&](const Arc& arc) { return is_landmark(arc.to); });
    const Neighbours all_sources(count_, arcs, true);
    std::erase_if(arcs, [&](const Arc& arc) { return is_landmark(arc.from); });
    const std::vector<int32_t> order = dataflow_order(count_, arcs);
    const Neighbours sources(count_, arcs, true);
    take_in_unnamed(order, all_sources, Neighbours(count_, arcs, false));
    if (part == NamePart::kBlock) add_unnumbered_blocks(order, sources);
    drop_blocks_on_cycles();
    if (!is_worthwhile()) return false;
    make_sections();
    return true;
  }

 private:
  std::string_view label(int32_t member) const { return tree_[members_[member]].label; }
  bool is_landmark(int32_t member) const { return landmarks_[members_[member]]; }

  /// A few names that happen to be alike are no naming scheme.
  bool is_worthwhile() const { return (count_ - std::ranges::count(block_of_, kNoBlock)) * 3 >= count_; }

  std::vector<std::string_view> prefixes(NamePart part) const {
    // The two or three layers of `block5_sepconv1_*` are no block of their own, while those of `conv2_block1_*` are.
    constexpr int kSmallestInnerBlock = 4;
    std::vector<std::string_view> found(count_);
    std::unordered_map<std::string_view, int> inner_sizes;
    std::unordered_set<std::string_view> stages;
    const auto inner_prefix = [&](int32_t member) { return numbered_prefix(label(member), found[member].size() + 1); };
    for (int32_t member = 0; member < count_; ++member) {
      if (!is_landmark(member) && !tree_[members_[member]].is_moved) found[member] = numbered_prefix(label(member));
      if (found[member].empty() || part == NamePart::kStage) continue;
      const std::string_view inner = inner_prefix(member);
      if (!inner.empty() && ++inner_sizes[inner] == kSmallestInnerBlock) stages.insert(found[member]);
    }
    for (int32_t member = 0; member < count_; ++member) {
      if (stages.contains(found[member]) && !inner_prefix(member).empty()) found[member] = inner_prefix(member);
    }
    return found;
  }

  void assign(const std::vector<std::string_view>& prefixes) {
    std::unordered_map<std::string_view, int> sizes;
    for (const std::string_view prefix : prefixes) {
      if (!prefix.empty()) ++sizes[prefix];
    }
    std::erase_if(sizes, [&](const auto& entry) { return entry.second < 2 || entry.second * 10 > count_ * 9; });
    std::unordered_map<std::string_view, int32_t> blocks;
    for (int32_t member = 0; member < count_ && !sizes.empty(); ++member) {
      // A block's last layer is often called just what the block is.
      const std::string_view name = sizes.contains(label(member)) ? label(member) : prefixes[member];
      if (!sizes.contains(name) || is_landmark(member)) continue;
      const auto [entry, is_new] = blocks.emplace(name, names_.size());
      if (is_new) names_.emplace_back(name);
      block_of_[member] = entry->second;
    }
  }

  void take_in_unnamed(const std::vector<int32_t>& order, const Neighbours& sources, const Neighbours& users) {
    const std::vector<int32_t> ranks = ranks_in(order);
    // Per member, the last member of a block that it comes from.
    std::vector<int32_t> after(count_, -1);
    std::vector<bool> is_on_shortcut(count_);
    for (const int32_t member : order) {
      const std::span<const int32_t> inputs = sources.of(member);
      int32_t& last = after[member];
      for (const int32_t source : inputs) {
        if (after[source] >= 0 && (last < 0 || ranks[after[source]] > ranks[last])) last = after[source];
      }
      const auto is_computed = [&](int32_t source) { return is_landmark(source) || !sources.of(source).empty(); };
      if (block_of_[member] == kNoBlock && inputs.size() == 2 && last >= 0 &&
          std::ranges::all_of(inputs, is_computed)) {
        // Of a sum's two inputs, the shortcut is the one that has passed fewer named layers.
        is_on_shortcut[member] = after[inputs[0]] != after[inputs[1]];
        if (is_on_shortcut[member]) block_of_[member] = block_of_[last];
      }
      if (block_of_[member] != kNoBlock) last = member;
    }
    for (auto member = order.rbegin(); member != order.rend(); ++member) {
      if (block_of_[*member] != kNoBlock || after[*member] < 0) continue;
      const std::span<const int32_t> outputs = users.of(*member);
      const int32_t block = block_of_[after[*member]];
      if (std::ranges::any_of(outputs, [&](int32_t user) { return block_of_[user] == block; })) {
        block_of_[*member] = block;
      } else if (outputs.size() == 1 && is_on_shortcut[outputs[0]]) {
        block_of_[*member] = block_of_[outputs[0]];
        is_on_shortcut[*member] = true;
      }
    }
  }

  /// Beside numbered blocks, a run such as `stem_conv`, `stem_bn` and `stem_activation` is one too.
  void add_unnumbered_blocks(const std::vector<int32_t>& order, const Neighbours& sources) {
    constexpr size_t kShortestRun = 3;
    const auto first_word = [&](int32_t member) {
      const bool is_free = block_of_[member] == kNoBlock && !sources.of(member).empty();
      return is_free ? label(member).substr(0, label(member).find('_')) : std::string_view();
    };
    for (size_t start = 0, end = 0; start < order.size(); start = end) {
      const std::string_view word = first_word(order[start]);
      std::vector<Id> run;
      for (; end < order.size() && first_word(order[end]) == word; ++end) run.push_back(members_[order[end]]);
      std::string name = word.empty() || run.size() < kShortestRun ? "" : shared_prefix(tree_, run);
      if (name.empty()) continue;
      for (size_t rank = start; rank < end; ++rank) block_of_[order[rank]] = static_cast<int32_t>(names_.size());
      names_.push_back(std::move(name));
    }
  }

  /// Dropping a block cannot make a new cycle, so one look is enough.
  void drop_blocks_on_cycles() {
    std::vector<int32_t> box_of(count_);
    for (int32_t member = 0; member < count_; ++member)
      box_of[member] = block_of_[member] == kNoBlock ? member : count_ + block_of_[member];
    const std::vector<int32_t> cycles =
        find_cycles(count_ + static_cast<int32_t>(names_.size()), arcs_between(flow_.order_among(members_), box_of));
    for (int32_t member = 0; member < count_; ++member) {
      if (cycles[box_of[member]] != kNoCycle) block_of_[member] = kNoBlock;
    }
  }

  void make_sections() {
    const Id first_section = tree_.size();
    std::vector<std::vector<Id>> blocks(names_.size());
    std::vector<Id> children;
    for (int32_t member = 0; member < count_; ++member)
      (block_of_[member] == kNoBlock ? children : blocks[block_of_[member]]).push_back(members_[member]);
    for (size_t block = 0; block < blocks.size(); ++block) {
      if (blocks[block].empty()) continue;
      children.push_back(
          add_nested_group(tree_, group_, ItemKind::kSection, std::move(names_[block]), std::move(blocks[block])));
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
  std::vector<int32_t> block_of_;
  std::vector<std::string> names_;
};

}  // namespace

bool group_by_names(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks, NamePart part) {
  bool has_grouped = false;
  for (Id group = 0, end = tree.size(); group < end; ++group) {
    if (tree[group].children.size() > kMostChildren && BlockFinder(tree, flow, landmarks, group).run(part))
      has_grouped = true;
  }
  return has_grouped;
}

}  // namespace tracescope::inline viz
