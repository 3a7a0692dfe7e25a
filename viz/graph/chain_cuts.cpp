#include "viz/graph/chain_cuts.h"

#include <algorithm>
#include <numeric>

namespace tracescope::inline viz {
namespace {

constexpr int32_t kLongestPeriod = 1000;
constexpr int32_t kFewestRepeats = 4;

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

}  // namespace tracescope::inline viz
