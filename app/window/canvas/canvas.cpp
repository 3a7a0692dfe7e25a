#include "app/window/canvas/canvas.h"

#include <fmt/format.h>

#include <cmath>

#include "app/window/platform/input.h"
#include "formats/system/text.h"
#include "viz/scene/box_content.h"

namespace tracescope::inline app {
namespace {

constexpr double kAnimationSeconds = 0.16;
constexpr double kZoomSettleSeconds = 0.15;
constexpr double kBaseFontPixels = 16;
// In units of the scale at which the picture's text matches the interface's.
constexpr double kLargestScale = 4;
constexpr double kLargestStartScale = 1.15;
constexpr double kSmallestLegibleScale = 0.72;
constexpr double kZoomStep = 1.2;

/// The closed box or op in `group` where its dataflow starts.
const Box& first_box_in(const Scene& scene, BoxId group) {
  const auto start_of = [&](BoxId id) { return turned(scene.boxes[id].rect, scene.direction).top; };
  while (scene.boxes[group].is_open && scene.boxes[group].end > group + 1) {
    BoxId best = group + 1;
    for (BoxId child = best; child < scene.boxes[group].end; child = scene.boxes[child].end) {
      if (start_of(child) < start_of(best)) best = child;
    }
    group = best;
  }
  return scene.boxes[group];
}

/// The nearest box in a direction, preferring those straight ahead.
BoxId box_towards(const Scene& scene, BoxId from, Point direction) {
  const Rect along = turned(scene.boxes[from].rect, scene.direction);
  const Point start =
      turned(scene.boxes[from].is_open ? Point{along.centre().x, along.top} : along.centre(), scene.direction);
  BoxId best = from;
  double best_cost = PaintOptions::kFar;
  for (BoxId id = 1; id < std::ssize(scene.boxes); ++id) {
    const Point offset = scene.boxes[id].rect.centre() - start;
    const double ahead = offset.x * direction.x + offset.y * direction.y;
    const double cost = ahead + 2 * std::abs(offset.x * direction.y - offset.y * direction.x);
    if (scene.boxes[id].is_open || ahead < kHeaderHeight / 2 || cost >= best_cost) continue;
    best = id;
    best_cost = cost;
  }
  return best;
}

bool passes_near(const Wire& wire, Point point, double reach) {
  if (!wire.bounds.grown(reach).contains(point)) return false;
  constexpr int kPieces = 24;
  for (size_t start = 0; start + 3 < wire.path.size(); start += 3) {
    const auto segment = std::span(wire.path).subspan(start, 4);
    for (int piece = 0; piece < kPieces; ++piece) {
      const Rect covered = Rect::at(bezier_point(segment, 1.0 * piece / kPieces), {})
                               .including(bezier_point(segment, (piece + 1.0) / kPieces));
      if (covered.grown(reach).contains(point)) return true;
    }
  }
  return false;
}

/// The edges of the lines directly inside an open box that pass within `reach` of a point.
std::vector<EdgeId> edges_near(const Scene& scene, const Box& group, Point point, double reach) {
  std::vector<bool> is_near(scene.wires.size());
  for (int32_t wire = group.first_wire; wire < group.first_wire + group.wire_count; ++wire)
    is_near[wire] = passes_near(scene.wires[wire], point, reach);
  std::vector<EdgeId> edges;
  for (size_t route = 0; route < scene.routes.size(); ++route) {
    if (std::ranges::any_of(scene.wires_of_route[route], [&](int32_t wire) { return is_near[wire]; }))
      edges.insert(edges.end(), scene.routes[route].edges.begin(), scene.routes[route].edges.end());
  }
  return edges;
}

/// The box, or the op of its chip at that point.
Selection selection_at(const Scene& scene, const Box& box, Point point) {
  for (const Chip& chip : box.chips) {
    const Rect place = chip_place(chip, box.rect);
    if (chip.op != kNoOp && place.contains(point)) return {box.item, chip.op};
  }
  return {box.item, scene.outline->item(box.item).op};
}

MenuSubject subject_at(const Scene& scene, BoxId hovered, Point point, double reach) {
  const Box& box = scene.boxes[hovered != kNoBox ? hovered : 0];
  // Lines pass behind a group's header, which is the surest place to point at the group.
  const bool is_on_header = hovered != kNoBox && point.y < box.rect.top + kHeaderHeight;
  MenuSubject subject;
  if (!is_on_header) subject.edges = edges_near(scene, box, point, reach);
  if (hovered != kNoBox && subject.edges.empty()) subject.thing = selection_at(scene, box, point);
  return subject;
}

}  // namespace

bool Canvas::is_moving() const {
  return earlier_ != nullptr || (zoomed_at_ >= 0 && ImGui::GetTime() - zoomed_at_ < kZoomSettleSeconds);
}

double Canvas::fitting_scale() const {
  return std::min(size_.x / scene_->bounds().width(), size_.y / scene_->bounds().height());
}

bool Canvas::is_whole() const {
  return Rect::at(camera_.origin, size_ * (1 / camera_.scale)).grown(1).contains(scene_->bounds());
}

bool Canvas::is_too_wide(const Rect& rect) const {
  return turned(rect, scene_->direction).width() * camera_.scale > turned(size_, scene_->direction).x;
}

void Canvas::zoom_at(Point offset, double factor) {
  if (!scene_) return;
  const Point fixed = camera_.to_scene(offset);
  camera_.scale = std::clamp(camera_.scale * factor, std::min(fitting_scale(), unit_) / 2, kLargestScale * unit_);
  camera_.put(fixed, offset);
  zoomed_at_ = ImGui::GetTime();
}

/// A long chain starts at its inputs at a legible size, instead of being fitted as a sliver.
void Canvas::show_start() {
  camera_.scale = std::min(fitting_scale(), kLargestStartScale * unit_);
  camera_.put(scene_->bounds().centre(), size_ * 0.5);
  if (camera_.scale >= kSmallestLegibleScale * unit_) return;
  const Direction direction = scene_->direction;
  const Rect bounds = turned(scene_->bounds(), direction);
  camera_.scale = std::clamp(turned(size_, direction).x / bounds.width(), kSmallestLegibleScale * unit_, 0.85 * unit_);
  const Point room = turned(size_, direction) * (1 / camera_.scale);
  const double first_x = turned(first_box_in(*scene_, 0).rect, direction).centre().x;
  const double across = bounds.width() <= room.x ? (bounds.width() - room.x) / 2
                                                 : std::clamp(first_x - room.x / 2, 0.0, bounds.width() - room.x);
  camera_.origin = turned(Point{across, std::min(0.0, (bounds.height() - room.y) / 2)}, direction);
}

/// The group that was opened or closed stays where it is on screen, and the rest moves around it.
void Canvas::keep_in_place(const Scene& earlier) {
  const ItemId anchor = std::exchange(anchor_, kNoItem);
  const auto entry_of = [&](const Scene& scene) {
    const BoxId id = scene.box_of_item[anchor];
    // The middle of a very wide group may be empty, so its first box takes that place.
    const Rect& middle = is_too_wide(scene.boxes[id].rect) ? first_box_in(scene, id).rect : scene.boxes[id].rect;
    const Point start{turned(middle, scene.direction).centre().x, turned(scene.boxes[id].rect, scene.direction).top};
    return turned(start, scene.direction);
  };
  earlier_offset_ = entry_of(*scene_) - entry_of(earlier);
  camera_.origin = camera_.origin + earlier_offset_;
  const Box& box = scene_->boxes[scene_->box_of_item[anchor]];
  if (!box.is_open) return bring_into_view(box.rect);
  // Give way only if nothing of the new contents could be seen.
  const Rect first = first_box_in(*scene_, scene_->box_of_item[anchor]).rect;
  if (!Rect::at(camera_.origin, size_ * (1 / camera_.scale)).overlaps(first)) bring_into_view(first);
}

void Canvas::bring_into_view(const Rect& rect) {
  constexpr double kMargin = 30;
  const Rect visible = Rect::at(camera_.origin, size_ * (1 / camera_.scale));
  if (visible.contains(rect.grown(kMargin / 3))) return;
  // Once the picture has to move, it also shows the neighbours, as far as there is room.
  const double room = std::min(visible.width() - rect.width(), visible.height() - rect.height());
  const Rect wanted = rect.grown(std::max(kMargin, room / 4));
  if (!visible.overlaps(rect)) camera_.put(rect.centre(), size_ * 0.5);
  camera_.origin = {std::min(std::max(camera_.origin.x, wanted.right - visible.width()), wanted.left),
                    std::min(std::max(camera_.origin.y, wanted.bottom - visible.height()), wanted.top)};
}

void Canvas::follow_scene(const Ui& ui) {
  const ItemId to_show = ui.cursor.take_item_to_show();
  if (scene_ != ui.picture.scene()) {
    const auto earlier = std::exchange(scene_, ui.picture.scene());
    pending_fit_ |= keeps_fitted;
    const bool is_same_outline = earlier && earlier->outline == scene_->outline;
    if (anchor_ == kNoItem && to_show != kNoItem)
      anchor_ = is_same_outline ? earlier->boxes[earlier->box_of_item[to_show]].item : kNoItem;
    earlier_ = is_same_outline && anchor_ != kNoItem ? earlier : nullptr;
    changed_at_ = ImGui::GetTime();
    if (earlier_) {
      keep_in_place(*earlier);
    } else if (!earlier || earlier->bounds() != scene_->bounds()) {
      show_start();
    }
    anchor_ = kNoItem;
  }
  if (to_show != kNoItem && !(keeps_fitted && (pending_fit_ || is_whole()))) {
    // The corner of a group that is too large to see whole may be empty.
    Rect rect = scene_->boxes[scene_->box_of_item[to_show]].rect;
    if (is_too_wide(rect)) rect = first_box_in(*scene_, scene_->box_of_item[to_show]).rect;
    if (camera_.scale < kSmallestLegibleScale * unit_ * 0.8) {
      camera_.scale = 0.85 * unit_;
      camera_.put(rect.centre(), size_ * 0.5);
    }
    bring_into_view(rect);
  }
  if (std::exchange(pending_fit_, false)) {
    camera_.scale = std::min(fitting_scale(), kLargestStartScale * unit_);
    camera_.put(scene_->bounds().centre(), size_ * 0.5);
  }
}

void Canvas::toggle(const Ui& ui, ItemId group) {
  if (group == kRootItem || !scene_->outline->item(group).is_group()) return;
  anchor_ = group;
  ui.picture.toggle(group);
}

void Canvas::handle_pointer(const Ui& ui, Point corner) {
  const ImGuiIO& io = ImGui::GetIO();
  const Point offset = from_imgui(io.MousePos) - corner;
  if (const int clicks = ImGui::GetMouseClickedCount(ImGuiMouseButton_Left); clicks > 0) is_single_click_ = clicks == 1;
  if (ImGui::IsMouseDragging(ImGuiMouseButton_Left, em(0.3F))) is_single_click_ = false;
  if (ImGui::IsItemActive() && !ImGui::IsItemActivated())
    camera_.origin = camera_.origin - from_imgui(io.MouseDelta) * (1 / camera_.scale);
  const Point point = camera_.to_scene(offset);
  hovered_ = ImGui::IsItemHovered() ? scene_->box_at(point) : kNoBox;
  if (!ImGui::IsItemHovered()) return;
  if (io.MouseWheel != 0) zoom_at(offset, std::pow(kZoomStep, io.MouseWheel));
  camera_.origin.x -= io.MouseWheelH * em(3) / camera_.scale;

  const Box* box = hovered_ != kNoBox ? &scene_->boxes[hovered_] : nullptr;
  if (Ui::is_right_clicked()) ui.wanted_menu = subject_at(*scene_, hovered_, point, em(0.3F) / camera_.scale);
  const bool is_on_toggle = box != nullptr && box->kind != ItemKind::kOp &&
                            point.x > box->rect.right - kToggleWidth - 4 &&
                            (!box->is_open || point.y < box->rect.top + kHeaderHeight);
  if (box != nullptr && !is_on_toggle && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) toggle(ui, box->item);
  if (!ImGui::IsItemDeactivated() || !ImGui::IsMouseReleased(ImGuiMouseButton_Left) || !is_single_click_) return;
  if (box == nullptr) return ui.cursor.select({});
  if (is_on_toggle) toggle(ui, box->item);
  ui.cursor.select(selection_at(*scene_, *box, point));
}

void Canvas::handle_keys(const Ui& ui) {
  if (Input::is_typing() || ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup)) return;
  if (Input::typed('+') || Input::typed('=')) zoom_by(kZoomStep);
  if (Input::typed('-')) zoom_by(1 / kZoomStep);
  if (Input::pressed(Key::kHome)) show_start();
  if (Input::pressed(Key::kEscape)) ui.cursor.select({});

