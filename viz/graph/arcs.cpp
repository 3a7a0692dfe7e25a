#include "viz/graph/arcs.h"

#include <algorithm>
#include <numeric>

#include "viz/graph/disjoint_sets.h"

namespace tracescope::inline viz {

Neighbours::Neighbours(int32_t count, std::span<const Arc> arcs, bool incoming)
    : sorted_(arcs.size()), starts_(count + 1) {
  for (const Arc& arc : arcs) ++starts_[incoming ? arc.to : arc.from];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const Arc& arc : arcs) sorted_[--starts_[incoming ? arc.to : arc.from]] = incoming ? arc.from : arc.to;
  for (int32_t member = 0; member < count; ++member)
    std::sort(sorted_.begin() + starts_[member], sorted_.begin() + starts_[member + 1]);
}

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
    for (const int32_t user : users.of(member)) {
      if (--waiting[user] == 0 && users.of(user).empty() && !is_entered[user]) {
        is_entered[user] = true;
        order.push_back(user);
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
      const int32_t source = sources.of(member)[next];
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

std::vector<int32_t> ranks_in(std::span<const int32_t> order) {
  std::vector<int32_t> ranks(order.size());
  for (int32_t rank = 0; rank < std::ssize(order); ++rank) ranks[order[rank]] = rank;
  return ranks;
}

std::vector<Arc> arcs_between(std::span<const Arc> arcs, std::span<const int32_t> set_of) {
  std::vector<Arc> between;
  for (const Arc& arc : arcs) {
    const Arc joined{set_of[arc.from], set_of[arc.to]};
    if (joined.from != joined.to && joined.from >= 0 && joined.to >= 0) between.push_back(joined);
  }
  return between;
}

// Tarjan's strongly connected components.
std::vector<int32_t> find_cycles(int32_t count, std::span<const Arc> arcs) {
  const Neighbours users(count, arcs, false);
  std::vector<int32_t> cycles(count, kNoCycle);
  // The lowest place in `open` that a member is known to reach: -1 before its visit, and `count` once it is settled.
  std::vector<int32_t> lowest(count, -1);
  std::vector<int32_t> open;
  struct Visit {
    int32_t member;
    int32_t place;
    size_t next;
  };
  std::vector<Visit> path;
  const auto enter = [&](int32_t member) {
    lowest[member] = static_cast<int32_t>(open.size());
    path.push_back({member, lowest[member], 0});
    open.push_back(member);
  };
  for (int32_t root = 0; root < count; ++root) {
    if (lowest[root] < 0) enter(root);
    while (!path.empty()) {
      const auto [member, place, next] = path.back();
      if (next < users.of(member).size()) {
        const int32_t user = users.of(member)[next];
        if (lowest[user] < 0) {
          enter(user);
        } else {
          lowest[member] = std::min(lowest[member], lowest[user]);
          ++path.back().next;
        }
        continue;
      }
      path.pop_back();
      if (lowest[member] < place) continue;
      for (const int32_t settled : std::span(open).subspan(place)) {
        lowest[settled] = count;
        if (open.back() != member) cycles[settled] = member;
      }
      open.resize(place);
    }
  }
  return cycles;
}

std::vector<Island> find_islands(int32_t count, std::span<const Arc> arcs, std::span<const Arc> ties,
                                 std::span<const int32_t> loners) {
  // One bit per loner: its own, and per member those that it leads to on a cycle of islands.
  std::vector<uint32_t> own_bit(count);
  std::vector<uint32_t> leads_to(count);
  for (size_t index = 0; index < loners.size(); ++index) own_bit[loners[index]] = uint32_t{1} << index;

  std::vector<Island> islands;
  std::vector<int32_t> island_of(count);
  const auto connect = [&] {
    DisjointSets sets(count);
    for (const std::span<const Arc> links : {arcs, ties}) {
      for (const auto [from, to] : links) {
        if (own_bit[from] == 0 && own_bit[to] == 0 && leads_to[from] == leads_to[to]) sets.join(from, to);
      }
    }
    islands.clear();
    for (std::vector<int32_t>& members : sets.sets()) {
      for (const int32_t member : members) island_of[member] = static_cast<int32_t>(islands.size());
      islands.push_back({std::move(members)});
    }
    return arcs_between(arcs, island_of);
  };
  std::vector<Arc> between = connect();
  if (between.empty()) return islands;

  const std::vector<int32_t> cycles = find_cycles(static_cast<int32_t>(islands.size()), between);
  if (std::ranges::max(cycles) != kNoCycle) {
    const Neighbours users(count, arcs, false);
    const std::vector<int32_t> order = dataflow_order(count, arcs);
    for (auto member = order.rbegin(); member != order.rend(); ++member) {
      const int32_t cycle = cycles[island_of[*member]];
      for (const int32_t user : users.of(*member)) {
        if (cycle != kNoCycle && cycles[island_of[user]] == cycle) leads_to[*member] |= leads_to[user] | own_bit[user];
      }
    }
    between = connect();
  }
  const auto island_count = static_cast<int32_t>(islands.size());
  const Neighbours sources(island_count, between, true);
  for (const int32_t island : dataflow_order(island_count, between)) {
    for (const int32_t source : sources.of(island))
      islands[island].level = std::max(islands[island].level, islands[source].level + 1);
  }
  return islands;
}

}  // namespace tracescope::inline viz
