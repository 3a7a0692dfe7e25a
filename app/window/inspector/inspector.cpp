#include "app/window/inspector/inspector.h"

namespace tracescope::inline app {
namespace {

constexpr float kTightTabPadding = 0.3F;

}  // namespace

bool Inspector::begin_tab(const Ui& ui, Tab tab, const char* label) {
  // A tab keeps its place when its label changes.
  const std::string with_id = label + ("###" + std::to_string(static_cast<int>(tab)));
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, tab_padding_);
  const bool is_open =
      ImGui::BeginTabItem(with_id.c_str(), nullptr, wanted_ == tab ? ImGuiTabItemFlags_SetSelected : 0);
  if (ImGui::GetItemRectSize().x < ImGui::CalcTextSize(label).x + 2 * ImGui::GetStyle().FramePadding.x - 1)
    ui.probe.fact(std::string("cut-off:") + label, "");
  ImGui::PopStyleVar();
  ui.probe.last_item(std::string("tab:") + label);
  if (is_open) ui.probe.fact("tab", label);
  if (is_open) tab_ = tab;
  return is_open;
}

float Inspector::width_for_lesson() {
  constexpr float kTabCount = 6;
  const ImGuiStyle& style = ImGui::GetStyle();
  return ImGui::CalcTextSize("LessonReplayHistoryOpsNodeStep").x + 2 * style.WindowPadding.x +
         kTabCount * (2 * em(kTightTabPadding) + style.ItemInnerSpacing.x + 2);
}

void Inspector::follow_document(const Ui& ui) {
  const bool has_history = ui.picture.scene() && ui.picture.entry()->history >= 0;
  const bool has_lesson = ui.workspace.lessons().lesson() != nullptr;
  if (std::exchange(path_, ui.picture.document()->path) != ui.picture.document()->path) {
    wanted_ = has_history && ui.picture.document()->file.kind == FileKind::kTrace ? Tab::kHistory : Tab::kNode;
    if (ui.workspace.steps().replays_caught_call()) wanted_ = Tab::kStep;
  }
  // After each run, a learner wants to know how the exercise stands.
  if (std::exchange(document_, ui.picture.document()).lock() != ui.picture.document() && has_lesson)
    wanted_ = Tab::kLesson;
  const bool is_replaying = ui.workspace.replay().moment() != nullptr;
  if (std::exchange(was_replaying_, is_replaying) != is_replaying && has_lesson &&
      (is_replaying || tab_ == Tab::kReplay))
    wanted_ = is_replaying ? Tab::kReplay : Tab::kLesson;
  const bool is_comparing = ui.picture.comparison() != nullptr;
  if (std::exchange(was_comparing_, is_comparing) != is_comparing)
    wanted_ = is_comparing || has_history ? Tab::kHistory : Tab::kNode;
}

void Inspector::draw_graph_tabs(const Ui& ui) {
  const bool has_history = ui.picture.entry()->history >= 0;
  const bool is_comparing = ui.picture.comparison() != nullptr;
  if ((is_comparing || has_history) && begin_tab(ui, Tab::kHistory, is_comparing ? "Changes" : "History")) {
    is_comparing ? changes_.draw(ui) : history_.draw(ui);
    ImGui::EndTabItem();
  }
  if (!is_comparing && ui.picture.scene()->outline->facts().is_model() && begin_tab(ui, Tab::kLayers, "Layers")) {
    layers_.draw(ui);
    ImGui::EndTabItem();
  }
  if (begin_tab(ui, Tab::kOps, "Ops")) {
    ops_.draw(ui);
    ImGui::EndTabItem();
  }
  if (begin_tab(ui, Tab::kNode, "Node")) {
    node_.draw(ui);
    ImGui::EndTabItem();
  }
  if (!is_comparing && begin_tab(ui, Tab::kStep, "Step")) {
    step_.draw(ui);
    ImGui::EndTabItem();
  }
}

void Inspector::draw(const Ui& ui, bool has_replay_bar) {
  follow_document(ui);
  tab_padding_ = ImGui::GetStyle().FramePadding;
  if (ui.workspace.lessons().lesson() != nullptr) tab_padding_.x = em(kTightTabPadding);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, tab_padding_);
  const bool has_tabs = ImGui::BeginTabBar("inspector");
  ImGui::PopStyleVar();
  if (!has_tabs) return;
  if (ui.workspace.lessons().lesson() != nullptr && begin_tab(ui, Tab::kLesson, "Lesson")) {
    lesson_.draw(ui);
    ImGui::EndTabItem();
  }
  if (ui.picture.scene()) draw_graph_tabs(ui);
  const Document& document = *ui.picture.document();
  if (document.file.kind == FileKind::kTrace && !document.waits_for_run && begin_tab(ui, Tab::kReplay, "Replay")) {
    if (!has_replay_bar) replay_.draw(ui);
    if (has_replay_bar && !was_replaying_)
      ui.wrapped("During the replay, the cache and Python's variables are here.", ui.palette.muted_text);
    if (has_replay_bar) {
      ImGui::BeginChild("state");
      ReplayTab::draw_state(ui);
      ImGui::EndChild();
    }
    ImGui::EndTabItem();
  } else if (!has_replay_bar) {
    replay_.stop();
  }
  ImGui::EndTabBar();
  wanted_.reset();
}

}  // namespace tracescope::inline app
