#include "app/window/widgets/tensor_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "formats/system/text.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline app {
namespace {

constexpr int64_t kMostRowsAtOnce = 8;
constexpr int64_t kMostRows = 100'000;
constexpr int64_t kMostColumns = 4096;
constexpr int64_t kMostCellsAcross = 112;
constexpr int kBinCount = 40;

std::string cell_text(const Array& value, int64_t index) {
  if (is_floating(wide_type(value.dtype())))
    return std::isnan(value.number_at(index)) ? "nan" : fmt::format("{:.4g}", value.number_at(index));
  if (value.dtype() == DType::kBool) return value.elements<bool>()[index] ? "True" : "False";
  return shortened(element_text(value, index), 9);
}

void describe_element(const Toolkit& ui, const Array& value, int64_t index) {
  ui.tooltip(fmt::format("[{}]: {}", fmt::join(coordinates_of(value.dims(), index), ", "),
                         shortened(element_text(value, index), 400)));
}

/// Blue below zero and orange above. What is not finite is magenta.
Color heat_of(const Palette& palette, double value, const ArrayStatistics& statistics) {
  if (!std::isfinite(value)) return Color::rgb(0xff00c8);
  const double reach = std::max(-statistics.min, statistics.max);
  return palette.background.mixed_with(value < 0 ? palette.accent : palette.outgoing,
                                       reach > 0 ? std::abs(value) / reach : 0);
}

}  // namespace

void TensorView::look_at(const Array& value) {
  const bool keeps_slice = value_.has_value() && value_.shape() == value.shape();
  value_ = value;
  statistics_.reset();
  if (is_numeric(value)) histogram_ = histogram_of(value, statistics_.emplace(value), kBinCount);
  if (keeps_slice) return;
  // Four axes are most likely a batch of images.
  column_axis_ = value.rank() == 4 ? 2 : value.rank() - 1;
  row_axis_ = std::max(column_axis_ - 1, -1);
  fixed_.assign(value.rank(), 0);
}

void TensorView::take_over(TensorView other) {
  other.mode_ = mode_;
  *this = std::move(other);
}

int64_t TensorView::index_of(int64_t row, int64_t column) const {
  int64_t index = 0;
  for (int axis = 0; axis < value_.rank(); ++axis)
    index = index * size_of(axis) + (axis == row_axis_ ? row : (axis == column_axis_ ? column : fixed_[axis]));
  return index;
}

bool TensorView::is_colour_image() const {
  const int last = value_.rank() - 1;
  return mode_ == Mode::kPicture && last >= 2 && size_of(last) == 3 && row_axis_ != last && column_axis_ != last;
}

void TensorView::draw_slicer(const Toolkit& ui) {
  for (int axis = 0; axis < value_.rank() && value_.rank() > 2; ++axis) {
    if (size_of(axis) == 1) continue;
    ImGui::PushID(axis);
    ImGui::AlignTextToFramePadding();
    ui.muted(fmt::format("axis {}", axis));
    ImGui::SameLine(em(3));
    for (const auto& [label, own, other] :
         {std::tuple("↓", &row_axis_, &column_axis_), std::tuple("→", &column_axis_, &row_axis_)}) {
      ui.fonts.require(label);
      if (ImGui::RadioButton(label, *own == axis)) {
        if (*other == axis) *other = *own;
        *own = axis;
      }
      ImGui::SameLine();
    }
    auto index = static_cast<int>(std::min<int64_t>(fixed_[axis], INT_MAX / 2));
    ImGui::SetNextItemWidth(-1);
    if (axis == row_axis_ || axis == column_axis_) {
      ui.muted("all " + with_commas(size_of(axis)));
    } else if (ImGui::SliderInt("##index", &index, 0,
                                static_cast<int>(std::min<int64_t>(size_of(axis) - 1, INT_MAX / 2)), "index %d",
                                ImGuiSliderFlags_AlwaysClamp)) {
      fixed_[axis] = index;
    }
    ui.probe.last_item(fmt::format("axis:{}", axis));
    ImGui::PopID();
  }
  if (is_colour_image()) ImGui::Checkbox("Last axis is red, green, blue", &wants_colour_);
}

void TensorView::draw_table(const Toolkit& ui) const {
  const int64_t columns = std::min(size_of(column_axis_), kMostColumns);
  const int64_t rows = std::min(size_of(row_axis_), kMostRows);
  const float cell_width = em(4.9F);
  const float label_width = row_axis_ >= 0 ? ImGui::CalcTextSize(std::to_string(rows).c_str()).x + em(0.7F) : 0;
  const float full_width = label_width + cell_width * static_cast<float>(columns);
  const float bar_height = full_width > ImGui::GetContentRegionAvail().x ? ImGui::GetStyle().ScrollbarSize : 0;

  ImGui::SetNextWindowContentSize({full_width, 0});
  ImGui::BeginChild(
      "table",
      {0, ImGui::GetTextLineHeightWithSpacing() * static_cast<float>(std::min(rows, kMostRowsAtOnce)) + bar_height},
      false, ImGuiWindowFlags_HorizontalScrollbar);
  const auto first_column = static_cast<int64_t>(std::max(0.0F, ImGui::GetScrollX() - label_width) / cell_width);
  const int64_t end_column =
      std::min(columns, first_column + static_cast<int64_t>(ImGui::GetWindowWidth() / cell_width) + 2);
  for_visible_rows(rows, [&](int row) {
    ui.muted(row_axis_ >= 0 ? std::to_string(row) : "");
    for (int64_t column = first_column; column < end_column; ++column) {
      const int64_t index = index_of(row, column);
      ImGui::SameLine(label_width + cell_width * static_cast<float>(column) + 1);
      const bool is_finite = !statistics_ || std::isfinite(value_.number_at(index));
      ui.text(cell_text(value_, index), is_finite ? ui.palette.text : ui.palette.error, Face::kMono);
      if (ImGui::IsItemHovered()) describe_element(ui, value_, index);
    }
  });
  ImGui::EndChild();
  ui.probe.fact("first-cell", cell_text(value_, index_of(0, 0)));
  if (rows < size_of(row_axis_) || columns < size_of(column_axis_))
    ui.muted(fmt::format("Only {} rows and {} columns are shown.", with_commas(kMostRows), with_commas(kMostColumns)));
}

