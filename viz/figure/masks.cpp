#include "viz/figure/masks.h"

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include "formats/graph/topological_order.h"

namespace tracescope::inline viz {

std::vector<bool> bypass_masks(std::vector<Part>& parts, const std::vector<MaskUse>& uses) {
  const auto size = static_cast<PartId>(parts.size());
  const auto sources_of = [&](PartId id) { return std::span(parts[id].sources); };
  const std::vector<PartId> order = topological_order(size, sources_of, std::identity());
  std::vector<bool> may_be_mask(size);
  const auto has_data = [&](PartId id) {
    return !std::ranges::all_of(parts[id].sources, [&](PartId source) { return may_be_mask[source]; });
  };
  for (const PartId id : order) {
    may_be_mask[id] = uses[id] == MaskUse::kSource || uses[id] == MaskUse::kTest ||
                      (uses[id] == MaskUse::kStep && !parts[id].sources.empty() && !has_data(id));
  }
  const auto users = users_of(parts);
  std::vector<bool> is_mask(size);
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    is_mask[*id] = may_be_mask[*id] && uses[*id] != MaskUse::kSource && !users[*id].empty() &&
                   std::ranges::all_of(users[*id], [&](PartId user) {
                     return is_mask[user] || (uses[user] != MaskUse::kJoin && has_data(user));
                   });
  }
  for (const PartId id : order) {
    std::set<PartId> behind;
    std::erase_if(parts[id].sources, [&](PartId source) {
      if (is_mask[source]) behind.insert(parts[source].sources.begin(), parts[source].sources.end());
      return is_mask[source];
    });
    if (behind.empty()) continue;
    if (!is_mask[id]) {
      for (const PartId earlier : topological_order(size, parts[id].sources, sources_of, std::identity())) {
        // A mask that is an input of its own keeps its line to each part that takes it.
        if (parts[earlier].kind == PartKind::kTerminal &&
            !std::ranges::all_of(users[earlier], [&](PartId user) { return is_mask[user]; })) {
          behind.erase(earlier);
        }
      }
    }
    parts[id].sources.insert(parts[id].sources.end(), behind.begin(), behind.end());
  }
  return is_mask;
}

}  // namespace tracescope::inline viz
