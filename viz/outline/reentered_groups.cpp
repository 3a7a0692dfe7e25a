#include "viz/outline/reentered_groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;

/// Deals fragments out to turns, each of which holds fragments of one owner, so that no arc leads to an earlier turn.
/// An owner that can be finished in one turn always goes first, which keeps the turns few.
class TurnTaker {
 public:
  /// Arcs that close a cycle among the fragments themselves are ignored.
  TurnTaker(std::span<const int32_t> owners, std::vector<Arc> arcs)
      : owners_(owners),
        count_(static_cast<int32_t>(owners.size())),
        order_(dataflow_order(count_, arcs)),
        users_(count_, only_forward(arcs), false),
        turns_(count_, -1),
        waiting_(count_),
        waiting_on_others_(std::ranges::max(owners) + 1),
        ready_(waiting_on_others_.size()) {
    for (const Arc& arc : arcs) {
      ++waiting_[arc.to];
      if (owners_[arc.from] != owners_[arc.to]) ++waiting_on_others_[owners_[arc.to]];
    }
  }

  /// Per fragment, its turn.
  std::vector<int32_t> run() {
    for (const int32_t fragment : order_) {
      if (waiting_[fragment] == 0) ready_[owners_[fragment]].push_back(fragment);
    }
    for (int32_t owner = 0; owner < std::ssize(ready_); ++owner) {
      if (waiting_on_others_[owner] == 0) unblocked_.push_back(owner);
    }
    for (const int32_t fragment : order_) {
      while (!unblocked_.empty()) {
        const int32_t owner = unblocked_.back();
        unblocked_.pop_back();
        take_turn(owner);
      }
      const auto is_foreign = [&](int32_t user) { return owners_[user] != owners_[fragment]; };
      if (turns_[fragment] < 0 && std::ranges::any_of(users_.of(fragment), is_foreign)) take_turn(owners_[fragment]);
    }
    for (const int32_t owner : std::exchange(unblocked_, {})) take_turn(owner);
    merge_needless_turns();
    return std::move(turns_);
  }

 private:
  std::span<const Arc> only_forward(std::vector<Arc>& arcs) const {
    const std::vector<int32_t> ranks = ranks_in(order_);
    std::erase_if(arcs, [&](const Arc& arc) { return ranks[arc.from] > ranks[arc.to]; });
    return arcs;
  }

  void take_turn(int32_t owner) {
    if (ready_[owner].empty()) return;
    std::vector<int32_t>& taken = taken_.emplace_back();
    while (!ready_[owner].empty()) {
      taken.push_back(ready_[owner].back());
      ready_[owner].pop_back();
      turns_[taken.back()] = static_cast<int32_t>(taken_.size()) - 1;
      for (const int32_t user : users_.of(taken.back())) {
        if (--waiting_[user] == 0) ready_[owners_[user]].push_back(user);
        if (owners_[user] != owner && --waiting_on_others_[owners_[user]] == 0) unblocked_.push_back(owners_[user]);
      }
    }
  }

  /// A turn joins its owner's next one if nobody needs it before that.
  void merge_needless_turns() {
    std::vector<int32_t> next_turns(ready_.size(), -1);
    for (auto turn = static_cast<int32_t>(taken_.size()); turn-- > 0;) {
      int32_t& next = next_turns[owners_[taken_[turn][0]]];
      const auto is_early = [&](int32_t user) { return turns_[user] != turn && turns_[user] < next; };
      const auto is_needed = [&](int32_t fragment) { return std::ranges::any_of(users_.of(fragment), is_early); };
      if (next < 0 || std::ranges::any_of(taken_[turn], is_needed)) next = turn;
      for (const int32_t fragment : taken_[turn]) turns_[fragment] = next;
    }
  }

  std::span<const int32_t> owners_;
  int32_t count_;
  std::vector<int32_t> order_;
  Neighbours users_;
  std::vector<int32_t> turns_;
  std::vector<int32_t> waiting_;
  std::vector<int32_t> waiting_on_others_;   ///< Per owner.
  std::vector<std::vector<int32_t>> ready_;  ///< Per owner.
  std::vector<int32_t> unblocked_;
  std::vector<std::vector<int32_t>> taken_;  ///< Per turn.
};

