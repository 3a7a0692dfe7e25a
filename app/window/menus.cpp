#include "app/window/menus.h"

#include "app/window/help_dialog.h"

namespace tracescope {
namespace {

constexpr float kTextScaleStep = 1.125F;

bool is_pressed(std::string_view shortcut) {
  if (shortcut.empty()) return false;
  if (shortcut == "Ctrl++") return Platform::pressed_with_control('+') || Platform::pressed_with_control('=');
  const char last = shortcut.back() >= 'A' && shortcut.back() <= 'Z' ? static_cast<char>(shortcut.back() - 'A' + 'a')
                                                                     : shortcut.back();
  if (shortcut.starts_with("Ctrl+")) return Platform::pressed_with_control(last);
  if (shortcut.size() == 1) return Platform::typed(last);
  if (shortcut.starts_with("Shift+") != ImGui::GetIO().KeyShift) return false;
  return Platform::pressed(shortcut.ends_with("F10") ? Key::kF10 : (shortcut.ends_with("F5") ? Key::kF5 : Key::kF1));
}

}  // namespace

void Menus::show_open_dialog(const Ui& ui) {
  open_dialog_.show(ui.workspace.document() ? ui.workspace.document()->path.parent_path() : "");
}

void Menus::add_view_commands(const Ui& ui, std::vector<Command>& all) {
  Workspace& workspace = ui.workspace;
  const bool has_scene = workspace.scene() != nullptr;
  const auto scale_text = [this](float factor) {
    settings_.text_scale = std::clamp(settings_.text_scale * factor, 0.6F, 3.0F);
  };
  const auto simplification = [&](const char* label, bool Simplifications::*flag) {
    const auto flip = [&workspace, flag] {
      Simplifications changed = workspace.simplifications();
      changed.*flag = !(changed.*flag);
      workspace.set_simplifications(changed);
    };
    return Command{
        "View", label, "", has_scene, flip, workspace.simplifications().*flag, flag == &Simplifications::open_calls};
  };
  all.insert(
      all.end(),
      {
          {"View", "Fit to the window", "F", has_scene, [this] { canvas_.fit(); }},
          {"View", "Open every scope", "A", has_scene, [&workspace] { workspace.open_to_depth(kAllDepths); }},
          {"View", "Close every scope", "C", has_scene, [&workspace] { workspace.open_to_depth(0); }, false, true},
          simplification("Fold constants and variable reads", &Simplifications::fold),
          simplification("Detach hubs and crowded edges", &Simplifications::detach),
          simplification("Bundle parallel edges", &Simplifications::bundle),
          simplification("Cut large scopes into sections", &Simplifications::group),
          simplification("Open calls in place", &Simplifications::open_calls),
          {"View", "Dark theme", "T", true, [this] { settings_.dark = !settings_.dark; }, settings_.dark},
          {"View", "Larger text", "Ctrl++", true, [=] { scale_text(kTextScaleStep); }},
          {"View", "Smaller text", "Ctrl+-", true, [=] { scale_text(1 / kTextScaleStep); }},
          {"View", "Normal text", "Ctrl+0", true, [this] { settings_.text_scale = 1; }},
      });
}

void Menus::add_run_commands(const Ui& ui, std::vector<Command>& all) {
  Workspace& workspace = ui.workspace;
  const bool can_step = !workspace.replayable().empty();
  const auto stepping = [this](auto action) {
    return [this, action] {
      inspector_.show(Inspector::Tab::kStep);
      action();
    };
  };
  const int64_t graph = workspace.entry() != nullptr ? workspace.entry() - workspace.document()->graphs.data() : -1;
  const auto show = [&workspace](int64_t index) {
    return [&workspace, index] { workspace.show_graph(static_cast<int32_t>(index)); };
  };
  const auto forward = stepping([&workspace] { workspace.step_forward(); });
  const auto back = stepping([&workspace] { workspace.step_back(); });
  all.insert(all.end(), {
                            {"Run", "Step", "F10", can_step, forward},
                            {"Run", "Step back", "Shift+F10", can_step, back},
                            {"Run", "Continue or pause", "F5", can_step,
                             stepping([&workspace] { workspace.set_running(!workspace.is_running()); })},
                            {"Run", "Restart", "Shift+F5", can_step, stepping([&workspace] { workspace.seek_step(0); }),
                             false, true},
                            {"Run", "Next trace or graph", "]",
                             graph >= 0 && graph + 1 < std::ssize(workspace.document()->graphs), show(graph + 1)},
                            {"Run", "Previous trace or graph", "[", graph > 0, show(graph - 1)},
                            {"", "", ".", can_step, forward},
                            {"", "", ",", can_step, back},
                        });
  constexpr std::array kTabKeys = {"1", "2", "3", "4"};
  for (size_t tab = 0; tab < kTabKeys.size(); ++tab) {
    all.push_back({"", "", kTabKeys[tab], true, [this, tab] { inspector_.show(static_cast<Inspector::Tab>(tab)); }});
  }
}

std::vector<Menus::Command> Menus::commands(const Ui& ui) {
  Workspace& workspace = ui.workspace;
  const auto show_export = [this, &workspace] {
    export_dialog_.show("", workspace.document()->path.stem().string() + ".svg");
  };
  std::vector<Command> all = {
      {"File", "Open…", "Ctrl+O", true, [this, &ui] { show_open_dialog(ui); }},
      {"File", "Reload", "Ctrl+R", workspace.document() != nullptr, [&workspace] { workspace.reload(); }},
      {"File", "Export…", "Ctrl+E", workspace.scene() != nullptr, show_export, false, true},
      {"File", "Quit", "Ctrl+Q", true, [this] { platform_.close(); }},
      {"Help", "Keys and marks", "F1", true, [this] { shows_help_ = true; }},
  };
  add_view_commands(ui, all);
  add_run_commands(ui, all);
  return all;
}

void Menus::draw_dialogs(const Ui& ui) {
  if (const auto path = open_dialog_.draw(ui)) ui.workspace.open(*path);
  const auto draw_formats = [&](std::string& name) {
    for (const char* extension : {".svg", ".dot", ".pb", ".pbtxt"}) {
      if (ImGui::RadioButton(extension, name.ends_with(extension)))
        name = std::filesystem::path(name).replace_extension(extension).string();
      ImGui::SameLine();
    }
    ImGui::NewLine();
  };
  if (const auto path = export_dialog_.draw(ui, draw_formats)) ui.workspace.export_view(*path, {&ui.palette});
  draw_help_dialog(ui, std::exchange(shows_help_, false));
}

void Menus::draw(const Ui& ui) {
  const std::vector<Command> all = commands(ui);
  const bool listens = !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup);
  for (const Command& command : all) {
    if (listens && command.is_enabled && is_pressed(command.shortcut)) command.run();
  }
  if (ImGui::BeginMainMenuBar()) {
    for (const char* menu : {"File", "View", "Run", "Help"}) {
      const bool is_open = ImGui::BeginMenu(menu);
      if (!is_open) {
        ui.probe.last_item(std::string("menu:") + menu);
        continue;
      }
      for (const Command& command : all) {
        if (std::string_view(command.menu) != menu) continue;
        if (ImGui::MenuItem(command.label, command.shortcut, command.is_checked, command.is_enabled)) command.run();
        ui.probe.last_item(std::string("item:") + command.label);
        if (command.ends_group) ImGui::Separator();
      }
      ImGui::EndMenu();
    }
    ImGui::EndMainMenuBar();
  }
  draw_dialogs(ui);
}

}  // namespace tracescope
