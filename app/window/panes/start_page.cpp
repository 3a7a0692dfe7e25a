#include "app/window/panes/start_page.h"

#include "app/workspace/script/script_runner.h"
#include "formats/system/text.h"

namespace tracescope::inline app {

bool draw_start_page(const Ui& ui, const Settings& settings) {
  const std::vector<ListedLesson>& lessons = ui.workspace.lessons().course();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min(em(34), room.x);
  ImGui::SetCursorPos({(room.x - width) / 2, room.y / 24});
  ImGui::BeginChild("start", {width, 0});
  ui.fonts.push(Face::kStrong, em(2));
  ImGui::TextUnformatted("tracescope");
  ImGui::PopFont();
  ui.wrapped(
      "See what tf.function tracing does. Open a script, a trace or a TensorFlow, Keras, TensorFlow Lite or ONNX "
      "model, or drop one here.",
      ui.palette.muted_text);
  ImGui::Spacing();
  const bool wants_dialog = ui.button("Open…", true, "Ctrl+O");
  ImGui::SameLine();
  if (ui.button("Try the example")) ui.workspace.open(program_folder() / "examples/three_layers.py");
  int id = 0;
  if (!settings.recent_files.empty()) ui.heading("Recent");
  for (const std::string& path : settings.recent_files) {
    if (ui.row(++id, printable(path), is_script(path) ? "runs the script" : "", false)) ui.workspace.open(path);
  }
  if (!lessons.empty()) ui.heading("Lessons");
  for (const ListedLesson& lesson : lessons) {
    ++id;
    const bool is_solved = ui.workspace.lessons().progress_of(lesson.title).is_solved;
    if (ui.row(id, std::to_string(&lesson - lessons.data() + 1) + ". " + lesson.title, is_solved ? "solved" : "",
               false))
      ui.workspace.script().show(lesson.path);
    ui.probe.last_item("lesson:" + lesson.title);
  }
  ImGui::EndChild();
  return wants_dialog;
}

}  // namespace tracescope::inline app