std::vector<Arc> links_of_ops(const DraftTree& tree) {
  std::vector<Arc> links;
  for (const FlatGraph::Edge& edge : tree.flat.edges()) {
    if (orders_boxes(tree, edge)) links.push_back({tree.draft_of(edge.from), tree.draft_of(edge.to)});
  }
  return links;
}

/// Works from the outside inwards. Among a group's children, it breaks up those that lie on a cycle, and their
/// children in turn, until the fragments form none. Then it puts the fragments together again in as few parts as it
/// can.
class Splitter {
 public:
  explicit Splitter(DraftTree& tree)
      : tree_(tree), first_copy_(tree.size()), sources_(tree.size(), links_of_ops(tree), true) {}

  void suspect(Id group) { suspects_.emplace(tree_[group].depth, group); }

  bool run() {
    while (!suspects_.empty()) untangle(suspects_.extract(suspects_.begin()).value().second);
    return tree_.size() > first_copy_;
  }

 private:
  struct Part {
    int32_t turn;
    Id draft;
    int32_t size;
  };
  struct Fragment {
    Id draft;
    int32_t owner;             ///< The fragment that is the group's own child, and holds this one.
    int32_t size = 0;          ///< In drafts.
    int32_t first_inner = -1;  ///< Once it is broken up: the fragments of its children start here.
  };

  /// Calls `visit` with the draft and all that it holds.
  void walk(Id root, const auto& visit) {
    for (stack_ = {root}; !stack_.empty();) {
      const Id id = stack_.back();
      stack_.pop_back();
      visit(id);
      stack_.insert(stack_.end(), tree_[id].children.begin(), tree_[id].children.end());
    }
  }

  int32_t fragment_count() const { return static_cast<int32_t>(fragments_.size()); }

  void add_fragment(Id draft, int32_t owner) {
    fragments_.push_back({draft, owner});
    walk(draft, [&](Id id) {
      fragment_of_[id] = fragment_count() - 1;
      ++fragments_.back().size;
    });
  }

  /// The edges, from draft to draft, that join ops within one cycle of the group's children.
  std::vector<Arc> links_on_cycles(Id group) {
    std::vector<Arc> links;
    walk(group, [&](Id id) {
      if (id == group || id >= first_copy_) return;
      for (const Id source : sources_.of(id)) {
        if (fragment_of_[source] >= 0) links.push_back({source, id});
      }
    });
    const std::vector<int32_t> cycles = find_cycles(fragment_count(), arcs_between(links, fragment_of_));
    std::erase_if(links, [&](const Arc& link) {
      const int32_t cycle = cycles[fragment_of_[link.from]];
      return cycle == kNoCycle || cycle != cycles[fragment_of_[link.to]];
    });
    return links;
  }

  /// On each cycle, breaks up what matters least: made-up groups before scopes, and those before calls.
  bool break_up_cycles(std::span<const Arc> arcs) {
    constexpr int kUnbreakable = 3;
    const auto firmness = [&](int32_t fragment) {
      const DraftTree::Draft& draft = tree_[fragments_[fragment].draft];
      if (draft.children.empty()) return kUnbreakable;
      if (is_invented(draft.kind)) return 0;
      return draft.kind == ItemKind::kCall ? 2 : 1;
    };
    const int32_t count = fragment_count();
    const std::vector<int32_t> cycles = find_cycles(count, arcs);
    std::vector<int> weakest(count, kUnbreakable - 1);
    for (int32_t fragment = 0; fragment < count; ++fragment) {
      if (cycles[fragment] != kNoCycle)
        weakest[cycles[fragment]] = std::min(weakest[cycles[fragment]], firmness(fragment));
    }
    for (int32_t fragment = 0; fragment < count; ++fragment) {
      if (cycles[fragment] == kNoCycle || firmness(fragment) != weakest[cycles[fragment]]) continue;
      const Id draft = fragments_[fragment].draft;
      fragments_[fragment].first_inner = fragment_count();
      fragment_of_[draft] = -1;
      for (const Id child : tree_[draft].children) add_fragment(child, fragments_[fragment].owner);
    }
    return fragment_count() > count;
  }

