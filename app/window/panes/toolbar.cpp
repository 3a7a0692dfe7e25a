#include "app/window/panes/toolbar.h"

#include <fmt/format.h>
#include <imgui_stdlib.h>

#include "app/window/platform/input.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kMostHitsAtOnce = 14;

void go_to_hit(const Ui& ui, const SearchHit& hit) {
  hit.item != kNoItem ? ui.cursor.go_to_item(hit.item) : ui.cursor.go_to_op(hit.op);
}

void draw_trail_button(const Ui& ui, Trail& trail, int direction) {
  const char* const name = direction < 0 ? "Go back" : "Go forward";
  ImGui::BeginDisabled(!trail.can_go(direction));
  const bool is_clicked = ImGui::ArrowButton(name, direction < 0 ? ImGuiDir_Left : ImGuiDir_Right);
  ImGui::EndDisabled();
  ui.probe.last_item(std::string("button:") + name);
  ui.tooltip(direction < 0 ? "Back (Alt+Left)" : "Forward (Alt+Right)");
  if (is_clicked) trail.go(direction, ui.picture, ui.cursor);
  ImGui::SameLine(0, em(direction < 0 ? 0.15F : 0.6F));
}

void draw_breadcrumb(const Ui& ui, float right) {
  const Outline& outline = *ui.picture.scene()->outline;
  std::vector<ItemId> trail;
  for (ItemId item = ui.cursor.selection().item; item > kRootItem; item = outline.item(item).parent)
    trail.insert(trail.begin(), item);

  ImGui::AlignTextToFramePadding();
  ui.text(ui.fitted(ui.picture.entry()->name, std::max(right / 3, em(4))), {}, Face::kStrong);
  // Where the whole trail does not fit, its inner end matters most.
  const auto label_of = [&](ItemId item) { return ui.fitted(outline.item(item).label, em(12)); };
  float room = right - (ImGui::GetItemRectMax().x - ImGui::GetWindowPos().x) - em(2.5F);
  size_t first = trail.size();
  while (first > 0 && (room -= ImGui::CalcTextSize(label_of(trail[first - 1]).c_str()).x + em(1.2F)) > 0) --first;
  for (size_t index = first; index < trail.size(); ++index) {
    ImGui::SameLine(0, em(0.35F));
    ui.muted(index == first && first > 0 ? "› … ›" : "›");
    ImGui::SameLine(0, em(0.35F));
    if (ui.link(label_of(trail[index]))) ui.cursor.go_to_item(trail[index]);
  }
}

/// Returns the left edge of what it drew.
float draw_focus_controls(const Ui& ui, float right) {
  Presentation changed = ui.picture.presentation();
  if (changed.focus.empty()) return right;
  const bool is_neighbourhood = changed.focus.size() == 1;
  const float left = right - em(is_neighbourhood ? 15.5F : 7);
  ImGui::SetCursorPosX(left);
  if (ui.button("Leave focus", true, "Only a part of the graph is shown. The rest is in the box \"Out of focus\"."))
    ui.picture.focus_on({});
  if (is_neighbourhood) {
    ImGui::SameLine();
    const int narrower = ui.button("Less", changed.focus_distance > 1) ? 1 : 0;
    ImGui::SameLine();
    const int change = (ui.button("More") ? 1 : 0) - narrower;
    changed.focus_distance += change;
    if (change != 0) ui.picture.set_presentation(changed);
  }
  ImGui::SameLine();
  return left;
}

}  // namespace

