#include "app/window/inspector/inspector.h"

namespace tracescope {

bool Inspector::begin_tab(const Ui& ui, Tab tab, const char* label) {
  // A tab keeps its place when its label changes.
  const std::string with_id = label + ("###" + std::to_string(static_cast<int>(tab)));
  const bool is_open =
      ImGui::BeginTabItem(with_id.c_str(), nullptr, wanted_ == tab ? ImGuiTabItemFlags_SetSelected : 0);
  ui.probe.last_item(std::string("tab:") + label);
  if (is_open) ui.probe.fact("tab", label);
  return is_open;
}

void Inspector::draw(const Ui& ui) {
  const bool has_history = ui.picture.entry()->history >= 0;
  if (std::exchange(path_, ui.picture.document()->path) != ui.picture.document()->path) {
    wanted_ = has_history && ui.picture.document()->file.kind == FileKind::kTrace ? Tab::kHistory : Tab::kNode;
    if (ui.workspace.steps().replays_caught_call()) wanted_ = Tab::kStep;
    if (ui.workspace.script().lesson()) wanted_ = Tab::kReplay;
  }
  const bool is_comparing = ui.picture.comparison() != nullptr;
  if (std::exchange(was_comparing_, is_comparing) != is_comparing)
    wanted_ = is_comparing || has_history ? Tab::kHistory : Tab::kNode;
  if (!ImGui::BeginTabBar("inspector")) return;
  if ((is_comparing || has_history) && begin_tab(ui, Tab::kHistory, is_comparing ? "Changes" : "History")) {
    is_comparing ? changes_.draw(ui) : history_.draw(ui);
    ImGui::EndTabItem();
  }
  if (!is_comparing && ui.picture.scene()->outline->anatomy().is_model() && begin_tab(ui, Tab::kLayers, "Layers")) {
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
  if (ui.picture.document()->file.kind == FileKind::kTrace && begin_tab(ui, Tab::kReplay, "Replay")) {
    replay_.draw(ui);
    ImGui::EndTabItem();
  } else {
    replay_.stop();
  }
  ImGui::EndTabBar();
  wanted_.reset();
}

}  // namespace tracescope
