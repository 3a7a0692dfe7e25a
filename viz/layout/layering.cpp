#include "viz/layout/layering.h"

#include <algorithm>
#include <limits>

namespace tracescope::inline viz {
namespace {

/// Sources before their users. When only cycles are left, the lowest-numbered node goes next, since the program made
/// it first.
std::vector<int32_t> positions_in_flow(int32_t count, const std::vector<std::vector<int32_t>>& users) {
  std::vector<int32_t> waiting(count);
  for (const auto& list : users) {
    for (const int32_t user : list) ++waiting[user];
  }
  std::vector<int32_t> ready;
  for (int32_t node = count; node-- > 0;) {
    if (waiting[node] == 0) ready.push_back(node);
  }
  std::vector<int32_t> positions(count, -1);
  for (int32_t position = 0, lowest_left = 0; position < count; ++position) {
    while (positions[lowest_left] >= 0) ++lowest_left;
    if (ready.empty()) ready.push_back(lowest_left);
    const int32_t node = ready.back();
    ready.pop_back();
    positions[node] = position;
    for (const int32_t user : users[node]) {
      if (--waiting[user] == 0 && positions[user] < 0) ready.push_back(user);
    }
  }
  return positions;
}

}  // namespace

std::vector<int32_t> assign_rows(int32_t count, std::span<const Arc> arcs) {
  std::vector<std::vector<int32_t>> below(count);
  for (const Arc& arc : arcs) {
    if (arc.from != arc.to) below[arc.from].push_back(arc.to);
  }
  const std::vector<int32_t> positions = positions_in_flow(count, below);
  std::vector<int32_t> order(count);
  for (int32_t node = 0; node < count; ++node) order[positions[node]] = node;

  std::vector<int32_t> above_count(count);
  for (auto& list : below) list.clear();
  for (const Arc& arc : arcs) {
    if (arc.from == arc.to) continue;
    const bool is_forward = positions[arc.from] < positions[arc.to];
    below[is_forward ? arc.from : arc.to].push_back(is_forward ? arc.to : arc.from);
    ++above_count[is_forward ? arc.to : arc.from];
  }

  std::vector<int32_t> rows(count);
  for (const int32_t node : order) {
    for (const int32_t lower : below[node]) rows[lower] = std::max(rows[lower], rows[node] + 1);
  }
  // So far each node is as high as it can be. Let it sink to its users where that lengthens no more arcs than it
  // shortens; a side branch then follows down as a whole.
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (below[*node].empty() || std::ssize(below[*node]) < above_count[*node]) continue;
    int32_t highest_user = std::numeric_limits<int32_t>::max();
    for (const int32_t lower : below[*node]) highest_user = std::min(highest_user, rows[lower]);
    rows[*node] = highest_user - 1;
  }
  return rows;
}

}  // namespace tracescope::inline viz
