#include "app/workspace/view_request.h"

#include <fmt/core.h>

#include "formats/text.h"
#include "viz/change_marks.h"
#include "viz/focus.h"

namespace tracescope {

OpId require_op(const FlatGraph& flat, const std::string& path) {
  std::vector<OpId> by_own_name;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (path.ends_with(flat.node(op).name) && flat.path(op) == path) return op;
    if (flat.node(op).name == path) by_own_name.push_back(op);
  }
  if (!by_own_name.empty()) return by_own_name[0];
  std::vector<std::string> paths;
  for (OpId op = 0; op < flat.size(); ++op) paths.push_back(flat.path(op));
  throw UsageError(fmt::format("there is no op '{}'; did you mean {}?", path, nearest_names(path, paths)));
}

std::shared_ptr<const Outline> outline_of(const GraphEntry& entry, const Presentation& presentation) {
  const Simplifications& simplifications = presentation.simplifications;
  auto flat = std::make_shared<FlatGraph>(entry.module->get(), entry.graph(), simplifications.open_calls);
  std::vector<bool> focus;
  if (presentation.focus.size() == 1) {
    focus = neighbourhood(*flat, fold_constants_and_reads(*flat, simplifications.fold),
                          require_op(*flat, presentation.focus[0]), presentation.focus_distance);
  } else if (!presentation.focus.empty()) {
    focus = paths_between(*flat, require_op(*flat, presentation.focus[0]), require_op(*flat, presentation.focus[1]));
  }
  return std::make_shared<Outline>(std::move(flat), simplifications, focus);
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
  if (!request.depth && request.presentation.color_by == ColorBy::kChange) reveal_changes(outline, view);
  for (const std::string& name : request.expand) {
    for (const ItemId group : require_groups(outline, name)) {
      view.reveal(outline, group);
      view.open_through_wrappers(outline, group);
    }
  }
  return view;
}

}  // namespace tracescope