  const ItemId selected = ui.cursor.selection().item;
  const ItemId shown = selected != kNoItem ? scene_->boxes[scene_->box_of_item[selected]].item : kNoItem;
  if (shown != kNoItem && Input::pressed(Key::kEnter)) {
    const bool closes_parent = ImGui::GetIO().KeyShift || !scene_->outline->item(shown).is_group();
    const ItemId group = closes_parent ? scene_->outline->item(shown).parent : shown;
    toggle(ui, group);
    if (group != kRootItem) ui.cursor.select({group, scene_->outline->item(group).op});
  }
  constexpr std::array<std::pair<Key, Point>, 4> kArrows = {
      {{Key::kLeft, {-1, 0}}, {Key::kRight, {1, 0}}, {Key::kUp, {0, -1}}, {Key::kDown, {0, 1}}}};
  for (const auto& [key, direction] : kArrows) {
    if (!Input::pressed(key) || ImGui::GetIO().KeyAlt) continue;
    if (ImGui::GetIO().KeyShift || scene_->boxes.size() < 2) {
      camera_.origin = camera_.origin + direction * (size_.y / 4 / camera_.scale);
    } else {
      ui.cursor.go_to_item(shown == kNoItem
                               ? first_box_in(*scene_, 0).item
                               : scene_->boxes[box_towards(*scene_, scene_->box_of_item[shown], direction)].item);
    }
  }
}