  /// Makes one draft per turn out of the parts of a draft's children.
  std::vector<Part> reassemble(Id draft, std::span<const std::vector<Part>> inner) {
    std::map<int32_t, std::pair<std::vector<Id>, int32_t>> by_turn;
    for (const std::vector<Part>& parts : inner) {
      for (const Part& part : parts) {
        by_turn[part.turn].first.push_back(part.draft);
        by_turn[part.turn].second += part.size;
      }
    }
    const int32_t largest =
        std::ranges::max_element(by_turn, {}, [](const auto& entry) { return entry.second.second; })->first;
    tree_[draft].children = {};
    const DraftTree::Draft pattern = tree_[draft];
    std::vector<Part> parts;
    for (auto& [turn, content] : by_turn) {
      const Id id = turn == largest ? draft : tree_.add_group(pattern.kind, {}, {});
      tree_[id] = pattern;
      tree_.set_children(id, std::move(content.first));
      if (suspects_.contains({pattern.depth, draft})) suspect(id);
      parts.push_back({turn, id, content.second});
    }
    return parts;
  }

  void untangle(Id group) {
    std::vector<Id> children = tree_[group].children;
    fragment_of_.resize(tree_.size(), -1);
    fragments_.clear();
    for (const Id child : children) add_fragment(child, fragment_count());
    const std::vector<Arc> links = links_on_cycles(group);
    std::vector<Arc> arcs = arcs_between(links, fragment_of_);
    while (break_up_cycles(arcs)) arcs = arcs_between(links, fragment_of_);
    walk(group, [&](Id id) { fragment_of_[id] = -1; });
    if (fragments_.size() == children.size()) return;

    std::vector<int32_t> owners;
    owners.reserve(fragments_.size());
    for (const Fragment& fragment : fragments_) owners.push_back(fragment.owner);
    const std::vector<int32_t> turns = TurnTaker(owners, std::move(arcs)).run();
    std::vector<std::vector<Part>> parts(fragments_.size());
    for (int32_t index = fragment_count(); index-- > 0;) {
      const auto [draft, owner, size, first_inner] = fragments_[index];
      parts[index] = first_inner < 0
                         ? std::vector<Part>{{turns[index], draft, size}}
                         : reassemble(draft, std::span(parts).subspan(first_inner, tree_[draft].children.size()));
    }

    std::unordered_set<std::string> labels;
    for (const Id child : children) labels.insert(tree_[child].label);
    for (size_t index = 0, count = children.size(); index < count; ++index) {
      int number = 1;
      for (const Part& part : parts[index]) {
        if (part.draft == children[index]) continue;
        do {
          tree_[part.draft].label = fmt::format("{} ({})", tree_[children[index]].label, ++number);
        } while (!labels.insert(tree_[part.draft].label).second);
        children.push_back(part.draft);
      }
    }
    tree_.set_children(group, std::move(children));
  }

  DraftTree& tree_;
  Id first_copy_;
  Neighbours sources_;                         ///< Per draft of an op.
  std::set<std::pair<int32_t, Id>> suspects_;  ///< Groups whose children may form a cycle, after their depths.
  std::vector<Fragment> fragments_;
  std::vector<int32_t> fragment_of_;  ///< Per draft; -1 outside the group at hand.
  std::vector<Id> stack_;
};

}  // namespace

bool split_reentered_groups(DraftTree& tree, const SiblingFlow& flow) {
  std::vector<Arc> arcs;
  for (const SiblingFlow::Links* links : {&flow.users, &flow.waiters}) {
    for (Id id = 0; id < tree.size(); ++id) {
      for (const Id other : (*links)[id]) arcs.push_back({id, other});
    }
  }
  const std::vector<int32_t> cycles = find_cycles(tree.size(), arcs);
  if (std::ranges::max(cycles) == kNoCycle) return false;
  Splitter splitter(tree);
  for (Id id = 0; id < tree.size(); ++id) {
    if (cycles[id] == id) splitter.suspect(tree[id].parent);
  }
  return splitter.run();
}

}  // namespace tracescope::inline viz
