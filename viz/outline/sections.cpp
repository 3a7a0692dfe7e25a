#include "viz/outline/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/system/text.h"
#include "viz/graph/chain_cuts.h"
#include "viz/outline/named_blocks.h"
#include "viz/outline/reentered_groups.h"
#include "viz/outline/section_labels.h"
#include "viz/outline/sibling_flow.h"

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;
using Ids = std::vector<Id>;
using Span = std::span<const Id>;

constexpr int kHubDegree = 16;
constexpr int kMostHubs = 8;
constexpr size_t kMostLandmarks = 12;
static_assert(kMostHubs + kMostLandmarks <= kMostLoners);
constexpr size_t kFewestAlike = 4;
// Up to this many steps of a repetition are shown side by side with their neighbours, without a box around them.
constexpr int kMostLooseSteps = 24;
constexpr int kShortestSpacing = 24;
constexpr int kCutsPerLevel = 16;

void append(Ids& to, Span more) { to.insert(to.end(), more.begin(), more.end()); }

/// Per draft, whether a reader looks for it first, so that no section may hide it: a model, a group that was made for
/// a role, or a scope with a good share of its parent's ops.
std::vector<bool> find_landmarks(const DraftTree& tree, const SiblingFlow& flow) {
  constexpr int64_t kSmallestLandmark = 16;
  constexpr int64_t kShares = 8;
  std::vector<bool> landmarks(tree.size());
  const auto is_layer = [&](Id id) { return tree[id].layer != kNoLayer; };
  for (Id group = 0; group < tree.size(); ++group) {
    if (tree[group].children.size() <= kMostChildren) continue;
    int64_t total = 0;
    for (const Id child : tree[group].children) total += flow.sizes[child];
    Ids found;
    for (const Id child : tree[group].children) {
      if (is_invented(tree[child].kind) || flow.sizes[child] >= std::max(kSmallestLandmark, total / kShares) ||
          std::ranges::any_of(tree[child].children, is_layer))
        found.push_back(child);
    }
    // Where there are many, only the large ones stand out.
    if (found.size() > kMostLandmarks) std::erase_if(found, [&](Id id) { return flow.sizes[id] * kShares < total; });
    for (const Id id : found) landmarks[id] = true;
  }
  return landmarks;
}

/// Makes no cycle, since it only ever wraps islands of one level, or a run of pieces that are in dataflow order.
class Grouper {
 public:
  Grouper(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks)
      : tree_(tree), flow_(flow), landmarks_(landmarks) {}

  void run() {
    const Id first_section = tree_.size();
    for (Id group = 0; group < tree_.size(); ++group) {
      std::ranges::stable_sort(tree_[group].children, {}, [&](Id child) { return flow_.first_ops[child]; });
      if (tree_[group].children.size() > kMostChildren) pending_.push_back(group);
    }
    Ids cut_groups;
    while (!pending_.empty()) {
      const Id group = pending_.back();
      pending_.pop_back();
      tree_.set_children(group, partition(Ids(tree_[group].children)));
      if (group < first_section) cut_groups.push_back(group);
    }
    for (const Id group : cut_groups) settle_section_labels(tree_, group, first_section);
    for (Id group = first_section; group < tree_.size(); ++group) settle_section_labels(tree_, group, first_section);
  }

 private:
  /// The islands of one level.
  struct Level {
    Ids pieces;  ///< Those that stay as they are.
    std::vector<Ids> parts;
    Ids others;  ///< Those that may be wrapped to make room.
  };

  /// A section is always smaller than the group that it was cut from, so the queue empties.
  Id section(Span members, std::string label = {}) {
    if (members.size() == 1) return members[0];
    const Id id = tree_.add_group(ItemKind::kSection, label.empty() ? shared_prefix(tree_, members) : std::move(label),
                                  Ids(members.begin(), members.end()));
    if (members.size() > kMostChildren) pending_.push_back(id);
    return id;
  }