void Canvas::describe_hovered(const Ui& ui) const {
  if (hovered_ == kNoBox || scene_->boxes[hovered_].is_open || ImGui::IsAnyMouseDown()) return;
  const Box& box = scene_->boxes[hovered_];
  const Item& item = scene_->outline->item(box.item);
  std::string text = item.is_group() ? scene_->outline->path(box.item)
                                     : shortened(printable(scene_->outline->flat().path(item.op)), 300);
  text += "\n" + box.subtitle + (item.is_group() ? ". Double-click to open." : "");
  if (box.hidden.incoming + box.hidden.outgoing > 0) {
    text += fmt::format("\nNot drawn: {} in and {} out. Click to see them.", counted(box.hidden.incoming, "edge"),
                        box.hidden.outgoing);
  }
  ui.tooltip(text);
}

void Canvas::report_boxes(const Ui& ui, Point corner) const {
  constexpr BoxId kMostReported = 400;
  ui.probe.last_item("canvas");
  ui.probe.fact("scale", fmt::format("{}", camera_.scale));
  if (!is_whole()) ui.probe.fact("cut-off:graph", "");
  for (BoxId id = 1; id < std::min(scene_->boxes[0].end, kMostReported); ++id) {
    const Box& box = scene_->boxes[id];
    const Point handle = camera_.to_offset({box.rect.centre().x, box.rect.top + kHeaderHeight / 2});
    if (Rect::at({}, size_).contains(handle))
      ui.probe.place((box.is_open ? "open:" : "box:") + scene_->outline->path(box.item), to_imgui(handle + corner));
  }
  for (size_t index = 0; index < std::min<size_t>(scene_->routes.size(), kMostReported); ++index) {
    const Route& route = scene_->routes[index];
    const Path& path = scene_->wires[scene_->wires_of_route[index].front()].path;
    if (path.size() < 4) continue;
    const Point handle = camera_.to_offset(bezier_point(path, 0.5));
    const Outline& outline = *scene_->outline;
    if (Rect::at({}, size_).contains(handle))
      ui.probe.place("edge:" + outline.path(route.from) + ">" + outline.path(route.to), to_imgui(handle + corner));
  }
}

