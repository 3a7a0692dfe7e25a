#include "app/window/widgets/help_dialog.h"

#include <span>

#include "app/window/platform/input.h"

namespace tracescope::inline app {
namespace {

using Entry = std::pair<const char*, const char*>;

constexpr auto kKeys = std::to_array<Entry>({
    {"Drag, or Shift+arrows", "Pan"},
    {"Wheel, or + and -", "Zoom"},
    {"Double click, or Enter", "Open or close a scope"},
    {"Shift+Enter", "Close the scope around the selection"},
    {"Click, or arrows", "Select; Esc selects nothing"},
    {"Right click", "What can be done with a box, a line or a row"},
    {"Alt+Left, Alt+Right", "Back and forward; so do the mouse's side buttons"},
    {"Home", "To the start of the graph"},
    {"1 to 6", "History, Ops, Node, Step, Replay, Layers"},
    {"Page Down, Page Up", "Forward and back in the replay"},
    {"Tab, Shift+Tab, Ctrl+/", "In the editor: indent, unindent, and comment"},
    {"Ctrl+F, Ctrl+Z, Ctrl+Y", "In the editor: find, undo and redo"},
});

constexpr auto kMarks = std::to_array<Entry>({
    {"Stacked box with +", "A closed name scope or call"},
    {"Dashed box", "A section or stack made by tracescope; the graph has no such scope"},
    {"Chip inside an op", "A folded input: round for a variable, square for a constant"},
    {"Dashed line", "A control edge: it orders ops and carries no value"},
    {"Small arrow and number", "Edges that are not drawn; select the box to see them"},
});

void draw_entries(const Toolkit& ui, const char* heading, std::span<const Entry> entries) {
  ui.heading(heading);
  for (const auto& [name, meaning] : entries) {
    ui.text(name);
    ImGui::SameLine(em(12));
    ui.muted(meaning);
  }
}

}  // namespace

void draw_help_dialog(const Toolkit& ui, bool should_open) {
  constexpr const char* kTitle = "Keys and marks";
  if (should_open) ImGui::OpenPopup(kTitle);
  ImGui::SetNextWindowPos(ImGui::GetMainViewport()->GetCenter(), ImGuiCond_Always, {0.5F, 0.5F});
  if (!ImGui::BeginPopupModal(kTitle, nullptr, ImGuiWindowFlags_AlwaysAutoResize)) return;
  draw_entries(ui, "Keys", kKeys);
  draw_entries(ui, "Marks", kMarks);
  ImGui::Spacing();
  if (ui.button("Close") || Input::pressed(Key::kEscape)) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

}  // namespace tracescope::inline app
