#include "viz/outline/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/system/text.h"
#include "viz/graph/chain_cuts.h"
#include "viz/outline/branching_blocks.h"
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

/// Per draft, whether it is an input or output of the model.
std::vector<bool> find_ends(const DraftTree& tree, std::span<const Terminal> terminals) {
  std::vector<bool> ends(tree.size());
  for (const bool is_output : {false, true}) {
    if (std::ranges::count(terminals, is_output, &Terminal::is_output) > kMostLooseEnds / 2) continue;
    for (const Terminal& terminal : terminals) {
      const Id id = tree.draft_of(terminal.op);
      // What an optimiser leaves unused is no output of the model.
      if (terminal.is_output == is_output && tree[id].kind == ItemKind::kOp && (!is_output || holds_layers(tree, id)))
        ends[id] = true;
    }
  }
  return ends;
}

/// Makes no cycle, since it only ever wraps islands of one level, or a run of pieces that are in dataflow order.
class Grouper {
 public:
  Grouper(DraftTree& tree, SiblingFlow& flow, const std::vector<bool>& landmarks, const std::vector<bool>& ends)
      : tree_(tree), flow_(flow), landmarks_(landmarks), ends_(ends) {}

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
      is_drawable_ = group < first_section && tree_[group].children.size() <= kMostPlainBoxes;
      tree_.set_children(group, arrange(group, group < first_section));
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

  /// The group's new children. Those that begin or end the flow can be left out of it without making a cycle.
  Ids arrange(Id group, bool keeps_ends) {
    const Ids& children = tree_[group].children;
    std::vector<bool> has_source(children.size());
    std::vector<bool> has_user(children.size());
    if (keeps_ends && std::ranges::any_of(children, [&](Id child) { return ends_[child]; })) {
      for (const Arc& arc : flow_.order_among(children)) has_user[arc.from] = has_source[arc.to] = true;
    }
    Ids pieces;
    Ids members;
    Ids outputs;
    for (size_t index = 0; index < children.size(); ++index) {
      const bool is_end = keeps_ends && ends_[children[index]] && !(has_source[index] && has_user[index]);
      (!is_end ? members : has_source[index] ? outputs : pieces).push_back(children[index]);
    }
    if (members.size() > kMostChildren)
      members = is_drawable_ && holds_layers(tree_, group) ? arrange_layers(members) : partition(members);
    append(pieces, members);
    append(pieces, outputs);
    return pieces;
  }

  /// Only like parts that nothing connects are stacked, such as a crowd of unused constants.
  Ids arrange_layers(const Ids& members) {
    std::vector<Ids> parts;
    for (Island& island : find_islands(static_cast<int32_t>(members.size()), flow_.order_among(members),
                                       flow_.arcs_among(members, flow_.partners), {})) {
      for (Id& member : island.members) member = members[member];
      parts.push_back(std::move(island.members));
    }
    const Ids stacks = take_stacks(parts);
    Ids pieces;
    for (const Ids& part : parts) append(pieces, layers_or_steps(part));
    append(pieces, stacks);
    return pieces;
  }

  /// Layers say more than any box around them, unless many are the same long step over and over.
  Ids layers_or_steps(const Ids& members) {
    constexpr int32_t kShortestStep = 5;
    const Ids chain = flow_.in_dataflow_order(members);
    const auto repetition = repetition_in(chain, widths_in(chain));
    const bool has_steps =
        repetition && repetition->period >= kShortestStep && chain.size() > size_t{2} * kMostChildren &&
        std::ranges::none_of(chain, [&](Id id) { return landmarks_[id] || is_invented(tree_[id].kind); });
    return has_steps ? cut_into_steps(chain, *repetition) : members;
  }

  std::vector<int32_t> widths_in(const Ids& chain) {
    return cut_widths(static_cast<int32_t>(chain.size()), flow_.arcs_among(chain, flow_.users));
  }

  std::optional<Repetition> repetition_in(const Ids& chain, const std::vector<int32_t>& widths) const {
    std::vector<uint64_t> kinds;
    kinds.reserve(chain.size());
    for (const Id member : chain) kinds.push_back(flow_.kinds[member]);
    return find_repetition(kinds, widths);
  }

  /// A section is always smaller than the group that it was cut from, so the queue empties.
  Id section(Span members, std::string label = {}) {
    if (members.size() == 1) return members[0];
    if (std::string update = update_title(tree_, members); !update.empty()) label = std::move(update);
    const Id id = tree_.add_group(ItemKind::kSection, label.empty() ? shared_prefix(tree_, members) : std::move(label),
                                  Ids(members.begin(), members.end()));
    if (members.size() > kMostChildren) pending_.push_back(id);
    return id;
  }

