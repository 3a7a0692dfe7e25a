#include "app/workspace/view_request.h"

#include <fmt/core.h>

#include "formats/text.h"

namespace tracescope {

std::shared_ptr<const Outline> outline_of(const GraphEntry& entry, const Simplifications& simplifications) {
  auto flat = std::make_shared<FlatGraph>(entry.module->get(), entry.graph(), simplifications.open_calls);
  return std::make_shared<Outline>(std::move(flat), simplifications);
}

std::vector<ItemId> require_groups(const Outline& outline, const std::string& name) {
  std::vector<ItemId> groups = find_groups(outline, name);
  if (!groups.empty()) return groups;
  std::vector<std::string> paths;
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (outline.item(id).is_group()) paths.push_back(outline.path(id));
  }
  if (paths.empty()) throw UsageError(fmt::format("there is no scope '{}': this graph has no scopes", name));
  throw UsageError(fmt::format("there is no scope '{}'; did you mean {}?", name, nearest_names(name, paths)));
}

ViewState requested_view(const Outline& outline, const ViewRequest& request) {
  ViewState view = request.depth ? ViewState::to_depth(outline, *request.depth) : ViewState::first_picture(outline);
  for (const std::string& name : request.expand) {
    for (const ItemId group : require_groups(outline, name)) {
      view.reveal(outline, group);
      view.open_through_wrappers(outline, group);
    }
  }
  return view;
}

}  // namespace tracescope
