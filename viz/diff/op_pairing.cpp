#include "viz/diff/op_pairing.h"

#include <algorithm>
#include <bit>
#include <future>
#include <optional>
#include <unordered_map>

#include "formats/graph/ops/op_table.h"
#include "viz/diff/surroundings.h"
#include "viz/graph/folding.h"

namespace tracescope::inline viz {
namespace {

/// Finds the keys that exactly one op on each side has.
class UniqueKeys {
 public:
  void reset(size_t most_keys) { slots_.assign(std::bit_ceil(2 * most_keys + 1), {}); }

  void add(size_t side, OpId op, uint64_t key) {
    size_t index = key & (slots_.size() - 1);
    while (slots_[index].is_used() && slots_[index].key != key) index = (index + 1) & (slots_.size() - 1);
    slots_[index].key = key;
    OpId& held = slots_[index].ops[side];
    held = held == kNoOp || held == op ? op : kSeveral;
  }

  template <typename Visit>
  void for_each_pair(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.ops[kBefore] >= 0 && slot.ops[kAfter] >= 0) visit(slot.ops[kBefore], slot.ops[kAfter]);
    }
  }

 private:
  static constexpr OpId kSeveral = -2;
  struct Slot {
    uint64_t key = 0;
    std::array<OpId, 2> ops = {kNoOp, kNoOp};

    bool is_used() const { return ops[kBefore] != kNoOp || ops[kAfter] != kNoOp; }
  };

  std::vector<Slot> slots_;
};

/// Every step pairs only ops that are still alone, so the surer evidence comes first.
class Matcher {
 public:
  explicit Matcher(const DiffSides& sides) : sides_(sides) {
    for (const size_t side : {kBefore, kAfter}) {
      pairing_.partners[side].assign(sides[side]->flat().size(), kNoOp);
      alone_[side] = sides[side]->ops();
    }
  }

  Pairing by_names() {
    pair_by_name_and_kind();
    spread();
    pair_replacements();
    return std::move(pairing_);
  }

  Pairing by_structure() {
    auto earlier = std::async(std::launch::async, [this] { return Surroundings(*sides_[kBefore]); });
    const Surroundings later(*sides_[kAfter]);
    const Surroundings first = earlier.get();
    around_ = {&first, &later};
    pair_interfaces();
    pair_unique([&](size_t side, OpId op) { return mix(whole(side, op), sides_[side]->name(op)); });
    pair_unique([&](size_t side, OpId op) { return whole(side, op); });
    pair_unique(
        [&](size_t side, OpId op) { return mix(around_[side]->above[op].kinds, around_[side]->below[op].kinds); });
    // That a constant has the same value says little.
    pair_unique([&](size_t side, OpId op) {
      return sides_[side]->inputs(op).empty() ? kNoKey : around_[side]->above[op].contents;
    });
    pair_unique([&](size_t side, OpId op) { return around_[side]->below[op].contents; });
    spread();
    pair_twins();
    pair_by_name_and_kind();
    spread();
    pair_replacements();
    return std::move(pairing_);
  }

 private:
  static constexpr uint64_t kNoKey = 0;

  uint64_t whole(size_t side, OpId op) const {
    return mix(around_[side]->above[op].contents, around_[side]->below[op].contents);
  }
  bool is_alone(size_t side, OpId op) const { return pairing_.partners[side][op] == kNoOp; }
  /// The op's number in the later graph, which is how the two sides can speak of the same one.
  OpId common_id(size_t side, OpId op) const { return side == kAfter ? op : pairing_.partners[kBefore][op]; }

  void pair(OpId before, OpId after) {
    if (!is_alone(kBefore, before) || !is_alone(kAfter, after)) return;
    pairing_.partners[kBefore][before] = after;
    pairing_.partners[kAfter][after] = before;
    paired_.push_back(before);
  }

  /// Returns whether both sides still have an op that is alone.
  bool forget_paired() {
    for (const size_t side : {kBefore, kAfter})
      std::erase_if(alone_[side], [&](OpId op) { return !is_alone(side, op); });
    return !alone_[kBefore].empty() && !alone_[kAfter].empty();
  }

