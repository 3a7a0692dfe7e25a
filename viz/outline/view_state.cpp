#include "viz/outline/view_state.h"

#include <map>
#include <unordered_map>

namespace tracescope {
namespace {

// A wrapper has few siblings, and holds this share of its parent's ops. Beside other groups it must hold nearly all,
// or the largest layer of a model would open.
constexpr double kLoneWrapperShare = 0.4;
constexpr double kWrapperShare = 0.98;
constexpr size_t kMostWrapperSiblings = 16;

ItemId wrapper_inside(const Outline& outline, ItemId group) {
  const std::vector<ItemId> children = outline.children(group);
  if (children.empty() || (children.size() > kMostWrapperSiblings && outline.item(group).kind != ItemKind::kRepeat))
    return kNoItem;
  if (outline.item(group).kind == ItemKind::kRepeat)
    return outline.item(children[0]).is_group() ? children[0] : kNoItem;

  // Chips and a call's parameters take no room, so weigh the boxes that hold stored ops.
  int64_t total = 0;
  int group_count = 0;
  ItemId largest = kNoItem;
  const auto weight = [&](ItemId id) -> int64_t {
    return outline.item(id).is_group() ? outline.item(id).op_count : std::min(outline.item(id).op_count, 1);
  };
  for (const ItemId child : children) {
    total += weight(child);
    if (!outline.item(child).is_group()) continue;
    ++group_count;
    if (largest == kNoItem || weight(child) > weight(largest)) largest = child;
  }
  if (largest == kNoItem) return kNoItem;
  const double needed_share = group_count == 1 ? kLoneWrapperShare : kWrapperShare;
  return static_cast<double>(weight(largest)) >= needed_share * static_cast<double>(total) ? largest : kNoItem;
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
  for (ItemId id = 1; id < std::ssize(earlier_outline.items()); ++id) {
    const Item& item = earlier_outline.item(id);
    if (item.is_group() && earlier.is_open(item.parent)) was_open[earlier_outline.path(id)] = earlier.is_open(id);
  }
  ViewState view = first_picture(outline);
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (!outline.item(id).is_group() || !view.is_open(outline.item(id).parent)) continue;
    if (const auto known = was_open.find(outline.path(id)); known != was_open.end()) view.open_[id] = known->second;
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
  std::vector<ItemId> exact;
  std::vector<ItemId> by_ending;
  const std::string ending = "/" + std::string(name);
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (!outline.item(id).is_group() || !name.ends_with(outline.item(id).label)) continue;
    const std::string path = outline.path(id);
    if (path == name) exact.push_back(id);
    if (path.ends_with(ending)) by_ending.push_back(id);
  }
  return exact.empty() ? by_ending : exact;
}

}  // namespace tracescope
