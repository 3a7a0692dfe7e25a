#include "app/window/panes/timeline_pane.h"

#include <fmt/format.h>

#include <cmath>

#include "app/workspace/document/runs/time_report.h"
#include "formats/system/text.h"
#include "viz/scene/timeline_bars.h"

namespace tracescope::inline app {
namespace {

constexpr float kTimelineRowEms = 1.35F;
constexpr float kThreadNameEms = 8;

}  // namespace

void TimelinePane::adopt(const Ui& ui) {
  if (outline_ == ui.picture.scene()->outline) return;
  outline_ = ui.picture.scene()->outline;
  const bool is_same_profile = times_ && times_->profile == outline_->facts().times()->profile;
  times_ = outline_->facts().times();
  threads_.clear();
  for (const Profile::Thread& thread : times_->profile->threads) {
    if (!thread.spans.empty()) threads_.push_back(&thread);
  }
  std::ranges::stable_sort(threads_, {}, &Profile::Thread::name);
  looks_.assign(times_->profile->ops.size(), {});
  for (int32_t profiled = 0; profiled < std::ssize(looks_); ++profiled) {
    const OpId op = times_->op_of(profiled);
    looks_[profiled].hue = light_palette().hues[static_cast<size_t>(
        op != kNoOp ? op_family(outline_->flat().traits(op).op_class) : OpFamily::kOther)];
  }
  for (const int32_t profiled : times_->critical_path) looks_[profiled].is_critical = true;
  selection_.reset();
  if (!is_same_profile) show_one_call();
}

void TimelinePane::show_one_call() {
  start_ = times_->profile->part_starts.back();
  end_ = std::max(times_->profile->length, start_ + 1e-9);
}

/// If none of the selection's runs can be seen, the next one is brought into view.
void TimelinePane::follow_selection(const Ui& ui) {
  const Selection& selection = ui.cursor.selection();
  if (std::exchange(selection_, selection) == selection) return;
  for (Look& look : looks_) look.is_selected = false;
  if (selection.item == kNoItem) return;
  for (const OpTimes::Share& share : times_->shares)
    looks_[share.profiled].is_selected |= outline_->contains(selection.item, outline_->item_of(share.op));
  const Profile::Span* nearest = nullptr;
  const auto distance = [&](const Profile::Span& span) {
    return std::max({0.0, span.start - end_, start_ - span.end()});
  };
  for (const Profile::Thread* thread : threads_) {
    for (const Profile::Span& span : thread->spans) {
      if (!looks_[span.op].is_selected) continue;
      if (distance(span) == 0) return;
      if (nearest == nullptr || distance(span) < distance(*nearest)) nearest = &span;
    }
  }
  if (nearest == nullptr) return;
  const double shown = end_ - start_;
  start_ = nearest->start - shown / 4;
  end_ = start_ + shown;
}

float TimelinePane::height(const Ui& ui) {
  adopt(ui);
  return ImGui::GetFrameHeightWithSpacing() + em(kTimelineRowEms * static_cast<float>(threads_.size()) + 0.3F) +
         2 * ImGui::GetStyle().WindowPadding.y;
}

/// For the item that covers the rows.
void TimelinePane::move(float left, float width) {
  const ImGuiIO& io = ImGui::GetIO();
  double shown = end_ - start_;
  if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
    start_ -= io.MouseDelta.x / width * shown;
    ImGui::SetScrollY(ImGui::GetScrollY() - io.MouseDelta.y);
  }
  if (ImGui::IsItemHovered() && io.MouseWheel != 0) {
    const double share = std::clamp((io.MousePos.x - left) / width, 0.0F, 1.0F);
    const double zoomed =
        std::min(std::max(shown * std::pow(0.8, io.MouseWheel), 1e-7), std::max(times_->profile->length, 1e-7) * 1.05);
    start_ += (shown - zoomed) * share;
    shown = zoomed;
  }
  start_ = std::clamp(start_, -shown / 2, times_->profile->length);
  end_ = start_ + shown;
}

void TimelinePane::draw_heading(const Ui& ui) {
  ImGui::AlignTextToFramePadding();
  ui.text("Timeline", ui.palette.muted_text, Face::kStrong);
  ui.tooltip(times_->basis + ". Drag to move, and use the wheel to zoom.");
  ImGui::SameLine();
  if (ui.button(times_->profile->part_starts.size() > 1 ? "One call" : "All")) show_one_call();
  ImGui::SameLine();
  std::string text = duration_text(end_ - start_) + " of TensorFlow's run shown";
  if (!times_->critical_path.empty()) {
    ImGui::Checkbox("Critical path", &marks_critical_path_);
    ui.probe.last_item("critical-path");
    ImGui::SameLine();
    text.insert(0, fmt::format("{} · more cores: at most {:.2f}× · ", duration_text(times_->critical_seconds),
                               times_->speed_up()));
  }
  ui.muted(ui.fitted(text, ImGui::GetContentRegionAvail().x));
  ui.tooltip(parallelism_text(*times_));
  ui.probe.fact("timeline", text);
}

