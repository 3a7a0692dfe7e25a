#include "viz/outline/view_state.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace tracescope::inline viz {
namespace {

// A wrapper has few siblings, and holds this share of its parent's ops. Beside other groups it must hold nearly all,
// or the largest layer of a model would open.
constexpr double kLoneWrapperShare = 0.4;
constexpr double kWrapperShare = 0.98;
// A model's backbone opens beside a head of so few boxes, which would be a picture of nothing.
constexpr double kBackboneShare = 0.75;
constexpr size_t kMostBoxesWithBackbone = 4;
constexpr size_t kMostWrapperSiblings = 16;

/// In a model's first picture, parts and layers are the subject. A layer opens only if it is too large to be one.
bool is_subject(const Outline& outline, ItemId id) {
  constexpr int32_t kLargestLayer = 60;
  const Item& item = outline.item(id);
  if (item.part) return true;
  if (!outline.draws_model() || item.layer == kNoLayer) return false;
  const auto inside = std::span(outline.items()).subspan(id, item.end - id);
  if (outline.facts().is_training())
    return std::ranges::none_of(inside, [](const Item& inner) { return inner.part.has_value(); });
  return !outline.facts().layers()[item.layer].is_model && item.op_count <= kLargestLayer;
}

ItemId wrapper_inside(const Outline& outline, ItemId group) {
  std::vector<ItemId> children = outline.children(group);
  std::erase_if(children, [&](ItemId id) {
    return !outline.item(id).is_group() && outline.terminal_at(outline.item(id).op) != nullptr;
  });
  if (children.empty() || (children.size() > kMostWrapperSiblings && outline.item(group).kind != ItemKind::kRepeat))
    return kNoItem;
  if (outline.item(group).kind == ItemKind::kRepeat)
    return outline.item(children[0]).is_group() && !is_subject(outline, children[0]) ? children[0] : kNoItem;

  // Chips and a call's parameters take no room, so weigh the boxes that hold stored ops.
  int64_t total = 0;
  int group_count = 0;
  size_t box_count = 0;
  ItemId largest = kNoItem;
  const auto weight = [&](ItemId id) -> int64_t {
    return outline.item(id).is_group() ? outline.item(id).op_count : std::min(outline.item(id).op_count, 1);
  };
  const auto stands_aside = [&](ItemId id) { return outline.item(id).part && !outline.facts().is_training(); };
  for (const ItemId child : children) {
    if (stands_aside(child)) continue;
    total += weight(child);
    ++box_count;
    if (!outline.item(child).is_group()) continue;
    ++group_count;
    if (largest == kNoItem || weight(child) > weight(largest)) largest = child;
  }
  if (largest == kNoItem || is_subject(outline, largest)) return kNoItem;
  const bool is_backbone =
      outline.draws_model() && !outline.facts().is_training() && box_count <= kMostBoxesWithBackbone;
  const double needed_share = group_count == 1 ? kLoneWrapperShare : is_backbone ? kBackboneShare : kWrapperShare;
  return static_cast<double>(weight(largest)) >= needed_share * static_cast<double>(total) ? largest : kNoItem;
}

/// Names each group by its path, and those that share one also by their order.
class GroupKeys {
 public:
  std::string next(const Outline& outline, ItemId group) {
    const std::string path = outline.path(group);
    return path + '\n' + std::to_string(counts_[path]++);
  }

 private:
  std::unordered_map<std::string, int> counts_;
};

bool is_path_of(std::string_view name, std::string_view path, bool is_whole) {
  if (is_whole) return path == name;
  return path.size() > name.size() && path.ends_with(name) && path[path.size() - name.size() - 1] == '/';
}

std::vector<ItemId> groups_of_scope(const Outline& outline, std::string_view name, bool is_whole) {
  const std::vector<GraphScope>& scopes = outline.scopes();
  std::vector<bool> is_drawn(scopes.size());
  for (const Item& item : outline.items()) {
    if (item.scope != kNoScope) is_drawn[item.scope] = true;
  }
  std::vector<bool> is_wanted(scopes.size());
  for (ScopeId id = 1; id < std::ssize(scopes); ++id) {
    if (!name.ends_with(scope_label(scopes[id].name)) || !is_path_of(name, outline.scope_path(id), is_whole)) continue;
    ScopeId shown = id;
    while (!is_drawn[shown]) shown = scopes[shown].parent;
    is_wanted[shown] = true;
  }
  std::vector<ItemId> found;
  for (ItemId id = 0; id < std::ssize(outline.items()); ++id) {
    const Item& item = outline.item(id);
    const bool is_section = item.scope == kNoScope && item.is_group() && name.ends_with(item.label);
    if (is_section ? is_path_of(name, outline.path(id), is_whole) : item.scope != kNoScope && is_wanted[item.scope])
      found.push_back(id);
  }
  return found;
}

std::vector<ItemId> groups_drawn_as(const Outline& outline, std::string_view name, bool is_whole) {
  std::vector<ItemId> found;
  for (ItemId id = 1; outline.draws_model() && id < std::ssize(outline.items()); ++id) {
    const Item& item = outline.item(id);
    if (item.is_group() && name.ends_with(item.label) && is_path_of(name, outline.drawn_path(id), is_whole))
      found.push_back(id);
  }
  return found;
}

/// A section inside a wrapper has a longer path when the wrapper is drawn.
std::string_view without_wrappers(const Outline& outline, std::string_view name) {
  for (ScopeId id = 1, outer = 0; id < std::ssize(outline.scopes()); ++id) {
    const GraphScope& scope = outline.scopes()[id];
    if (!scope.is_wrapper || !name.starts_with(scope_label(scope.name) + "/") || scope.parent < outer) continue;
    name.remove_prefix(scope_label(scope.name).size() + 1);
    outer = id;
  }
  return name;
}

}  // namespace