  template <typename Key>
  void pair_unique(Key key_of) {
    if (!forget_paired()) return;
    keys_.reset(alone_[kBefore].size() + alone_[kAfter].size());
    for (const size_t side : {kBefore, kAfter}) {
      for (const OpId op : alone_[side]) {
        if (const uint64_t key = key_of(side, op); key != kNoKey) keys_.add(side, op, key);
      }
    }
    keys_.for_each_pair([this](OpId before, OpId after) { pair(before, after); });
  }

  void pair_by_name_and_kind() {
    pair_unique([&](size_t side, OpId op) { return mix(sides_[side]->name(op), sides_[side]->digest(op).kind); });
  }

  /// `x - y` is not `y - x` under other names. If the inputs, or the variables, are named alike, the names hold.
  void pair_interfaces() {
    enum Role : uint8_t { kInner, kInput, kVariable };
    std::array<std::vector<Role>, 2> roles;
    std::array<std::array<uint64_t, 3>, 2> sums{};
    for (const size_t side : {kBefore, kAfter}) {
      const FlatGraph& flat = sides_[side]->flat();
      roles[side].resize(flat.size(), kInner);
      for (const OpId op : alone_[side]) {
        if (!sides_[side]->inputs(op).empty()) continue;
        const bool is_input = flat.traits(op).is_input;
        roles[side][op] = is_variable(flat, op) ? kVariable : (is_input ? kInput : kInner);
        sums[side][roles[side][op]] += sides_[side]->name(op);
      }
    }
    pair_unique([&](size_t side, OpId op) {
      const Role role = roles[side][op];
      return role != kInner && sums[kBefore][role] == sums[kAfter][role] ? sides_[side]->name(op) : kNoKey;
    });
  }

  /// Pairs the neighbours of a pair that are alike by `likeness`, and are joined to it in the same way.
  template <typename Likeness>
  void pair_neighbours(OpId before, Likeness likeness) {
    const std::array ops = {before, pairing_.partners[kBefore][before]};
    for (const auto links_of : {&DiffSide::inputs, &DiffSide::consumers}) {
      const std::array links = {(sides_[kBefore]->*links_of)(ops[kBefore]), (sides_[kAfter]->*links_of)(ops[kAfter])};
      if (std::ranges::none_of(links[kBefore], [&](const DiffSide::Link& link) { return is_alone(kBefore, link.op); }))
        continue;
      keys_.reset(links[kBefore].size() + links[kAfter].size());
      for (const size_t side : {kBefore, kAfter}) {
        for (const DiffSide::Link& link : links[side]) {
          if (is_alone(side, link.op))
            keys_.add(side, link.op, mix(mix(link.slot, link.port), likeness(side, link.op)));
        }
      }
      keys_.for_each_pair([this](OpId earlier, OpId later) { pair(earlier, later); });
    }
  }

  /// Outwards from every pair. Equal neighbours go first, everywhere, before one that only has the same type.
  void spread() {
    while (loosely_spread_ < paired_.size()) {
      if (strictly_spread_ < paired_.size()) {
        pair_neighbours(paired_[strictly_spread_++], [&](size_t side, OpId op) {
          return mix(sides_[side]->content(op), sides_[side]->digest(op).shapes);
        });
      } else {
        pair_neighbours(paired_[loosely_spread_++],
                        [&](size_t side, OpId op) { return sides_[side]->digest(op).kind; });
      }
    }
  }

  /// Ops that nothing tells apart, as in like branches. Each choice spreads before the next, so that they agree.
  void pair_twins() {
    if (!forget_paired()) return;
    const auto key_of = [&](size_t side, OpId op) {
      const auto inputs = sides_[side]->data_inputs(op);
      return inputs.empty()
                 ? whole(side, op)
                 : mix(sides_[side]->digest(op).kind, common_id(side, inputs[0].op)) + around_[side]->below[op].kinds;
    };
    std::unordered_map<uint64_t, std::vector<OpId>> candidates;
    for (auto op = alone_[kAfter].rbegin(); op != alone_[kAfter].rend(); ++op)
      candidates[key_of(kAfter, *op)].push_back(*op);
    for (const OpId op : around_[kBefore]->order) {
      const auto found = is_alone(kBefore, op) ? candidates.find(key_of(kBefore, op)) : candidates.end();
      if (found == candidates.end()) continue;
      for (; is_alone(kBefore, op) && !found->second.empty(); found->second.pop_back()) pair(op, found->second.back());
      spread();
    }
  }

