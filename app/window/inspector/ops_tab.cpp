#include "app/window/inspector/ops_tab.h"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include <map>

#include "formats/facts/op_times.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

enum Column { kOrderColumn, kNameColumn, kTypeColumn, kOutputColumn, kColumnCount };

}  // namespace

void OpsTab::count_types() {
  const FlatGraph& flat = outline_->flat();
  std::map<std::string_view, int64_t> counts;
  called_count_ = 0;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!flat.is_stored(op)) continue;
    ++counts[flat.node(op).op];
    if (flat.instance_index(op) > 0) ++called_count_;
  }
  type_counts_.assign(counts.begin(), counts.end());
  std::ranges::stable_sort(type_counts_, std::greater(), &std::pair<std::string_view, int64_t>::second);
}

void OpsTab::filter_rows() {
  const FlatGraph& flat = outline_->flat();
  const std::string wanted = lowercased(filter_);
  const auto has_wanted = [&](std::string_view text) { return lowercased(text).find(wanted) != std::string::npos; };
  rows_.clear();
  for (OpId op = 0; op < flat.size(); ++op) {
    const Node& node = flat.node(op);
    if (!flat.is_stored(op) || (!only_type_.empty() && node.op != only_type_)) continue;
    if (wanted.empty() || has_wanted(node.name) || has_wanted(node.op)) rows_.push_back(op);
  }
  needs_sort_ = true;
}

void OpsTab::sort_rows(const ImGuiTableColumnSortSpecs& order) {
  const FlatGraph& flat = outline_->flat();
  std::ranges::sort(rows_);
  if (const auto& times = outline_->facts().times(); times && order.ColumnIndex == kOutputColumn) {
    std::ranges::stable_sort(rows_, {}, [&](OpId op) { return times->seconds[op]; });
  } else if (order.ColumnIndex != kOrderColumn) {
    std::ranges::stable_sort(
        rows_, {}, [&](OpId op) { return order.ColumnIndex == kNameColumn ? flat.node(op).name : flat.node(op).op; });
  }
  if (order.SortDirection == ImGuiSortDirection_Descending) std::ranges::reverse(rows_);
}

void OpsTab::draw_counts(const Ui& ui) {
  ImGui::SetNextItemWidth(-1);
  if (!ImGui::BeginCombo("##type", only_type_.empty() ? "All types" : "One type", ImGuiComboFlags_HeightLarge)) return;
  for (int index = -1; index < std::ssize(type_counts_); ++index) {
    const std::string_view type = index < 0 ? "" : type_counts_[index].first;
    if (ui.row(index, index < 0 ? "All types" : printable(type),
               index < 0 ? "" : with_commas(type_counts_[index].second), type == only_type_)) {
      only_type_ = type;
      filter_rows();
    }
  }
  ImGui::EndCombo();
}

void OpsTab::draw_table(const Ui& ui) {
  constexpr ImGuiTableFlags kFlags = ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_Sortable |
                                     ImGuiTableFlags_Resizable | ImGuiTableFlags_NoBordersInBody;
  // With a profile, time takes the place of the shape, which the tooltip still has.
  const OpTimes* times = outline_->facts().times().get();
  if (!ImGui::BeginTable(times != nullptr ? "timed ops" : "ops", kColumnCount, kFlags)) return;
  const FlatGraph& flat = outline_->flat();
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableSetupColumn(
      "#", ImGuiTableColumnFlags_WidthFixed | ImGuiTableColumnFlags_DefaultSort | ImGuiTableColumnFlags_NoResize,
      std::max(em(1.4F), ImGui::CalcTextSize(std::to_string(flat.size()).c_str()).x + em(0.2F)));
  ImGui::TableSetupColumn("Name", ImGuiTableColumnFlags_WidthStretch, 5.4F);
  ImGui::TableSetupColumn("Type", ImGuiTableColumnFlags_WidthStretch, 3.6F);
  ImGui::TableSetupColumn(
      times != nullptr ? "Time" : "Shape",
      ImGuiTableColumnFlags_WidthStretch |
          (times != nullptr ? ImGuiTableColumnFlags_PreferSortDescending : ImGuiTableColumnFlags_NoSort),
      2.4F);
  ui.table_headers();
  if (ImGuiTableSortSpecs* sorting = ImGui::TableGetSortSpecs();
      (sorting->SpecsDirty || needs_sort_) && sorting->SpecsCount > 0) {
    sort_rows(sorting->Specs[0]);
    sorting->SpecsDirty = needs_sort_ = false;
  }
  const OpId selected = ui.cursor.selection().op;
  if (std::exchange(shown_selection_, selected) != selected && selected != kNoOp) {
    scroll_to_row(std::ranges::find(rows_, selected) - rows_.begin(), em() + 2 * ImGui::GetStyle().CellPadding.y);
  }

  for_visible_rows(rows_.size(), [&](int index) {
    const OpId op = rows_[index];
    ImGui::TableNextColumn();
    ImGui::PushID(op);
    if (ImGui::Selectable("##op", op == selected, ImGuiSelectableFlags_SpanAllColumns)) ui.cursor.go_to_op(op);
    ui.offer_menu_for_op(op);
    ImGui::PopID();
    const std::string name = shortened(printable(flat.path(op)), 300);
    const TensorType type = flat.output_type(op, 0);
    ui.probe.last_item("op:" + name);
    ui.tooltip(name + (type.dtype == DType::kInvalid ? "" : "\n" + type.to_string()));
    ImGui::SameLine(0, 0);
    ui.muted(std::to_string(op + 1 - flat.instances()[0].graph->argument_count()));
    std::string last = type.shape.to_label() + (flat.is_inferred(op, 0) ? "*" : "");
    if (times != nullptr) last = times->seconds[op] > 0 ? duration_text(times->seconds[op]) : "";
    for (const std::string& cell : {name, printable(flat.node(op).op), last}) {
      ImGui::TableNextColumn();
      ui.text(ui.fitted(cell, ImGui::GetContentRegionAvail().x),
              ImGui::TableGetColumnIndex() == kNameColumn ? ui.palette.text : ui.palette.muted_text);
    }
  });
  ImGui::EndTable();
}

void OpsTab::draw(const Ui& ui) {
  if (outline_ != ui.picture.scene()->outline) {
    outline_ = ui.picture.scene()->outline;
    only_type_ = {};
    count_types();
    filter_rows();
  }
  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x * 0.55F);
  if (ImGui::InputTextWithHint("##filter", "Filter by name or type", &filter_)) filter_rows();
  ui.probe.last_item("ops-filter");
  ImGui::SameLine();
  draw_counts(ui);

  std::string summary = counted(outline_->flat().instances()[0].graph->stored_count(), "op");
  if (called_count_ > 0) summary += fmt::format(", and {} inside calls", with_commas(called_count_));
  if (!filter_.empty() || !only_type_.empty()) summary += fmt::format("; {} shown", with_commas(std::ssize(rows_)));
  ui.muted(summary);
  ui.probe.fact("ops", summary);
  if (const auto& times = outline_->facts().times()) ui.wrapped(times->basis + ".", ui.palette.muted_text);
  draw_table(ui);
}

}  // namespace tracescope::inline app
