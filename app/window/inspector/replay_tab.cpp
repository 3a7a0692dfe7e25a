#include "app/window/inspector/replay_tab.h"

#include <fmt/format.h>

namespace tracescope::inline app {
namespace {

constexpr double kSecondsPerMoment = 0.9;

int64_t moment_count(const Ui& ui) {
  const Timeline* timeline = ui.workspace.replay().timeline();
  return timeline != nullptr ? std::ssize(timeline->moments) : 0;
}

void draw_caption(const Ui& ui, bool is_in_bar) {
  const Telling* telling = ui.workspace.replay().telling();
  if (telling == nullptr) {
    return ui.wrapped(moment_count(ui) > 0
                          ? "Press Next or Page Down to follow the program: what Python does once, and what the graph "
                            "does on every call."
                          : (ui.picture.document()->waits_for_run
                                 ? "Press Run, and then follow the program here."
                                 : "Nothing was traced, called or printed, so there is nothing to replay."),
                      ui.palette.muted_text);
  }
  // In the order of Telling::Tone.
  const std::array colors = {ui.palette.text, ui.palette.outgoing, ui.palette.accent, ui.palette.error};
  ui.text(telling->heading, colors[static_cast<size_t>(telling->tone)], Face::kStrong);
  if (is_in_bar) ImGui::SameLine();
  ui.wrapped(telling->text);
  ui.probe.fact("moment", telling->heading);
  ui.probe.fact("caption", telling->text);
}

}  // namespace

void ReplayTab::draw_controls(const Ui& ui) {
  const int64_t count = moment_count(ui);
  Workspace& workspace = ui.workspace;
  const int64_t index = workspace.replay().moment_index();
  if (ui.button("Previous", index > 0, "Page Up")) workspace.replay().go_to_moment(index - 1);
  ImGui::SameLine();
  if (ui.button("Next", index + 1 < count, "Page Down")) workspace.replay().go_to_moment(index + 1);
  ImGui::SameLine();
  if (ui.button(is_playing() ? "Pause" : "Play", index + 1 < count))
    next_move_at_ = is_playing() ? -1 : ImGui::GetTime();
  ImGui::SameLine();
  if (ui.button("Leave", index >= 0, "Show the finished graphs again")) {
    workspace.replay().go_to_moment(-1);
    stop();
  }
  auto scrubbed = static_cast<int>(index + 1);
  ImGui::SetNextItemWidth(-1);
  if (ImGui::SliderInt("##moment", &scrubbed, 0, static_cast<int>(count), fmt::format("%d of {}", count).c_str(),
                       ImGuiSliderFlags_AlwaysClamp))
    workspace.replay().go_to_moment(scrubbed - 1);
  if (!is_playing() || ImGui::GetTime() < next_move_at_ || !workspace.activity().empty()) return;
  workspace.replay().go_to_moment(index + 1);
  next_move_at_ = index + 2 < count ? ImGui::GetTime() + kSecondsPerMoment : -1;
}

void ReplayTab::draw_state(const Ui& ui) {
  const Telling* telling = ui.workspace.replay().telling();
  if (telling == nullptr) return;
  if (!telling->key.empty()) {
    ui.heading("The key");
    ui.wrapped(telling->key, {}, Face::kMono);
  }
  if (!telling->function.empty()) {
    ui.heading("In the cache of " + ui.fitted(telling->function, em(12)));
    if (telling->cache.empty()) ui.muted("Nothing yet");
  }
  for (const Telling::CachedKey& key : telling->cache) {
    const char* const mark = telling->key.empty() ? "" : (key.fits ? "✓ " : "✗ ");
    ui.wrapped(mark + key.text, key.fits ? ui.palette.incoming : ui.palette.muted_text, Face::kMono);
  }
  for (const std::string& cause : telling->causes) ui.wrapped(cause, ui.palette.outgoing);
  if (!telling->variables.empty()) ui.heading("Python's variables");
  for (const Telling::Variable& variable : telling->variables) {
    ui.wrapped(variable.name + " = " + variable.value, variable.earlier.empty() ? Color() : ui.palette.outgoing,
               Face::kMono);
    if (!variable.earlier.empty()) ui.wrapped("  was " + variable.earlier, ui.palette.muted_text, Face::kMono);
    ui.probe.fact("python:" + variable.name, variable.value);
  }
  ImGui::Spacing();
  if (!telling->values.note.empty()) ui.wrapped(telling->values.note, ui.palette.muted_text);
}

bool ReplayTab::draw_bar(const Ui& ui) {
  ImGui::BeginChild("controls", {ImGui::CalcTextSize("PreviousNextPauseLeave").x + em(5.6F), 0});
  draw_controls(ui);
  ImGui::EndChild();
  ImGui::SameLine(0, em());
  ImGui::BeginChild("caption");
  draw_caption(ui, true);
  const bool is_whole = ImGui::GetItemRectMax().y <= ImGui::GetWindowPos().y + ImGui::GetWindowHeight();
  ImGui::EndChild();
  return is_whole;
}

void ReplayTab::draw(const Ui& ui) {
  draw_controls(ui);
  ImGui::BeginChild("moment");
  draw_caption(ui, false);
  draw_state(ui);
  ImGui::EndChild();
}

}  // namespace tracescope::inline app
