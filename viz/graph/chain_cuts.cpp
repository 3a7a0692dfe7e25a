#include "viz/graph/chain_cuts.h"

#include <algorithm>
#include <numeric>

namespace tracescope {
namespace {

constexpr int32_t kLongestPeriod = 1000;
constexpr int32_t kFewestRepeats = 4;

class Neighbours {
 public:
  Neighbours(int32_t count, std::span<const Arc> arcs, bool incoming) : starts_(count + 1) {
    for (const Arc& arc : arcs) sorted_.push_back(incoming ? Arc{arc.to, arc.from} : arc);
    std::ranges::sort(sorted_);
    for (const Arc& arc : sorted_) ++starts_[arc.from + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  /// The neighbour is each arc's `to`.
  std::span<const Arc> of(int32_t member) const {
    return {sorted_.data() + starts_[member], sorted_.data() + starts_[member + 1]};
  }

 private:
  std::vector<Arc> sorted_;
  std::vector<int32_t> starts_;
};

/// The stretch around `probe` in which everything equals what comes `period` later.
Repetition grow_repetition(std::span<const uint64_t> kinds, std::span<const int32_t> widths, int32_t probe,
                           int32_t period) {
  const auto size = static_cast<int32_t>(kinds.size());
  int32_t begin = probe;
  int32_t end = probe + period;
  while (begin > 0 && kinds[begin - 1] == kinds[begin - 1 + period]) --begin;
  while (end < size && kinds[end] == kinds[end - period]) ++end;
  if (end - begin < kFewestRepeats * period) return {};
  // Judge each alignment in the middle, where the ends cannot disturb it.
  const int32_t middle = begin + (end - begin) / period / 2 * period;
  const auto shift =
      static_cast<int32_t>(std::ranges::min_element(widths.subspan(middle, period)) - widths.begin()) - middle;
  return {begin + shift, period, (end - begin - shift) / period};
}

}  // namespace

std::vector<int32_t> dataflow_order(int32_t count, std::span<const Arc> arcs) {
  const Neighbours sources(count, arcs, true);
  const Neighbours users(count, arcs, false);
  std::vector<int32_t> order;
  std::vector<bool> is_entered(count);
  std::vector<int32_t> waiting(count);
  for (const Arc& arc : arcs) ++waiting[arc.to];

  const auto emit = [&](int32_t member) {
    order.push_back(member);
    // A dead end stays beside its last source, instead of trailing an edge to the end of the order.
    for (const Arc& use : users.of(member)) {
      if (--waiting[use.to] == 0 && users.of(use.to).empty() && !is_entered[use.to]) {
        is_entered[use.to] = true;
        order.push_back(use.to);
      }
    }
  };
  const auto visit = [&](int32_t root) {
    if (is_entered[root]) return;
    is_entered[root] = true;
    for (std::vector<std::pair<int32_t, size_t>> path = {{root, 0}}; !path.empty();) {
      const auto [member, next] = path.back();
      if (next == sources.of(member).size()) {
        emit(member);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      const int32_t source = sources.of(member)[next].to;
      if (!is_entered[source]) path.emplace_back(source, 0);
      is_entered[source] = true;
    }
  };
  for (int32_t member = 0; member < count; ++member) {
    if (users.of(member).empty()) visit(member);
  }
  for (int32_t member = count; member-- > 0;) visit(member);
  return order;
}

std::vector<int32_t> cut_widths(int32_t count, std::span<const Arc> arcs) {
  std::vector<int32_t> reach(count);
  for (const Arc& arc : arcs) {
    const auto [first, last] = std::minmax(arc.from, arc.to);
    reach[first] = std::max(reach[first], last);
  }
  std::vector<int32_t> widths(count + 1);
  for (int32_t position = 0; position < count; ++position) {
    if (reach[position] <= position) continue;
    ++widths[position + 1];
    --widths[reach[position] + 1];
  }
  std::partial_sum(widths.begin(), widths.end(), widths.begin());
  return widths;
}

std::optional<Repetition> find_repetition(std::span<const uint64_t> kinds, std::span<const int32_t> widths) {
  const auto size = static_cast<int32_t>(kinds.size());
  for (const int32_t probe : {size / 2, size / 4, size / 4 * 3}) {
    for (int32_t period = 1; period <= kLongestPeriod && period * kFewestRepeats <= size && probe + period < size;
         ++period) {
      if (kinds[probe] != kinds[probe + period]) continue;
      const Repetition found = grow_repetition(kinds, widths, probe, period);
      if (found.count >= kFewestRepeats && found.count * found.period * 5 >= size * 2) return found;
    }
  }
  return std::nullopt;
}

std::vector<int32_t> spaced_cuts(std::span<const int64_t> costs, int32_t spacing) {
  const auto end = static_cast<int32_t>(costs.size()) - 1;
  std::vector<int32_t> cuts = {0};
  while (end - cuts.back() > spacing * 3 / 2) {
    const int32_t ideal = cuts.back() + spacing;
    int32_t best = ideal;
    for (int32_t cut = ideal - spacing / 2; cut <= std::min(ideal + spacing / 2, end - spacing / 2); ++cut) {
      if (std::pair(costs[cut], std::abs(cut - ideal)) < std::pair(costs[best], std::abs(best - ideal))) best = cut;
    }
    cuts.push_back(best);
  }
  cuts.push_back(end);
  return cuts;
}

}  // namespace tracescope
