#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viz/outline/outline.h"

namespace tracescope::inline viz {

/// Which groups of one outline are open. A group inside a closed one remembers its own state.
class ViewState {
 public:
  /// Open down to `depth` levels; 0 closes everything.
  static ViewState to_depth(const Outline& outline, int depth);
  /// Closed, but for wrappers that hold nearly everything, so that the picture shows where the work is.
  /// With a focus, what is in it is open.
  static ViewState first_picture(const Outline& outline);
  /// The state that `earlier` had in another outline, for the groups that have the same path in both.
  static ViewState carried_over(const Outline& outline, const Outline& earlier_outline, const ViewState& earlier);

  bool is_open(ItemId item) const { return open_[item]; }
  /// Has no effect on ops and the root.
  void set_open(const Outline& outline, ItemId item, bool open);
  /// Opens a group, and with it any wrapper that is all there is to see inside.
  void open_through_wrappers(const Outline& outline, ItemId group);
  /// Opens every group around the item.
  void reveal(const Outline& outline, ItemId item);

  /// The item itself, or the outermost closed group around it.
  ItemId visible_item(const Outline& outline, ItemId item) const;

  bool operator==(const ViewState&) const = default;

 private:
  std::vector<bool> open_;
};

/// The groups whose path, in the graph or as drawn, is `name`, or failing that ends with it. For a scope that has no
/// frame, the group that shows its contents, which may be the root. Where some are layers, only those.
std::vector<ItemId> find_groups(const Outline& outline, std::string_view name);

}  // namespace tracescope::inline viz
