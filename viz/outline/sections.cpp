#include "viz/outline/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/support/text.h"
#include "viz/graph/chain_cuts.h"
#include "viz/graph/disjoint_sets.h"
#include "viz/outline/section_labels.h"
#include "viz/outline/sibling_flow.h"

namespace tracescope {
namespace {

using Id = DraftTree::Id;
using Ids = std::vector<Id>;
using Span = std::span<const Id>;

constexpr int kHubDegree = 16;
constexpr int kMostHubs = 8;
constexpr size_t kFewestAlike = 4;
// Up to this many steps of a repetition are shown side by side with their neighbours, without a box around them.
constexpr int kMostLooseSteps = 24;
constexpr int kShortestSpacing = 24;
constexpr int kCutsPerLevel = 16;

void append(Ids& to, Span more) { to.insert(to.end(), more.begin(), more.end()); }

class Grouper {
 public:
  explicit Grouper(DraftTree& tree) : tree_(tree), flow_(tree), positions_(tree.size(), -1) {}

  void run() {
    for (Id group = 0; group < tree_.size(); ++group) {
      std::ranges::stable_sort(tree_[group].children, {}, [&](Id child) { return flow_.first_ops[child]; });
      if (tree_[group].children.size() > kMostChildren) pending_.push_back(group);
    }
    while (!pending_.empty()) {
      const Id group = pending_.back();
      pending_.pop_back();
      tree_.set_children(group, partition(Ids(tree_[group].children)));
    }
  }

 private:
  /// The links among `members`, as positions in that list.
  std::vector<Arc> arcs_among(Span members, const std::vector<Ids>& links) {
    for (size_t index = 0; index < members.size(); ++index) positions_[members[index]] = static_cast<int32_t>(index);
    std::vector<Arc> arcs;
    for (const Id member : members) {
      for (const Id other : links[member]) {
        if (positions_[other] >= 0) arcs.push_back({positions_[member], positions_[other]});
      }
    }
    for (const Id member : members) positions_[member] = -1;
    return arcs;
  }

  /// A section is always smaller than the group that it was cut from, so the queue empties.
  Id section(Span members, std::string label = {}) {
    if (members.size() == 1) return members[0];
    const Id id = tree_.add_group(ItemKind::kSection, label.empty() ? section_label(tree_, members) : std::move(label),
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

  /// Removes the few members that touch very many others, since they would tie everything together.
  Ids take_hubs(Ids& members) {
    std::vector<int32_t> degrees(members.size());
    for (const Arc& arc : arcs_among(members, flow_.users)) {
      ++degrees[arc.from];
      ++degrees[arc.to];
    }
    std::vector<int32_t> sorted = degrees;
    std::ranges::nth_element(sorted, sorted.begin() + kMostHubs, std::greater());
    const int32_t threshold = std::max(kHubDegree, sorted[kMostHubs]);
    Ids hubs;
    Ids rest;
    for (size_t index = 0; index < members.size(); ++index)
      (degrees[index] > threshold ? hubs : rest).push_back(members[index]);
    members = std::move(rest);
    return hubs;
  }

  std::vector<Ids> components(const Ids& members) {
    DisjointSets sets(members.size());
    for (const auto* links : {&flow_.users, &flow_.partners}) {
      for (const Arc& arc : arcs_among(members, *links)) sets.join(arc.from, arc.to);
    }
    std::vector<Ids> all = sets.sets();
    for (Ids& component : all) {
      for (Id& member : component) member = members[member];
    }
    return all;
  }

  /// Stacks the components that are alike, and leaves the others in `parts`.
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

  Ids partition(Ids members) {
    Ids pieces = take_hubs(members);
    std::vector<Ids> parts = components(members);
    Ids others = take_stacks(parts);
    if (!parts.empty()) {
      const auto largest = std::ranges::max_element(parts, {}, &Ids::size);
      append(pieces,
             cut_chain(*largest, kMostChildren - kMostHubs - std::min<size_t>(others.size() + parts.size() - 1, 8)));
      parts.erase(largest);
    }
    size_t loose_count = pieces.size() + others.size();
    for (const Ids& part : parts) loose_count += part.size();
    for (const Ids& part : parts) append(others, loose_count <= kMostChildren ? part : Ids{section(part)});
    append(pieces, in_ranges(std::move(others), kMostChildren - pieces.size()));
    return pieces;
  }

  /// At most `room` pieces for one connected component.
  Ids cut_chain(const Ids& members, size_t room) {
    if (members.size() <= room) return members;
    const auto count = static_cast<int32_t>(members.size());
    Ids chain;
    std::vector<uint64_t> kinds;
    for (const int32_t position : dataflow_order(count, arcs_among(members, flow_.users))) {
      chain.push_back(members[position]);
      kinds.push_back(flow_.kinds[chain.back()]);
    }
    const std::vector<int32_t> widths = cut_widths(count, arcs_among(chain, flow_.users));
    if (const auto repetition = find_repetition(kinds, widths))
      return in_ranges(cut_into_steps(chain, *repetition), room);

    std::vector<int32_t> cuts = natural_cuts(chain, widths);
    if (cuts.empty()) {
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
    for (size_t index = 1; index < cuts.size(); ++index) {
      pieces.push_back(section(Span(chain).subspan(cuts[index - 1], cuts[index] - cuts[index - 1])));
    }
    return in_ranges(std::move(pieces), room);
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
  SiblingFlow flow_;
  std::vector<int32_t> positions_;
  Ids pending_;
};

}  // namespace

void group_by_dataflow(DraftTree& tree) {
  move_helpers_into_scopes(tree);
  Grouper(tree).run();
}

}  // namespace tracescope
