#include "app/window/widgets/file_dialog.h"

#include <imgui_stdlib.h>

#include <algorithm>

#include "app/window/platform/input.h"
#include "formats/system/text.h"

namespace tracescope::inline app {

namespace fs = std::filesystem;

void FileDialog::show(const fs::path& folder, std::string name) {
  should_open_ = true;
  name_ = std::move(name);
  enter(folder.empty() ? "." : folder);
}

void FileDialog::enter(const fs::path& folder) {
  std::error_code unreadable;
  folder_ = fs::weakly_canonical(fs::absolute(folder, unreadable), unreadable);
  entries_.clear();
  for (fs::directory_iterator entry(folder_, unreadable); entry != fs::directory_iterator();
       entry.increment(unreadable)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.')) entries_.push_back({name, entry->is_directory(unreadable)});
  }
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::pair(!entry.is_folder, lowercased(entry.name)); });
  if (folder_.has_relative_path()) entries_.insert(entries_.begin(), {"..", true});
}

fs::path FileDialog::typed_path() const {
  const char* home = std::getenv("HOME");
  return name_.starts_with("~/") && home != nullptr ? fs::path(home) / name_.substr(2) : folder_ / name_;
}

/// Returns whether a file was double-clicked.
bool FileDialog::draw_entries(const Toolkit& ui) {
  std::optional<Entry> clicked;
  for_visible_rows(entries_.size(), [&](int index) {
    const Entry& entry = entries_[index];
    if (ui.row(index, printable(entry.name) + (entry.is_folder ? "/" : ""), "", entry.name == name_)) clicked = entry;
  });
  if (!clicked) return false;
  const bool is_double = ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
  if (clicked->is_folder && is_double) {
    if (purpose_ == Purpose::kOpen) name_.clear();
    enter(folder_ / clicked->name);
    return false;
  }
  if (!clicked->is_folder || purpose_ == Purpose::kOpen) name_ = clicked->name;
  return is_double && purpose_ == Purpose::kOpen;
}

std::optional<fs::path> FileDialog::draw(const Toolkit& ui, const std::function<void(std::string&)>& extras) {
  if (std::exchange(should_open_, false)) ImGui::OpenPopup(title_);
  ImGui::SetNextWindowPos(ImGui::GetMainViewport()->GetCenter(), ImGuiCond_Appearing, {0.5F, 0.5F});
  if (!ImGui::BeginPopupModal(title_, nullptr, ImGuiWindowFlags_AlwaysAutoResize)) return std::nullopt;

  ui.muted(ui.fitted(printable(folder_.string()), em(34)));
  ImGui::BeginChild("entries", {em(34), em(16)});
  bool is_chosen = draw_entries(ui);
  ImGui::EndChild();
  if (ImGui::IsWindowAppearing()) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(em(34));
  ui.fonts.require(name_);
  is_chosen |= ImGui::InputTextWithHint("##name", "A name or a path", &name_,
                                        ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  ui.probe.last_item("dialog-name");
  if (extras) extras(name_);

  std::error_code absent;
  const bool replaces = purpose_ == Purpose::kSave && fs::is_regular_file(typed_path(), absent);
  const bool is_allowed = purpose_ == Purpose::kOpen || !name_.empty();
  is_chosen |= ui.button(purpose_ == Purpose::kOpen ? "Open" : (replaces ? "Replace" : "Save"), is_allowed);
  ImGui::SameLine();
  const bool is_cancelled = ui.button("Cancel") || Input::pressed(Key::kEscape);
  if (replaces) {
    ImGui::SameLine();
    ui.text("A file of that name exists.", ui.palette.outgoing);
  }
  is_chosen &= is_allowed;
  if (is_chosen || is_cancelled) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
  return is_chosen ? std::optional(typed_path().lexically_normal()) : std::nullopt;
}

}  // namespace tracescope::inline app