  /// Wraps runs of `pieces` until at most `room` are left. With a noun, they are numbered from `first_number`.
  Ids in_ranges(Ids pieces, size_t room, const std::string& noun = {}, int64_t first_number = 1) {
    if (is_drawable_ && noun.empty()) return pieces;
    const Ids units = noun.empty() ? Ids() : pieces;
    const auto title = [&](int64_t first, int64_t last) {
      const std::string update =
          noun == "update" ? update_title(tree_, Span(units).subspan(first - first_number, 1)) : "";
      return update.empty() ? fmt::format("{} {} to {}", noun, with_commas(first), with_commas(last))
                            : fmt::format("{} and {} more", update, with_commas(last - first));
    };
    const int64_t last_number = first_number + std::ssize(pieces) - 1;
    for (int64_t units_per_piece = 1; pieces.size() > room;) {
      const int64_t width = std::ssize(pieces) <= 10 * static_cast<int64_t>(room) ? 10 : 20;
      Ids ranges;
      for (int64_t start = 0; start < std::ssize(pieces); start += width) {
        const Span run = Span(pieces).subspan(start, std::min(width, std::ssize(pieces) - start));
        const int64_t first = first_number + start * units_per_piece;
        const int64_t last = std::min(first + width * units_per_piece - 1, last_number);
        ranges.push_back(section(run, noun.empty() ? "" : title(first, last)));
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
      sections.push_back(section(
          unit, is_telling ? prefix : with_content(tree_, noun + " " + with_commas(std::ssize(sections) + 1), unit)));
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
      const bool are_few_updates = alike.size() <= kMostLooseSteps && !update_title(tree_, alike[0]).empty();
      if (alike.size() >= kFewestAlike && !are_few_updates) {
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
    const bool is_update = other_count > 1 && !update_title(tree_, *largest).empty();
    append(home->pieces, is_update ? Ids{section(*largest)} : cut_chain(*largest, kMostChildren - taken));
    home->parts.erase(largest);
  }

  Ids partition(const Ids& members) {
    std::vector<Level> levels = levels_of(members);
    for (Level& level : levels) level.others = take_stacks(level.parts);
    lay_open_largest(levels);

    size_t room = kMostChildren;
    size_t loose_count = 0;
    for (const Level& level : levels) {
      room -= std::min(room, level.pieces.size());
      loose_count += level.others.size();
      for (const Ids& part : level.parts) loose_count += part.size();
    }
    std::vector<Ids*> crowds;
    for (Level& level : levels) {
      for (const Ids& part : level.parts)
        append(level.others, loose_count <= room && update_title(tree_, part).empty() ? flow_.in_dataflow_order(part)
                                                                                      : Ids{section(part)});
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

  /// At most `room` pieces for one connected component, unless its group can be drawn whole.
  Ids cut_chain(const Ids& members, size_t room) {
    Ids chain = flow_.in_dataflow_order(members);
    if (chain.size() <= room) return chain;
    const auto count = static_cast<int32_t>(chain.size());
    const std::vector<int32_t> widths = widths_in(chain);
    std::vector<int32_t> cuts = natural_cuts(chain, widths);
    if (const auto repetition = repetition_in(chain, widths); repetition && !ends_at_names(chain, cuts))
      return in_ranges(cut_into_steps(chain, *repetition), room);

    const bool is_natural = !cuts.empty();
    if (!is_natural && is_drawable_) return chain;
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
        if (label.empty())
          label = with_content(tree_, unit_noun(tree_, piece, true) + " " + with_commas(block_count), piece);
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
      return is_drawable_ || members.size() <= kMostLooseAtEnds ? Ids(members.begin(), members.end())
                                                                : Ids{section(members)};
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
  const std::vector<bool>& ends_;
  Ids pending_;
  bool is_drawable_ = false;  ///< Whether the group at hand is small enough to need no cut.
};

}  // namespace

void group_by_dataflow(DraftTree& tree, std::span<const Terminal> terminals) {
  move_helpers_into_scopes(tree);
  SiblingFlow flow(tree);
  if (split_reentered_groups(tree, flow)) flow = SiblingFlow(tree);
  std::vector<bool> landmarks = find_landmarks(tree, flow);
  std::vector<bool> ends = find_ends(tree, terminals);
  std::vector<bool> outsiders = landmarks;
  for (Id id = 0; id < tree.size(); ++id) outsiders[id] = landmarks[id] || ends[id];
  const auto catch_up = [&] {
    flow = SiblingFlow(tree);
    for (std::vector<bool>* flags : {&landmarks, &ends, &outsiders}) flags->resize(tree.size());
  };
  for (const NamePart part : {NamePart::kBlock, NamePart::kStage}) {
    if (group_by_names(tree, flow, outsiders, part)) catch_up();
  }
  if (group_by_branches(tree, flow, outsiders)) catch_up();
  Grouper(tree, flow, landmarks, ends).run();
}

}  // namespace tracescope::inline viz