ViewState ViewState::to_depth(const Outline& outline, int depth) {
  ViewState view;
  for (const Item& item : outline.items()) view.open_.push_back(item.is_group() && item.depth <= depth);
  return view;
}

ViewState ViewState::first_picture(const Outline& outline) {
  ViewState view = to_depth(outline, 0);
  if (!outline.has_focus()) {
    view.open_through_wrappers(outline, kRootItem);
    return view;
  }
  // A focus opens level by level, for as long as that leaves it small.
  constexpr int kMostBoxesInFocus = 120;
  std::map<int, std::vector<ItemId>> levels;
  for (ItemId id = 1; outline.is_in_focus(id); ++id) levels[outline.item(id).depth].push_back(id);
  int64_t box_count = 0;
  for (const auto& [depth, items] : levels) {
    box_count += std::ssize(items);
    if (box_count > kMostBoxesInFocus && depth > 2) break;
    for (const ItemId id : items) view.open_[outline.item(id).parent] = true;
  }
  return view;
}

ViewState ViewState::carried_over(const Outline& outline, const Outline& earlier_outline, const ViewState& earlier) {
  std::unordered_map<std::string, bool> was_open;
  GroupKeys earlier_keys;
  for (ItemId id = 1; id < std::ssize(earlier_outline.items()); ++id) {
    const Item& item = earlier_outline.item(id);
    if (item.is_group() && earlier.is_open(item.parent))
      was_open[earlier_keys.next(earlier_outline, id)] = earlier.is_open(id);
  }
  ViewState view = first_picture(outline);
  GroupKeys keys;
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (!outline.item(id).is_group() || !view.is_open(outline.item(id).parent)) continue;
    if (const auto known = was_open.find(keys.next(outline, id)); known != was_open.end())
      view.open_[id] = known->second;
  }
  return view;
}

void ViewState::set_open(const Outline& outline, ItemId item, bool open) {
  if (item != kRootItem && outline.item(item).is_group()) open_[item] = open;
}

void ViewState::open_through_wrappers(const Outline& outline, ItemId group) {
  for (; group != kNoItem; group = wrapper_inside(outline, group)) set_open(outline, group, true);
}

void ViewState::reveal(const Outline& outline, ItemId item) {
  for (ItemId outer = outline.item(item).parent; outer != kNoItem; outer = outline.item(outer).parent)
    open_[outer] = true;
}

ItemId ViewState::visible_item(const Outline& outline, ItemId item) const {
  for (ItemId outer = outline.item(item).parent; outer != kNoItem; outer = outline.item(outer).parent) {
    if (!open_[outer]) item = outer;
  }
  return item;
}

std::vector<ItemId> find_groups(const Outline& outline, std::string_view name) {
  if (name.ends_with('/')) name.remove_suffix(1);
  std::vector<ItemId> found = groups_of_scope(outline, name, true);
  if (found.empty()) found = groups_drawn_as(outline, name, true);
  if (found.empty()) found = groups_drawn_as(outline, name, false);
  if (found.empty()) found = groups_of_scope(outline, name, false);
  if (found.empty()) found = groups_drawn_as(outline, without_wrappers(outline, name), true);
  // A layer's name is also that of the scopes that hold its initialisers and its gradient.
  const auto is_no_layer = [&](ItemId id) { return outline.item(id).layer == kNoLayer; };
  if (!std::ranges::all_of(found, is_no_layer)) std::erase_if(found, is_no_layer);
  return found;
}

}  // namespace tracescope::inline viz