void TimelinePane::draw_row(const Ui& ui, const Profile::Thread& thread, ImVec2 corner, float width,
                            bool is_pointed_at) const {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float bottom = corner.y + em(kTimelineRowEms) - 2;
  list.AddRectFilled(corner, {corner.x + width, bottom}, packed(ui.palette.background));
  const TimelineBar* pointed = nullptr;
  const std::vector<TimelineBar> bars = timeline_bars(thread.spans, start_, end_, width);
  for (const TimelineBar& bar : bars) {
    const Look& look = looks_[bar.span->op];
    const Profile::Op& op = times_->profile->ops[bar.span->op];
    const float length = bar.right - bar.left;
    const ImVec2 low(corner.x + bar.left, corner.y);
    const ImVec2 high(corner.x + bar.right - (length > 3 ? 1.0F : 0.0F), bottom);
    const double strength = marks_critical_path_ && !look.is_critical ? 0.12 : 0.6;
    list.AddRectFilled(low, high,
                       packed(ui.palette.background.mixed_with(
                           look.is_selected && length <= 3 ? ui.palette.text : look.hue, strength)));
    if (look.is_selected && length > 3) list.AddRect(low, high, packed(ui.palette.text), 0.0F, 0, 2.0F);
    if (is_pointed_at && ImGui::IsMouseHoveringRect({low.x - 1, low.y}, {high.x + 1, high.y})) pointed = &bar;
    if (length < em(3)) continue;
    const std::string label =
        ui.fitted(printable(shortened(op.type.empty() ? op.name : op.type, 60)), length - em(0.4F));
    ui.fonts.require(label);
    list.AddText({low.x + em(0.2F), low.y + em(0.1F)}, packed(ui.palette.text), label.c_str());
    ui.probe.place((look.is_selected ? "selected-bar:" : "bar:") + printable(op.name),
                   {(low.x + high.x) / 2, (low.y + high.y) / 2});
  }
  if (pointed == nullptr) return;
  const Profile::Op& op = times_->profile->ops[pointed->span->op];
  const OpId drawn = times_->op_of(pointed->span->op);
  ui.tooltip(fmt::format("{}\n{}{}{}{}", printable(shortened(op.name, 300)),
                         printable(op.type) + (op.type.empty() ? "" : ", "), duration_text(pointed->span->length),
                         looks_[pointed->span->op].is_critical ? ", on the critical path" : "",
                         drawn == kNoOp ? "\nIt is not in this graph." : ""));
  const ImVec2 dragged = ImGui::GetMouseDragDelta(ImGuiMouseButton_Left);
  if (drawn != kNoOp && ImGui::IsMouseReleased(ImGuiMouseButton_Left) && dragged.x == 0 && dragged.y == 0)
    ui.cursor.go_to_op(drawn);
}

void TimelinePane::draw(const Ui& ui) {
  adopt(ui);
  follow_selection(ui);
  draw_heading(ui);
  ImGui::BeginChild("threads", {}, false, ImGuiWindowFlags_NoScrollWithMouse);
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const float left = corner.x + em(kThreadNameEms);
  const float width = std::max(ImGui::GetContentRegionAvail().x - em(kThreadNameEms), 1.0F);
  ImGui::InvisibleButton("rows", {em(kThreadNameEms) + width,
                                  em(kTimelineRowEms * static_cast<float>(std::max<size_t>(threads_.size(), 1)))});
  ui.probe.last_item("timeline-rows");
  const bool is_pointed_at = ImGui::IsItemHovered();
  move(left, width);
  const auto first = static_cast<size_t>(ImGui::GetScrollY() / em(kTimelineRowEms));
  const size_t end =
      std::min(threads_.size(), first + 2 + static_cast<size_t>(ImGui::GetWindowHeight() / em(kTimelineRowEms)));
  for (size_t row = first; row < end; ++row) {
    const float top = corner.y + em(kTimelineRowEms * static_cast<float>(row));
    const std::string name = ui.fitted(printable(shortened(threads_[row]->name, 60)), em(kThreadNameEms - 0.4F));
    ui.fonts.require(name);
    ImGui::GetWindowDrawList()->AddText({corner.x, top + em(0.1F)}, packed(ui.palette.muted_text), name.c_str());
    draw_row(ui, *threads_[row], {left, top}, width, is_pointed_at);
  }
  ImGui::EndChild();
}

}  // namespace tracescope::inline app
