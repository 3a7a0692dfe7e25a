#include "app/window/inspector/changes_tab.h"

#include <fmt/format.h>

#include "formats/support/text.h"
#include "viz/paint/change_marks.h"

namespace tracescope {
namespace {

std::string path_of(const GraphDiff& diff, const OpChange& change, size_t side) {
  return printable(shortened(diff.side(side).flat().path(change.ops[side]), 400));
}

void draw_details(const Ui& ui, const GraphDiff& diff, const OpChange& change) {
  const std::string path = path_of(diff, change, change.side());
  ui.wrapped(path, {}, Face::kStrong);
  if (change.differences.empty()) return ui.wrapped(fmt::format("This op was {}.", change_name(change.change)));
  if (path_of(diff, change, kBefore) != path)
    ui.wrapped("was " + path_of(diff, change, kBefore), ui.palette.muted_text);
  for (const Difference& difference : change.differences) ui.wrapped(difference.to_string(), ui.palette.outgoing);
  ui.probe.fact("difference", change.differences[0].to_string());
}

}  // namespace

void ChangesTab::draw(const Ui& ui) {
  const GraphDiff& diff = ui.picture.comparison()->diff;
  ui.wrapped(ui.picture.entry()->name, {}, Face::kStrong);
  ui.wrapped(diff.summary());
  ui.probe.fact("changes", diff.summary());
  if (ui.button("Previous", !diff.changes().empty(), "K")) ui.cursor.go_to_change(-1);
  ImGui::SameLine();
  if (ui.button("Next", !diff.changes().empty(), "J")) ui.cursor.go_to_change(1);
  ImGui::SameLine();
  if (ui.button("Leave", true, "Show the later graph alone (D)")) ui.picture.show_graph(ui.picture.graph_index());

  const int64_t selected = ui.cursor.selected_change();
  const float row_height = ImGui::GetTextLineHeightWithSpacing();
  const float needed = static_cast<float>(diff.changes().size()) * row_height + 1;
  ImGui::BeginChild("changes", {0, std::min(needed, ImGui::GetContentRegionAvail().y * 0.65F)});
  if (std::exchange(shown_change_, selected) != selected && selected >= 0) scroll_to_row(selected, row_height);
  for_visible_rows(diff.changes().size(), [&](int index) {
    const OpChange& change = diff.changes()[index];
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const std::string_view type = diff.side(change.side()).flat().node(change.ops[change.side()]).op;
    if (ui.row(index, path_of(diff, change, change.side()), printable(type), index == selected, em(1.3F)))
      ui.cursor.go_to_op(ui.picture.comparison()->merged.changed_nodes[index]);
    ImDrawList& list = *ImGui::GetWindowDrawList();
    list.AddRectFilled(corner, {corner.x + em(), corner.y + em()},
                       packed(ui.palette.background.mixed_with(hue_of(change.change), 0.45)), em(0.2F));
    const std::string sign = drawn_sign(change.change);
    ui.fonts.require(sign);
    list.AddText({corner.x + (em() - ImGui::CalcTextSize(sign.c_str()).x) / 2, corner.y}, packed(ui.palette.text),
                 sign.c_str());
  });
  ImGui::EndChild();
  if (selected < 0) return;
  ImGui::Separator();
  ImGui::BeginChild("details");
  draw_details(ui, diff, diff.changes()[selected]);
  ImGui::EndChild();
}

}  // namespace tracescope