void TensorView::draw_picture(const Toolkit& ui) const {
  if (!statistics_) return;
  const int64_t rows = std::min(size_of(row_axis_), kMostCellsAcross);
  const int64_t columns = std::min(size_of(column_axis_), kMostCellsAcross);
  const float side = std::min(
      {ImGui::GetContentRegionAvail().x / static_cast<float>(columns), em(16) / static_cast<float>(rows), em(2)});
  const ImVec2 cell(side, rows == 1 ? em(2) : side);
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const auto place = [&](int64_t row, int64_t column) {
    return ImVec2(std::round(corner.x + cell.x * static_cast<float>(column)),
                  std::round(corner.y + cell.y * static_cast<float>(row)));
  };
  const auto sampled = [&](int64_t row, int64_t column) {
    return index_of(row * size_of(row_axis_) / rows, column * size_of(column_axis_) / columns);
  };
  const auto level = [&, low = statistics_->min, range = statistics_->max - statistics_->min](int64_t index) {
    const double share = (value_.number_at(index) - low) / range;
    return static_cast<uint8_t>(std::isfinite(share) ? 255 * share : 0);
  };
  ImDrawList& list = *ImGui::GetWindowDrawList();
  for (int64_t at = 0; at < rows * columns; ++at) {
    const int64_t index = sampled(at / columns, at % columns);
    const int64_t red = is_colour_image() && wants_colour_ ? index - fixed_.back() : -1;
    const Color color = red >= 0 ? Color{level(red), level(red + 1), level(red + 2), 255}
                                 : heat_of(ui.palette, value_.number_at(index), *statistics_);
    list.AddRectFilled(place(at / columns, at % columns), place(at / columns + 1, at % columns + 1), packed(color));
  }
  list.AddRect(corner, place(rows, columns), packed(ui.palette.border));
  ImGui::Dummy({place(rows, columns).x - corner.x, place(rows, columns).y - corner.y});
  ui.probe.last_item("heat-map");
  if (ImGui::IsItemHovered()) {
    const auto within = [](float offset, int64_t count) {
      return std::clamp<int64_t>(static_cast<int64_t>(offset), 0, count - 1);
    };
    describe_element(ui, value_,
                     sampled(within((ImGui::GetMousePos().y - corner.y) / cell.y, rows),
                             within((ImGui::GetMousePos().x - corner.x) / cell.x, columns)));
  }
  if (rows < size_of(row_axis_) || columns < size_of(column_axis_))
    ui.muted(fmt::format("A sample of {} × {} elements", rows, columns));
}

void TensorView::draw_histogram(const Toolkit& ui) const {
  if (!statistics_) return;
  const std::vector<float> heights(histogram_.begin(), histogram_.end());
  ImGui::PushStyleColor(ImGuiCol_PlotHistogram, packed(ui.palette.accent));
  ImGui::PlotHistogram("##histogram", heights.data(), kBinCount, 0, nullptr, 0, FLT_MAX,
                       {ImGui::GetContentRegionAvail().x, em(6)});
  ImGui::PopStyleColor();
  ui.probe.last_item("histogram");
  ui.muted(fmt::format("{:.4g}", statistics_->min));
  ui.aside(fmt::format("{:.4g}", statistics_->max));
}

void TensorView::draw(const Toolkit& ui, const Array& value) {
  if (value.rank() == 0) return ui.wrapped(array_preview(value, 400), {}, Face::kMono);
  if (value_.data() != value.data() || value_.type() != value.type()) look_at(value);
  if (statistics_) {
    ui.wrapped(statistics_->to_string(),
               statistics_->finite_count < value.size() ? ui.palette.error : ui.palette.muted_text);
    for (const auto& [label, mode] :
         {std::pair("Table", Mode::kTable), {"Picture", Mode::kPicture}, {"Histogram", Mode::kHistogram}}) {
      if (mode != Mode::kTable) ImGui::SameLine();
      if (ImGui::RadioButton(label, mode_ == mode)) mode_ = mode;
      ui.probe.last_item(std::string("mode:") + label);
    }
    if (mode_ == Mode::kHistogram) return draw_histogram(ui);
  }
  draw_slicer(ui);
  mode_ == Mode::kPicture&& statistics_ ? draw_picture(ui) : draw_table(ui);
}

}  // namespace tracescope::inline app
