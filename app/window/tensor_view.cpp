#include "app/window/tensor_view.h"

#include <fmt/core.h>

#include <cmath>

#include "formats/array_text.h"
#include "formats/text.h"

namespace tracescope {
namespace {

constexpr int64_t kMostRowsAtOnce = 6;
constexpr int64_t kMostRows = 100'000;
constexpr int64_t kMostColumns = 4096;

std::string cell_text(const Array& value, int64_t index) {
  if (is_floating(value.dtype())) return fmt::format("{:.4g}", value.number_at(index));
  if (value.dtype() == DType::kBool) return value.elements<bool>()[index] ? "True" : "False";
  return shortened(element_text(value, index), 9);
}

/// "[1,2]" for the row whose leading axes have those indices.
std::string row_label(const Dims& dims, int64_t row) {
  std::string label;
  for (size_t axis = dims.size() - 1; axis-- > 0; row /= dims[axis])
    label.insert(0, (axis > 0 ? "," : "") + std::to_string(row % dims[axis]));
  return label;
}

void draw_table(const Ui& ui, const Array& value) {
  const int64_t columns = value.dims().back();
  const int64_t rows = value.size() / columns;
  const float cell_width = em(4.5F);
  const float label_width =
      value.rank() > 1 ? ImGui::CalcTextSize(row_label(value.dims(), rows - 1).c_str()).x + em(0.7F) : 0;
  const float row_height = ImGui::GetTextLineHeightWithSpacing();
  const float full_width = label_width + cell_width * static_cast<float>(std::min(columns, kMostColumns));
  const float bar_height = full_width > ImGui::GetContentRegionAvail().x ? ImGui::GetStyle().ScrollbarSize : 0;

  ImGui::SetNextWindowContentSize({full_width, 0});
  ImGui::BeginChild("table", {0, row_height * static_cast<float>(std::min(rows, kMostRowsAtOnce)) + bar_height}, false,
                    ImGuiWindowFlags_HorizontalScrollbar);
  const auto first_column = static_cast<int64_t>(std::max(0.0F, ImGui::GetScrollX() - label_width) / cell_width);
  const int64_t end_column =
      std::min(columns, first_column + static_cast<int64_t>(ImGui::GetWindowWidth() / cell_width) + 2);
  for_visible_rows(std::min(rows, kMostRows), [&](int row) {
    ui.muted(row_label(value.dims(), row));
    for (int64_t column = first_column; column < end_column; ++column) {
      const int64_t index = row * columns + column;
      ImGui::SameLine(label_width + cell_width * static_cast<float>(column) + 1);
      const bool is_finite = !is_floating(value.dtype()) || std::isfinite(value.number_at(index));
      ui.text(cell_text(value, index), is_finite ? ui.palette.text : ui.palette.error, Face::kMono);
      if (ImGui::IsItemHovered())
        ui.tooltip(fmt::format("column {}: {}", column, shortened(element_text(value, index), 400)));
    }
  });
  ImGui::EndChild();
  if (rows > kMostRows || columns > kMostColumns)
    ui.muted(fmt::format("Only {} rows and {} columns are shown.", with_commas(kMostRows), with_commas(kMostColumns)));
}

}  // namespace

void draw_tensor(const Ui& ui, std::string_view name, const Array& value) {
  const bool is_variable = value.dtype() == DType::kResource;
  const std::string type = is_variable ? "a variable" : value.type().to_string();
  ui.text(ui.fitted(name, ImGui::GetContentRegionAvail().x - ImGui::CalcTextSize(type.c_str()).x - em(0.7F)));
  ui.aside(type);
  if (!is_element_type(value.dtype()) || value.size() == 0) return;
  ui.probe.fact("value:" + std::string(name), array_preview(value, 60));
  if (value.rank() == 0) return ui.wrapped(array_preview(value, 400), {}, Face::kMono);
  draw_table(ui, value);
}

}  // namespace tracescope