void Toolbar::draw_hits(const Ui& ui, ImVec2 top_right) {
  const SearchResult& result = ui.workspace.search().result();
  const FlatGraph& flat = ui.picture.scene()->outline->flat();
  const auto rows = static_cast<float>(std::min(result.hits.size(), kMostHitsAtOnce) + 1);
  ImGui::SetNextWindowPos(top_right, ImGuiCond_Always, {1, 0});
  ImGui::SetNextWindowSize(
      {em(28), rows * ImGui::GetTextLineHeightWithSpacing() + 2.2F * ImGui::GetStyle().WindowPadding.y});
  ImGui::Begin("hits", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoFocusOnAppearing);
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) &&
      !ImGui::IsWindowHovered(ImGuiHoveredFlags_ChildWindows | ImGuiHoveredFlags_AllowWhenBlockedByActiveItem)) {
    shows_hits_ = false;
  }
  if (!result.problem.empty()) {
    ui.text(result.problem, ui.palette.error);
  } else {
    ui.muted(ui.workspace.search().is_busy() ? "Searching…"
                                             : counted(std::ssize(result.hits), "hit") +
                                                   (result.hits.empty() ? "" : ". Enter or F3 goes to the next."));
  }
  ImGui::BeginChild("list");
  for_visible_rows(result.hits.size(), [&](int index) {
    const SearchHit& hit = result.hits[index];
    const std::string name = hit.name.empty() ? printable(flat.path(hit.op)) : hit.name;
    const bool is_clicked =
        ui.row(index, name, hit.reason.empty() ? printable(flat.node(hit.op).op) : hit.reason, index == hit_);
    ui.probe.last_item("hit:" + name);
    hit.item != kNoItem ? ui.offer_menu_for_item(hit.item) : ui.offer_menu_for_op(hit.op);
    if (!is_clicked) return;
    hit_ = index;
    shows_hits_ = false;
    go_to_hit(ui, hit);
  });
  ImGui::EndChild();
  ImGui::End();
}

void Toolbar::draw_search(const Ui& ui, float width) {
  const auto& hits = ui.workspace.search().result().hits;
  if (std::exchange(wants_keyboard_, false)) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(width - em(2.6F));
  ui.fonts.require(query_);
  const std::string before = query_;
  const bool was_entered = ImGui::InputTextWithHint(
      "##search", "Search (Ctrl+F)", &query_, ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
  ui.probe.last_item("search");
  if (ImGui::IsItemActive()) typed_in_frame_ = ImGui::GetFrameCount();
  ui.probe.fact("query", query_);
  ui.probe.fact("hits", std::to_string(hits.size()));
  shows_hits_ = (shows_hits_ || ImGui::IsItemActive()) && !was_entered && !Input::pressed(Key::kEscape);
  if (was_entered) next_hit(1);

  ImGui::SameLine(0, em(0.3F));
  ImGui::PushStyleColor(ImGuiCol_Button, ImGui::GetStyleColorVec4(is_regex_ ? ImGuiCol_ButtonActive : ImGuiCol_Button));
  const bool is_toggled =
      ui.button(".*", true, is_regex_ ? "Searching by regular expression" : "Search by regular expression");
  ImGui::PopStyleColor();
  is_regex_ ^= is_toggled;
  shows_hits_ |= is_toggled;
  if (is_toggled || query_ != before) {
    hit_ = -1;
    ui.workspace.search().set_query(query_, is_regex_);
  }
  if (shows_hits_ && !query_.empty()) draw_hits(ui, {ImGui::GetItemRectMax().x, ImGui::GetItemRectMax().y + em(0.2F)});

  const int direction = ui.workspace.search().is_busy() ? 0 : std::exchange(pending_direction_, 0);
  if (direction == 0 || hits.empty()) return;
  hit_ = hit_ < 0 && direction < 0 ? std::ssize(hits) - 1 : (hit_ + direction + std::ssize(hits)) % std::ssize(hits);
  go_to_hit(ui, hits[hit_]);
}

/// To the left of `right`. Returns where it begins.
float Toolbar::draw_hit_number(const Ui& ui, float right) const {
  const int64_t count = std::ssize(ui.workspace.search().result().hits);
  if (hit_ < 0 || hit_ >= count) return right;
  const std::string text = fmt::format("{} of {}", hit_ + 1, count);
  const float left = right - ImGui::CalcTextSize(text.c_str()).x - em(0.6F);
  ImGui::SetCursorPosX(left);
  ImGui::AlignTextToFramePadding();
  ui.muted(text);
  ImGui::SameLine();
  ui.probe.fact("hit", text);
  return left;
}

void Toolbar::draw(const Ui& ui, Trail& trail) {
  const ImVec2 start = ImGui::GetCursorPos();
  const float search_width = std::min(em(14), ImGui::GetContentRegionAvail().x / 2);
  const float search_left = ImGui::GetContentRegionMax().x - search_width;
  const float taken_from = draw_focus_controls(ui, draw_hit_number(ui, search_left));
  ImGui::SetCursorPos({search_left, start.y});
  draw_search(ui, search_width);
  ImGui::SetCursorPos(start);
  for (const int direction : {-1, 1}) draw_trail_button(ui, trail, direction);
  draw_breadcrumb(ui, taken_from);
}

}  // namespace tracescope::inline app
