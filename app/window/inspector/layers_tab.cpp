#include "app/window/inspector/layers_tab.h"

#include <fmt/format.h>

#include <numeric>

#include "app/workspace/document/model_summary.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

/// The place in the order of the data and the name come before the columns of costs.
constexpr int kFirstCostColumn = 2;
constexpr std::array kCostColumns = {&LayerRow::parameters, &LayerRow::multiply_adds, &LayerRow::output_bytes};
constexpr std::array kCostHeadings = {"Params", "Mul-adds", "Output"};

float layer_row_height() { return em(2) + 2 * ImGui::GetStyle().CellPadding.y; }

std::string layer_tooltip(const LayerRow& row, const std::string& name) {
  const auto figure = [](const Amount& amount) { return amount.is_known() ? with_commas(amount.value) : "?"; };
  std::string text = name;
  for (const std::string& line :
       {row.type + (row.type.empty() || row.settings.empty() ? "" : " ") + row.settings,
        row.op_class ? fmt::format("Class: {}", class_name(*row.op_class)) : "",
        row.calls > 1 ? counted(row.calls, "call") : "", "Output: " + row.shape.to_string(),
        "Parameters: " + figure(row.parameters), "Multiply-adds: " + figure(row.multiply_adds),
        "Output bytes: " + figure(row.output_bytes), row.basis,
        row.seconds > 0 ? "Time on TensorFlow: " + duration_text(row.seconds) : "",
        row.gradient_seconds > 0 ? "Of that, gradients: " + duration_text(row.gradient_seconds) : ""}) {
    if (!line.empty()) text += "\n" + line;
  }
  return text;
}

/// The figure at the right of its cell, over a bar that the column's largest fills.
void draw_cost(const Ui& ui, const std::string& figure, double amount, double largest) {
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  if (amount > 0) {
    const float length = std::max(1.0F, width * static_cast<float>(amount / largest));
    ImGui::GetWindowDrawList()->AddRectFilled({corner.x + width - length, corner.y + em(1.3F)},
                                              {corner.x + width, corner.y + em(1.65F)}, packed(ui.palette.accent));
  }
  ImGui::SetCursorScreenPos({corner.x + std::max(0.0F, width - ImGui::CalcTextSize(figure.c_str()).x), corner.y});
  ui.text(figure, amount > 0 ? ui.palette.text : ui.palette.muted_text);
}

}  // namespace

void LayersTab::adopt(const std::shared_ptr<const ModelSummary>& summary, const Outline& outline) {
  table_ = {summary, &summary->table};
  order_.resize(table_->rows.size());
  needs_sort_ = true;
  shown_selection_ = {};
  selected_ = -1;
  item_of_layer_.assign(table_->row_of_layer.size(), kNoItem);
  // Backwards, so that a layer that is drawn in pieces gets the first.
  for (auto item = static_cast<ItemId>(outline.items().size()); item-- > 0;) {
    if (outline.item(item).layer != kNoLayer) item_of_layer_[outline.item(item).layer] = item;
  }
  largest_ = {};
  slowest_ = 0;
  for (const LayerRow& row : table_->rows) {
    slowest_ = std::max(slowest_, row.seconds);
    for (size_t cost = 0; cost < kCostColumns.size(); ++cost)
      largest_[cost] = std::max(largest_[cost], (row.*kCostColumns[cost]).value);
  }
}

void LayersTab::sort_layers(const ImGuiTableColumnSortSpecs& order) {
  std::iota(order_.begin(), order_.end(), 0);
  const auto is_less = [&, column = order.ColumnIndex](int32_t left, int32_t right) {
    if (column == 0) return left < right;
    if (column < kFirstCostColumn) return table_->rows[left].name < table_->rows[right].name;
    if (is_time(column - kFirstCostColumn)) return table_->rows[left].seconds < table_->rows[right].seconds;
    const auto cost = kCostColumns[column - kFirstCostColumn];
    return (table_->rows[left].*cost).value < (table_->rows[right].*cost).value;
  };
  const bool descends = order.SortDirection == ImGuiSortDirection_Descending;
  std::ranges::stable_sort(
      order_, [&](int32_t left, int32_t right) { return descends ? is_less(right, left) : is_less(left, right); });
}

int32_t LayersTab::selected_row(const Ui& ui) const {
  const Outline& outline = *ui.picture.scene()->outline;
  const Selection& selection = ui.cursor.selection();
  LayerId layer = selection.op != kNoOp ? outline.facts().layer_of(selection.op) : kNoLayer;
  for (ItemId item = selection.item; layer == kNoLayer && item != kNoItem; item = outline.item(item).parent)
    layer = outline.item(item).layer;
  if (layer != kNoLayer && table_->row_of_layer[layer] >= 0) return table_->row_of_layer[layer];
  const auto found = std::ranges::find(table_->rows, selection.op, &LayerRow::op);
  return selection.op == kNoOp || found == table_->rows.end() ? -1 : static_cast<int32_t>(found - table_->rows.begin());
}

