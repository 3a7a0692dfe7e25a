#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// Every op of the shown graph and of the functions that it calls, as a table that sorts and filters.
class OpsTab {
 public:
  /// The workspace must have a scene.
  void draw(const Ui& ui);

 private:
  void count_types();
  void filter_rows();
  void sort_rows(const ImGuiTableColumnSortSpecs& order);
  void draw_counts(const Ui& ui);
  void draw_table(const Ui& ui);

  std::shared_ptr<const Outline> outline_;
  std::string filter_;
  std::string_view only_type_;
  std::vector<std::pair<std::string_view, int64_t>> type_counts_;
  int64_t called_count_ = 0;
  std::vector<OpId> rows_;
  bool needs_sort_ = false;
  OpId shown_selection_ = kNoOp;
};

}  // namespace tracescope::inline app