void Canvas::draw(const Ui& ui) {
  const Point corner = from_imgui(ImGui::GetCursorScreenPos());
  const Point size{std::max(ImGui::GetContentRegionAvail().x, 1.0F), std::max(ImGui::GetContentRegionAvail().y, 1.0F)};
  pending_fit_ |= std::exchange(size_, size) != size && keeps_fitted;
  const double unit = em() / kBaseFontPixels;
  camera_.scale *= unit / std::exchange(unit_, unit);
  follow_scene(ui);
  ImGui::InvisibleButton("canvas", to_imgui(size_),
                         ImGuiButtonFlags_MouseButtonLeft | ImGuiButtonFlags_MouseButtonMiddle);
  hovered_ = kNoBox;
  if (!minimap_.handle_pointer(ui, Rect::at(corner, size_), camera_)) handle_pointer(ui, corner);
  handle_keys(ui);
  describe_hovered(ui);
  if (ui.probe.is_active()) report_boxes(ui, corner);

  const double elapsed = (ImGui::GetTime() - changed_at_) / kAnimationSeconds;
  if (elapsed >= 1) earlier_.reset();
  PaintOptions options{&ui.palette, Rect::at(camera_.origin, size_ * (1 / camera_.scale)), camera_.scale,
                       &ui.workspace.overlay()};
  options.hovered = hovered_;
  if (earlier_) options.transition = {earlier_.get(), earlier_offset_, 1 - (1 - elapsed) * (1 - elapsed)};

  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(to_imgui(corner), to_imgui(corner + size_), true);
  list.AddRectFilled(to_imgui(corner), to_imgui(corner + size_), packed(ui.palette.background));
  ScreenPainter painter(list, ui.fonts, camera_, Rect::at(corner, size_));
  paint_scene(*scene_, painter, options);
  minimap_.draw(ui, Rect::at(corner, size_), camera_);
  if (shows_legend || ui.picture.presentation().color_by != ColorBy::kFamily) draw_legend(ui, Rect::at(corner, size_));
  list.PopClipRect();
}

}  // namespace tracescope::inline app