void LayersTab::draw_layer(const Ui& ui, int32_t index, bool is_selected) const {
  const LayerRow& row = table_->rows[index];
  const ItemId item = row.layer != kNoLayer ? item_of_layer_[row.layer] : kNoItem;
  const std::string name = shortened(printable(row.name), 300);
  ImGui::TableNextRow(0, layer_row_height());
  ImGui::TableNextColumn();
  ImGui::PushID(index);
  const bool is_clicked = ImGui::Selectable("##layer", is_selected, ImGuiSelectableFlags_SpanAllColumns, {0, em(2)});
  ImGui::PopID();
  if (item != kNoItem) {
    if (is_clicked) ui.cursor.go_to_item(item);
    ui.offer_menu_for_item(item);
  } else if (row.op != kNoOp) {
    if (is_clicked) ui.cursor.go_to_op(row.op);
    ui.offer_menu_for_op(row.op);
  }
  ui.probe.last_item("layer:" + name);
  if (is_selected) ui.probe.fact("selected-layer", name);
  ui.tooltip(layer_tooltip(row, name));
  ImGui::SameLine(0, 0);
  ui.muted(std::to_string(index + 1));

  ImGui::TableNextColumn();
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  ui.text(ui.fitted(name, width));
  ImGui::SetCursorScreenPos({corner.x, corner.y + em()});
  const std::string type = row.type.empty() && row.op_class ? std::string(class_name(*row.op_class)) : row.type;
  std::string kind = type + (type.empty() ? "" : "  ") + row.shape.to_label();
  if (!type.empty() && ImGui::CalcTextSize(kind.c_str()).x > width) kind = type;
  ui.muted(ui.fitted(kind, width));
  for (size_t cost = 0; cost < kCostColumns.size(); ++cost) {
    ImGui::TableNextColumn();
    if (is_time(cost)) {
      draw_cost(ui, duration_text(row.seconds), row.seconds, slowest_);
      continue;
    }
    const Amount& amount = row.*kCostColumns[cost];
    const bool is_bytes = kCostColumns[cost] == &LayerRow::output_bytes;
    draw_cost(ui, is_bytes ? short_bytes(amount) : short_count(amount), static_cast<double>(amount.value),
              static_cast<double>(largest_[cost]));
  }
}

void LayersTab::draw_layers(const Ui& ui) {
  constexpr ImGuiTableFlags kFlags =
      ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_Sortable | ImGuiTableFlags_NoBordersInBody;
  if (!ImGui::BeginTable("layers", kFirstCostColumn + kCostColumns.size(), kFlags)) return;
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableSetupColumn("#", ImGuiTableColumnFlags_WidthFixed | ImGuiTableColumnFlags_DefaultSort,
                          std::max(em(1.4F), ImGui::CalcTextSize(std::to_string(order_.size()).c_str()).x));
  ImGui::TableSetupColumn("Layer", ImGuiTableColumnFlags_WidthStretch);
  for (size_t cost = 0; cost < kCostHeadings.size(); ++cost) {
    const char* const heading = is_time(cost) ? "Time" : kCostHeadings[cost];
    ImGui::TableSetupColumn(heading, ImGuiTableColumnFlags_WidthFixed | ImGuiTableColumnFlags_PreferSortDescending,
                            ImGui::CalcTextSize(kCostHeadings[cost]).x + em(0.7F));
  }
  ui.table_headers();
  if (ImGuiTableSortSpecs* sorting = ImGui::TableGetSortSpecs();
      (sorting->SpecsDirty || needs_sort_) && sorting->SpecsCount > 0) {
    sort_layers(sorting->Specs[0]);
    sorting->SpecsDirty = needs_sort_ = false;
  }
  if (std::exchange(shown_selection_, ui.cursor.selection()) != ui.cursor.selection()) {
    selected_ = selected_row(ui);
    if (selected_ >= 0) scroll_to_row(std::ranges::find(order_, selected_) - order_.begin(), layer_row_height());
  }
  for_visible_rows(order_.size(), [&](int place) { draw_layer(ui, order_[place], order_[place] == selected_); });
  ImGui::EndTable();
}

void LayersTab::draw(const Ui& ui) {
  const std::shared_ptr<const ModelSummary>& summary = ui.workspace.layers().summary();
  if (!summary) return ui.muted(ui.workspace.layers().activity().empty() ? "The costs were not counted." : "Counting…");
  if (&summary->table != table_.get()) adopt(summary, *ui.picture.scene()->outline);
  for (const std::string& total : summary->totals) {
    ui.wrapped(total);
    ui.probe.fact("total:" + total.substr(0, total.find(':')), total);
  }
  std::string notes;
  for (const std::string& note : summary->notes) notes += note + " ";
  if (!notes.empty()) ui.wrapped(notes, ui.palette.muted_text);
  draw_layers(ui);
}

}  // namespace tracescope::inline app