  /// An output that now comes a few ops later, or earlier, has no paired neighbour at all.
  void pair_moved() {
    constexpr int kFarthest = 8;
    pair_unique([&](size_t side, OpId op) {
      OpId anchor = op;
      for (int hops = 0; hops < kFarthest && is_alone(side, anchor) && !sides_[side]->data_inputs(anchor).empty();
           ++hops)
        anchor = sides_[side]->data_inputs(anchor)[0].op;
      return is_alone(side, anchor) ? kNoKey : mix(sides_[side]->content(op), common_id(side, anchor));
    });
    spread();
  }

  /// An op of another type under the same name, or between the same neighbours.
  void pair_replacements() {
    pair_moved();
    pair_unique([&](size_t side, OpId op) { return sides_[side]->name(op); });
    pair_unique([&](size_t side, OpId op) {
      uint64_t key = kNoKey;
      for (const DiffSide::Link& input : sides_[side]->data_inputs(op)) {
        if (is_alone(side, input.op)) continue;
        key = mix(mix(key + 1, common_id(side, input.op)), input.port);
      }
      uint64_t users = 0;
      for (const DiffSide::Link& user : sides_[side]->consumers(op)) {
        if (!user.is_control() && !is_alone(side, user.op)) users += mix(common_id(side, user.op) + 1, user.slot);
      }
      const bool has_known_users = users != 0 || sides_[side]->consumers(op).empty();
      return key != kNoKey && has_known_users ? mix(key, users) : kNoKey;
    });
    spread();
  }

  DiffSides sides_;
  std::array<const Surroundings*, 2> around_{};
  Pairing pairing_;
  std::array<std::vector<OpId>, 2> alone_;
  /// The earlier op of each pair, and how many of those have been spread from.
  std::vector<OpId> paired_;
  size_t strictly_spread_ = 0;
  size_t loosely_spread_ = 0;
  UniqueKeys keys_;
};

int64_t count_differences(const DiffSides& sides, const Pairing& pairing) {
  int64_t count = std::ssize(sides[kAfter]->ops());
  for (const OpId op : sides[kBefore]->ops()) {
    const OpId partner = pairing.partners[kBefore][op];
    if (partner == kNoOp) {
      ++count;
      continue;
    }
    const uint64_t shapes = sides[kBefore]->digest(op).shapes;
    const uint64_t later_shapes = sides[kAfter]->digest(partner).shapes;
    const bool is_same = sides[kBefore]->content(op) == sides[kAfter]->content(partner) &&
                         (shapes == later_shapes || shapes == 0 || later_shapes == 0) &&
                         !pairing.has_other_inputs(sides, op) && !pairing.has_other_controls(sides, op);
    count -= is_same ? 1 : 0;
  }
  return count;
}

}  // namespace

bool Pairing::has_other_inputs(const DiffSides& sides, OpId before) const {
  return !std::ranges::equal(sides[kBefore]->data_inputs(before), sides[kAfter]->data_inputs(partners[kBefore][before]),
                             [&](const DiffSide::Link& earlier, const DiffSide::Link& later) {
                               return partners[kBefore][earlier.op] == later.op && earlier.port == later.port;
                             });
}

bool Pairing::has_other_controls(const DiffSides& sides, OpId before) const {
  uint64_t balance = 0;
  for (const DiffSide::Link& input : sides[kBefore]->inputs(before))
    balance += input.is_control() ? mix(1, partners[kBefore][input.op]) : 0;
  for (const DiffSide::Link& input : sides[kAfter]->inputs(partners[kBefore][before]))
    balance -= input.is_control() ? mix(1, input.op) : 0;
  return balance != 0;
}

Pairing pair_ops(const DiffSides& sides) {
  Pairing by_names = Matcher(sides).by_names();
  const int64_t differences = count_differences(sides, by_names);
  // No pairing can do better than to leave only the surplus of one graph.
  if (differences == std::abs(std::ssize(sides[kBefore]->ops()) - std::ssize(sides[kAfter]->ops()))) return by_names;
  Pairing by_structure = Matcher(sides).by_structure();
  return count_differences(sides, by_structure) < differences ? std::move(by_structure) : std::move(by_names);
}

}  // namespace tracescope::inline viz