  /// Wraps runs of `pieces` until at most `room` are left. With a noun, they are numbered from `first_number`.
  Ids in_ranges(Ids pieces, size_t room, const std::string& noun = {}, int64_t first_number = 1) {
    const int64_t last_number = first_number + std::ssize(pieces) - 1;
    for (int64_t units_per_piece = 1; pieces.size() > room;) {
      const int64_t width = std::ssize(pieces) <= 10 * static_cast<int64_t>(room) ? 10 : 20;
      Ids ranges;
      for (int64_t start = 0; start < std::ssize(pieces); start += width) {
        const Span run = Span(pieces).subspan(start, std::min(width, std::ssize(pieces) - start));
        const int64_t first = first_number + start * units_per_piece;
        const int64_t last = std::min(first + width * units_per_piece - 1, last_number);
        ranges.push_back(
            section(run, noun.empty() ? "" : fmt::format("{} {} to {}", noun, with_commas(first), with_commas(last))));
      }
      pieces = std::move(ranges);
      units_per_piece *= width;
    }
    return pieces;
  }

  Ids numbered_sections(const std::vector<Ids>& units, const std::string& noun) {
    Ids sections;
    for (const Ids& unit : units) {
      const std::string prefix = shared_prefix(tree_, unit);
      const bool is_telling = !prefix.empty() && prefix != shared_prefix(tree_, units[sections.empty() ? 1 : 0]);
      sections.push_back(section(unit, is_telling ? prefix : noun + " " + with_commas(std::ssize(sections) + 1)));
    }
    return sections;
  }

  /// The first unit stays in plain view, as the example of them all.
  Id stack_of(const std::vector<Ids>& units, bool in_sequence) {
    const std::string noun = unit_noun(tree_, units[0], in_sequence);
    const Ids sections = numbered_sections(units, noun);
    Ids children = {sections[0]};
    append(children, in_ranges(Ids(sections.begin() + 1, sections.end()), kMostLooseSteps - 1, noun, 2));
    return tree_.add_group(ItemKind::kRepeat, with_commas(std::ssize(units)) + " × " + noun, std::move(children));
  }

  /// The positions of the landmarks, and of the few hubs, which touch so many others that they would tie everything
  /// together.
  std::vector<int32_t> find_loners(const Ids& members, std::span<const Arc> arcs) const {
    std::vector<int32_t> degrees(members.size());
    for (const Arc& arc : arcs) {
      ++degrees[arc.from];
      ++degrees[arc.to];
    }
    std::vector<int32_t> sorted = degrees;
    std::ranges::nth_element(sorted, sorted.begin() + kMostHubs, std::greater());
    const int32_t threshold = std::max(kHubDegree, sorted[kMostHubs]);
    std::vector<int32_t> loners;
    for (int32_t index = 0; index < std::ssize(members); ++index) {
      if (degrees[index] > threshold || landmarks_[members[index]]) loners.push_back(index);
    }
    return loners;
  }

  std::vector<Level> levels_of(const Ids& members) {
    const std::vector<Arc> arcs = flow_.order_among(members);
    const std::vector<int32_t> loners = find_loners(members, arcs);
    std::vector<Level> levels;
    for (Island& island :
         find_islands(static_cast<int32_t>(members.size()), arcs, flow_.arcs_among(members, flow_.partners), loners)) {
      if (island.level >= std::ssize(levels)) levels.resize(island.level + 1);
      const bool is_loner = std::ranges::binary_search(loners, island.members[0]);
      for (Id& member : island.members) member = members[member];
      if (is_loner) {
        levels[island.level].pieces.push_back(island.members[0]);
      } else {
        levels[island.level].parts.push_back(std::move(island.members));
      }
    }
    return levels;
  }

