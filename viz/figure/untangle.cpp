#include "viz/figure/untangle.h"

#include <algorithm>

namespace tracescope::inline viz {

void absorb_detours(const Subject& subject, const std::vector<bool>& is_loose, std::vector<PartId>& part_of) {
  // A loose op's home is the one box that all its data comes from.
  std::vector<PartId> homes(part_of.size(), kNoPart);
  for (const OpId op : subject.ops_in_order()) {
    const auto feeders = subject.feeders(op);
    if (!is_loose[part_of[op]]) {
      homes[op] = part_of[op];
    } else if (!feeders.empty() &&
               std::ranges::all_of(feeders, [&](OpId f) { return homes[f] == homes[feeders[0]]; })) {
      homes[op] = homes[feeders[0]];
    }
  }
  for (auto op = subject.ops_in_order().rbegin(); op != subject.ops_in_order().rend(); ++op) {
    for (const OpId feeder : subject.feeders(*op)) {
      if (homes[feeder] == part_of[*op]) part_of[feeder] = part_of[*op];
    }
  }
}

std::vector<PartId> split_cycles(const Subject& subject, PartId part_count, std::vector<PartId>& part_of) {
  // A box is done once all that feeds it is. When none can be, the earliest ops that another box waits for are split
  // off.
  std::vector<std::vector<OpId>> members(part_count);
  std::vector<std::vector<PartId>> waiting(part_of.size());
  std::vector<int32_t> awaited(part_count);
  for (const OpId op : subject.ops_in_order()) {
    members[part_of[op]].push_back(op);
    for (const OpId feeder : subject.feeders(op)) {
      if (part_of[feeder] == part_of[op]) continue;
      waiting[feeder].push_back(part_of[op]);
      ++awaited[part_of[op]];
    }
  }
  std::vector<PartId> ready;
  for (PartId id = 0; id < part_count; ++id) {
    if (awaited[id] == 0) ready.push_back(id);
  }
  std::vector<bool> is_done(part_of.size());
  const auto finish = [&](OpId op) {
    if (is_done[op]) return;
    is_done[op] = true;
    for (const PartId user : waiting[op]) {
      if (--awaited[user] == 0) ready.push_back(user);
    }
  };
  std::vector<PartId> wholes;
  for (const OpId op : subject.ops_in_order()) {
    while (!ready.empty()) {
      const PartId id = ready.back();
      ready.pop_back();
      std::ranges::for_each(members[id], finish);
    }
    if (is_done[op] || waiting[op].empty()) continue;
    const PartId piece = part_count + static_cast<PartId>(wholes.size());
    wholes.push_back(part_of[op]);
    for (std::vector<OpId> pending = {op}; !pending.empty();) {
      const OpId next = pending.back();
      pending.pop_back();
      if (is_done[next]) continue;
      finish(next);
      part_of[next] = piece;
      pending.insert(pending.end(), subject.feeders(next).begin(), subject.feeders(next).end());
    }
  }
  return wholes;
}

}  // namespace tracescope::inline viz
