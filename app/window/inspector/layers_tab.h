#pragma once

#include <array>
#include <memory>
#include <vector>

#include "app/window/context/ui.h"
#include "engine/analysis/layer_table.h"

namespace tracescope::inline app {

/// The model's layers, with their costs.
class LayersTab {
 public:
  void draw(const Ui& ui);

 private:
  void adopt(const std::shared_ptr<const ModelSummary>& summary, const Outline& outline);
  void sort_layers(const ImGuiTableColumnSortSpecs& order);
  /// With a profile, time takes the last column, since the pane has no room for another.
  bool is_time(size_t cost) const { return slowest_ > 0 && cost + 1 == largest_.size(); }
  /// -1 if the selection is in none.
  int32_t selected_row(const Ui& ui) const;
  void draw_layers(const Ui& ui);
  void draw_layer(const Ui& ui, int32_t index, bool is_selected) const;

  std::shared_ptr<const LayerTable> table_;
  std::vector<int32_t> order_;  ///< The table's rows, as they are listed.
  std::vector<ItemId> item_of_layer_;
  std::array<int64_t, 3> largest_{};  ///< Per column of costs.
  double slowest_ = 0;                ///< 0 without a profile.
  Selection shown_selection_;
  int32_t selected_ = -1;
  bool needs_sort_ = false;
};

}  // namespace tracescope::inline app