  /// Stacks the parts that are alike, and leaves the others in `parts`.
  Ids take_stacks(std::vector<Ids>& parts) {
    std::map<uint64_t, size_t> class_of_kind;
    std::vector<std::vector<Ids>> classes;
    for (Ids& part : parts) {
      uint64_t kind = 0;
      for (const Id member : part) kind += flow_.kinds[member];
      const auto [entry, is_new] = class_of_kind.emplace(kind, classes.size());
      if (is_new) classes.emplace_back();
      classes[entry->second].push_back(std::move(part));
    }
    parts.clear();
    Ids stacks;
    for (std::vector<Ids>& alike : classes) {
      if (alike.size() >= kFewestAlike) {
        stacks.push_back(stack_of(alike, false));
      } else {
        std::ranges::move(alike, std::back_inserter(parts));
      }
    }
    return stacks;
  }

  /// Cuts the largest part of all into pieces that are shown directly.
  void lay_open_largest(std::vector<Level>& levels) {
    constexpr size_t kMostRoomForOthers = 8;
    Level* home = nullptr;
    std::vector<Ids>::iterator largest;
    size_t loner_count = 0;
    size_t other_count = 0;
    for (Level& level : levels) {
      loner_count += level.pieces.size();
      other_count += level.others.size() + level.parts.size();
      const auto part = std::ranges::max_element(level.parts, {}, &Ids::size);
      if (part == level.parts.end() || (home != nullptr && part->size() <= largest->size())) continue;
      home = &level;
      largest = part;
    }
    if (home == nullptr) return;
    const size_t taken = std::max<size_t>(loner_count, kMostHubs) + std::min(other_count - 1, kMostRoomForOthers);
    append(home->pieces, cut_chain(*largest, kMostChildren - taken));
    home->parts.erase(largest);
  }

  Ids partition(const Ids& members) {
    std::vector<Level> levels = levels_of(members);
    for (Level& level : levels) level.others = take_stacks(level.parts);
    lay_open_largest(levels);

    size_t room = kMostChildren;
    size_t loose_count = 0;
    for (const Level& level : levels) {
      room -= level.pieces.size();
      loose_count += level.others.size();
      for (const Ids& part : level.parts) loose_count += part.size();
    }
    std::vector<Ids*> crowds;
    for (Level& level : levels) {
      for (const Ids& part : level.parts)
        append(level.others, loose_count <= room ? in_dataflow_order(part) : Ids{section(part)});
      if (!level.others.empty()) crowds.push_back(&level.others);
    }
    // The smaller crowds go first, and leave to the larger the room that they do not need.
    std::ranges::stable_sort(crowds, {}, [](const Ids* crowd) { return crowd->size(); });
    for (size_t index = 0; index < crowds.size(); ++index) {
      *crowds[index] = in_ranges(std::move(*crowds[index]), std::max<size_t>(room / (crowds.size() - index), 1));
      room -= std::min(room, crowds[index]->size());
    }
    Ids pieces;
    for (const Level& level : levels) {
      append(pieces, level.pieces);
      append(pieces, level.others);
    }
    return in_ranges(std::move(pieces), kMostChildren);
  }

  Ids in_dataflow_order(const Ids& members) {
    Ids chain = dataflow_order(static_cast<int32_t>(members.size()), flow_.order_among(members));
    for (Id& member : chain) member = members[member];
    return chain;
  }

  /// At most `room` pieces for one connected component.
  Ids cut_chain(const Ids& members, size_t room) {
    Ids chain = in_dataflow_order(members);
    if (chain.size() <= room) return chain;
    const auto count = static_cast<int32_t>(chain.size());
    std::vector<uint64_t> kinds;
    for (const Id member : chain) kinds.push_back(flow_.kinds[member]);
    const std::vector<int32_t> widths = cut_widths(count, flow_.arcs_among(chain, flow_.users));
    std::vector<int32_t> cuts = natural_cuts(chain, widths);
    if (const auto repetition = find_repetition(kinds, widths); repetition && !ends_at_names(chain, cuts))
      return in_ranges(cut_into_steps(chain, *repetition), room);

    const bool is_natural = !cuts.empty();
    if (!is_natural) {
      // Among equally narrow places, cut where the names change most.
      constexpr int64_t kCostPerValue = 8;
      std::vector<int64_t> costs(count + 1);
      for (int32_t cut = 1; cut < count; ++cut) {
        costs[cut] =
            widths[cut] * kCostPerValue + shared_word_count(tree_[chain[cut - 1]].label, tree_[chain[cut]].label);
      }
      cuts = spaced_cuts(costs, std::max(count / kCutsPerLevel, std::min(kShortestSpacing, count / 3)));
    }
    Ids pieces;
    int64_t block_count = 0;
    for (size_t index = 1; index < cuts.size(); ++index) {
      const Span piece = Span(chain).subspan(cuts[index - 1], cuts[index] - cuts[index - 1]);
      std::string label;
      if (is_natural && piece.size() > 1) {
        ++block_count;
        label = shared_prefix(tree_, piece);
        if (label.empty()) label = closing_name(tree_, piece);
        if (label.empty()) label = unit_noun(tree_, piece, true) + " " + with_commas(block_count);
      }
      pieces.push_back(section(piece, std::move(label)));
    }
    return in_ranges(std::move(pieces), room);
  }

