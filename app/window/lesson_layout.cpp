// A lesson's panes, arranged for a projector: the code has the height, and the graph is fitted beside it.

#include <cmath>

#include "app/window/panes/lesson_header.h"
#include "app/window/shell.h"
#include "app/window/widgets/pane_frame.h"

namespace tracescope::inline app {
namespace {

// In ems. The code's column holds 60 characters.
constexpr float kCodeColumn = 30.5F;
constexpr float kLeastOutputHeight = 7;
constexpr float kCaptionLines = 3.3F;

}  // namespace

void Shell::draw_lesson(const Ui& ui, const Rect& area) {
  const ShownPanes& shown = menus_.shown_panes;
  const double padding = 2 * ImGui::GetStyle().WindowPadding.y;
  const double toolbar_height = std::round(ImGui::GetFrameHeight() + padding);
  Rect rest{area.left, area.top + toolbar_height, area.right,
            std::round(area.bottom - em(kCaptionLines) - padding - 2)};
  pane("header", {area.left, area.top, area.right, rest.top}, [&] { draw_lesson_header(ui); });
  pane("replay", {area.left, rest.bottom + 1, area.right, area.bottom}, [&] {
    if (!inspector_.replay().draw_bar(ui)) ui.probe.fact("cut-off:caption", "");
  });
  rule(ui, {area.left, rest.top - 1, area.right, rest.top});
  rule(ui, {area.left, rest.bottom, area.right, rest.bottom + 1});

  if (shown.inspector) {
    rest.right -= std::round(std::max<double>(Inspector::width_for_lesson(), area.width() * 0.27));
    pane("inspector", {rest.right + 1, rest.top, area.right, rest.bottom}, [&] { inspector_.draw(ui, true); });
    rule(ui, {rest.right, rest.top, rest.right + 1, rest.bottom});
  }
  const bool has_source = shown.source && !ui.picture.document()->log()->sources.empty();
  // What stands beside the source or the output takes the graph's place.
  const bool has_graph =
      shown.graph && !(has_source && source_.shows_autograph()) && !(shown.output && ui.workspace.script().eager_run());
  double middle = has_source || shown.output ? rest.right : rest.left;
  if (has_graph)
    middle = std::min(middle, std::round(rest.left + std::min<double>(em(kCodeColumn), rest.width() * 0.55)));

  double split = has_source ? rest.bottom : rest.top;
  if (has_source && shown.output) {
    const double wanted = source_.shows_autograph() ? rest.height() : toolbar_height + em(source_.text_height() + 1.5F);
    split =
        std::round(rest.top + std::min(std::max(wanted, rest.height() / 2), rest.height() - em(kLeastOutputHeight)));
  }
  draw_source(ui, {rest.left, rest.top, middle, split});
  pane("output", {rest.left, split + 1, middle, rest.bottom}, [&] { output_.draw(ui); });
  rule(ui, {rest.left, split, middle, split + 1});
  if (!has_graph) return;
  rule(ui, {middle, rest.top, middle + 1, rest.bottom});
  const Rect graph{middle + 1, rest.top, rest.right, rest.bottom};
  if (!ui.picture.scene() || toolbar_.is_searching()) return draw_centre(ui, graph);
  pane(
      "canvas", graph,
      [&] {
        canvas_.draw(ui);
        ImGui::SetCursorPos({em(0.5F), em(0.3F)});
        ui.text(ui.fitted(ui.picture.entry()->name, static_cast<float>(graph.width()) / 2), ui.palette.muted_text,
                Face::kStrong);
      },
      false);
}

}  // namespace tracescope::inline app
