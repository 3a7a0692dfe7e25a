#include "app/window/canvas/minimap.h"

#include <cmath>

namespace tracescope::inline app {
namespace {

constexpr size_t kMostBoxes = 1200;

}  // namespace

void Minimap::choose_boxes() {
  boxes_ = {0};
  for (size_t next = 0; next < boxes_.size(); ++next) {
    const BoxId group = boxes_[next];
    for (BoxId child = group + 1; child < scene_->boxes[group].end && boxes_.size() < kMostBoxes;
         child = scene_->boxes[child].end)
      boxes_.push_back(child);
  }
}

Rect Minimap::on_map(const Rect& rect) const {
  const Point factor{frame_.width() / scene_->bounds().width(), frame_.height() / scene_->bounds().height()};
  const Point corner = frame_.corner() + Point{rect.left * factor.x, rect.top * factor.y};
  return Rect::at(corner, {std::max(rect.width() * factor.x, 1.0), std::max(rect.height() * factor.y, 1.0)});
}

bool Minimap::handle_pointer(const Ui& ui, const Rect& canvas, Camera& camera) {
  if (scene_ != ui.picture.scene()) {
    scene_ = ui.picture.scene();
    choose_boxes();
  }
  const Rect& bounds = scene_->bounds();
  is_shown_ =
      !Rect::at(camera.origin, canvas.size() * (1 / camera.scale)).grown(em(2) / camera.scale).contains(bounds) &&
      canvas.width() > em(24);
  // A very long picture is widened, or it would be a line.
  const Point room = scene_->direction == Direction::kDown ? Point{em(11), em(15)} : Point{em(20), em(9)};
  const double scale = std::min(std::min(room.x, canvas.width() / 2) / bounds.width(),
                                std::min(room.y, canvas.height() / 2) / bounds.height());
  const Point size{std::max<double>(bounds.width() * scale, em(4)), std::max<double>(bounds.height() * scale, em(3))};
  frame_ =
      Rect::at({std::round(canvas.right - size.x - em(0.7F)), std::round(canvas.bottom - size.y - em(0.7F))}, size);

  const Point pointer = from_imgui(ImGui::GetMousePos());
  const bool is_hovered = is_shown_ && ImGui::IsItemHovered() && frame_.contains(pointer);
  const bool was_dragged = is_dragged_;
  is_dragged_ = ImGui::IsItemActivated() ? is_hovered : is_dragged_ && ImGui::IsItemActive();
  if (is_dragged_) {
    const Point share{std::clamp((pointer.x - frame_.left) / size.x, 0.0, 1.0),
                      std::clamp((pointer.y - frame_.top) / size.y, 0.0, 1.0)};
    camera.put({share.x * bounds.width(), share.y * bounds.height()}, canvas.size() * 0.5);
  }
  return is_dragged_ || was_dragged || (is_hovered && !ImGui::IsItemActive());
}

void Minimap::draw(const Ui& ui, const Rect& canvas, const Camera& camera) {
  if (!is_shown_) return;
  ui.probe.place("minimap", to_imgui(frame_.centre()));
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const auto fill = [&](const Rect& rect, Color color) {
    list.AddRectFilled(to_imgui(rect.corner()), to_imgui({rect.right, rect.bottom}), packed(color));
  };
  const auto outline = [&](const Rect& rect, Color color) {
    list.AddRect(to_imgui(rect.corner()), to_imgui({rect.right, rect.bottom}), packed(color));
  };
  fill(frame_.grown(3), ui.palette.background);
  outline(frame_.grown(3), ui.palette.border);

  const Overlay& overlay = ui.workspace.overlay();
  for (const BoxId id : std::span(boxes_).subspan(1)) {
    if (!overlay.progress.empty() && overlay.progress[id] == Mark::kAbsent) continue;
    const Box& box = scene_->boxes[id];
    const Color hue = overlay.hues.empty() ? ui.palette.hues[static_cast<size_t>(box.family)] : overlay.hues[id];
    Color shade = ui.palette.line;
    shade.alpha = 20;
    const bool is_marked = overlay.boxes[id] == Mark::kSelected || overlay.boxes[id] == Mark::kMatch;
    const Color mark = overlay.boxes[id] == Mark::kMatch ? ui.palette.outgoing : ui.palette.accent;
    fill(on_map(box.rect).grown(is_marked && !box.is_open ? 1 : 0),
         box.is_open ? shade : (is_marked ? mark : ui.palette.background.mixed_with(hue, 0.7)));
  }
  const Rect view = on_map(Rect::at(camera.origin, canvas.size() * (1 / camera.scale))).grown(1);
  const Rect limit = frame_.grown(2);
  outline({std::clamp(view.left, limit.left, limit.right - 3), std::clamp(view.top, limit.top, limit.bottom - 3),
           std::clamp(view.right, limit.left + 3, limit.right), std::clamp(view.bottom, limit.top + 3, limit.bottom)},
          ui.palette.accent);
}

void draw_legend(const Ui& ui, const Rect& canvas) {
  const auto& legend = ui.workspace.overlay().legend;
  ImDrawList& list = *ImGui::GetWindowDrawList();
  float width = 0;
  for (const auto& [name, hue] : legend) width = std::max(width, ImGui::CalcTextSize(name.c_str()).x);
  ImVec2 pen =
      to_imgui({canvas.left + em(0.9F), canvas.bottom - em(0.7F) - em(1.2F) * static_cast<float>(legend.size())});
  Color backing = ui.palette.background;
  backing.alpha = 225;
  list.AddRectFilled({pen.x - em(0.4F), pen.y - em(0.3F)},
                     {pen.x + width + em(1.6F), static_cast<float>(canvas.bottom) - em(0.6F)}, packed(backing),
                     em(0.3F));
  for (const auto& [name, hue] : legend) {
    ui.fonts.require(name);
    ui.probe.fact("legend:" + name, hue.hex());
    list.AddRectFilled({pen.x, pen.y + em(0.15F)}, {pen.x + em(0.7F), pen.y + em(0.85F)}, packed(hue), 2);
    list.AddText({pen.x + em(1.1F), pen.y}, packed(ui.palette.muted_text), name.c_str());
    pen.y += em(1.2F);
  }
}

}  // namespace tracescope::inline app