  /// Whether the cuts give a few blocks, most of which end in a name that someone chose, as Inception's do.
  bool ends_at_names(Span chain, const std::vector<int32_t>& cuts) const {
    if (cuts.size() > kMostChildren) return false;
    int balance = 0;
    for (size_t index = 1; index < cuts.size(); ++index) {
      if (cuts[index] - cuts[index - 1] > 1) balance += closing_name(tree_, chain.first(cuts[index])).empty() ? -1 : 1;
    }
    return balance > 0;
  }

  Ids cut_into_steps(Span chain, const Repetition& repetition) {
    constexpr size_t kMostLooseAtEnds = 6;
    const auto end_piece = [&](Span members) {
      return members.size() <= kMostLooseAtEnds ? Ids(members.begin(), members.end()) : Ids{section(members)};
    };
    std::vector<Ids> steps(repetition.count);
    for (int32_t step = 0; step < repetition.count; ++step) {
      append(steps[step], chain.subspan(repetition.start + step * repetition.period, repetition.period));
    }
    Ids pieces = end_piece(chain.first(repetition.start));
    append(pieces, repetition.count <= kMostLooseSteps ? numbered_sections(steps, unit_noun(tree_, steps[0], true))
                                                       : Ids{stack_of(steps, true)});
    append(pieces, end_piece(chain.subspan(repetition.start + repetition.count * repetition.period)));
    return pieces;
  }

  /// The places where a single value crosses, as between residual blocks; empty if they leave too large a piece.
  std::vector<int32_t> natural_cuts(Span chain, const std::vector<int32_t>& widths) const {
    std::vector<int32_t> cuts = {0};
    for (int32_t cut = 1; cut <= std::ssize(chain); ++cut) {
      if (widths[cut] > 1) continue;
      const Span piece = chain.subspan(cuts.back(), cut - cuts.back());
      if (piece.size() * 3 > chain.size()) return {};
      // The activation after a block's sum is named like the block, and stays with it.
      const std::string prefix =
          cut < std::ssize(chain) && piece.size() <= kMostChildren ? shared_prefix(tree_, piece) : "";
      const bool continues =
          !prefix.empty() && widths[cut + 1] <= 1 && tree_[chain[cut]].label.starts_with(prefix + "_");
      if (!continues) cuts.push_back(cut);
    }
    return cuts;
  }

  DraftTree& tree_;
  SiblingFlow& flow_;
  const std::vector<bool>& landmarks_;
  Ids pending_;
};

}  // namespace

void group_by_dataflow(DraftTree& tree) {
  move_helpers_into_scopes(tree);
  SiblingFlow flow(tree);
  if (split_reentered_groups(tree, flow)) flow = SiblingFlow(tree);
  std::vector<bool> landmarks = find_landmarks(tree, flow);
  for (const NamePart part : {NamePart::kBlock, NamePart::kStage}) {
    if (!group_by_names(tree, flow, landmarks, part)) continue;
    flow = SiblingFlow(tree);
    landmarks.resize(tree.size());
  }
  Grouper(tree, flow, landmarks).run();
}

}  // namespace tracescope::inline viz
