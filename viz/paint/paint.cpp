#include "viz/paint/paint.h"

#include <array>
#include <cmath>

#include "formats/system/text.h"
#include "viz/scene/box_content.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

constexpr double kOpRadius = 6;
constexpr double kGroupRadius = 9;
// Below these scales, the detail is too small to see.
constexpr double kScaleForSmallText = 0.55;
constexpr double kScaleForTitles = 0.3;
constexpr double kScaleForArrows = 0.25;
// In pixels: an open group smaller than this is drawn as one patch, and a wire shorter than this not at all.
constexpr double kSmallestOpenGroup = 14;
constexpr double kShortestWire = 6;
// Values and marks hang outside their box by up to this much.
constexpr double kOverhang = 240;

template <typename T>
T entry_or_default(const std::vector<T>& entries, int32_t index) {
  return index < std::ssize(entries) ? entries[index] : T();
}

class ScenePainter {
 public:
  ScenePainter(const Scene& scene, Painter& painter, const PaintOptions& options)
      : scene_(scene),
        painter_(painter),
        options_(options),
        palette_(*options.palette),
        overlay_(options.overlay != nullptr ? *options.overlay : no_overlay_) {}

  /// Three passes, so that lines lie above the groups that they enter and below every text.
  void paint() {
    const std::vector<BoxId> visible = visible_boxes();
    for (const BoxId id : visible) {
      if (shows_contents(id) && id != 0) paint_frame(id);
    }
    for (const BoxId id : visible) {
      if (shows_contents(id) && options_.transition.progress >= 1) paint_wires(scene_.boxes[id]);
    }
    for (const BoxId id : visible) {
      if (id == 0) continue;
      if (shows_contents(id)) {
        paint_header(id);
      } else {
        paint_box(id);
      }
    }
    paint_hidden_edges();
    for (const BoxId id :
         overlay_.values.empty() || options_.scale < kScaleForSmallText ? std::vector<BoxId>() : visible)
      paint_value(id);
  }

 private:
  std::vector<BoxId> visible_boxes() const {
    const Rect reach = options_.visible.grown(overlay_.values.empty() ? kBoxPadding * 4 : kOverhang);
    std::vector<BoxId> visible;
    for (BoxId id = options_.root; id < scene_.boxes[options_.root].end;) {
      const bool is_visible = rect_of(id).overlaps(reach) && entry_or_default(overlay_.progress, id) != Mark::kAbsent;
      if (is_visible) visible.push_back(id);
      id = is_visible && shows_contents(id) ? id + 1 : scene_.boxes[id].end;
    }
    return visible;
  }

  bool shows_contents(BoxId id) const {
    const Rect& rect = scene_.boxes[id].rect;
    return scene_.boxes[id].is_open &&
           (id == options_.root || std::min(rect.width(), rect.height()) * options_.scale >= kSmallestOpenGroup);
  }

  /// A box that was hidden before grows out of the closed group that hid it.
  Rect rect_of(BoxId id) const {
    const Rect& now = scene_.boxes[id].rect;
    const Transition& transition = options_.transition;
    if (transition.earlier == nullptr || transition.progress >= 1) return now;
    const Rect before =
        transition.earlier->boxes[transition.earlier->box_of_item[scene_.boxes[id].item]].rect.moved(transition.offset);
    const auto blend = [&](double Rect::*side) { return std::lerp(before.*side, now.*side, transition.progress); };
    return {blend(&Rect::left), blend(&Rect::top), blend(&Rect::right), blend(&Rect::bottom)};
  }

  Color mark_color(Mark mark) const {
    if (mark == Mark::kIncoming || mark == Mark::kDone) return palette_.incoming;
    if (mark == Mark::kOutgoing || mark == Mark::kMatch) return palette_.outgoing;
    return mark == Mark::kFailed ? palette_.error : palette_.accent;
  }

  Stroke outline_of(BoxId id, Color plain) const {
    const Mark progress = entry_or_default(overlay_.progress, id);
    const Mark mark =
        progress == Mark::kCurrent || progress == Mark::kFailed ? progress : entry_or_default(overlay_.boxes, id);
    const bool is_dashed = is_invented(scene_.boxes[id].kind) && options_.scale >= kScaleForArrows;
    if (mark == Mark::kNone) return {id == options_.hovered ? palette_.text : plain, 1.2, is_dashed};
    const bool is_neighbour = mark == Mark::kIncoming || mark == Mark::kOutgoing;
    return {mark_color(mark), std::max(is_neighbour ? 2.0 : 3.0, 2 / options_.scale), false};
  }

  Color frame_fill(BoxId id) const {
    const bool is_odd = scene_.outline->item(scene_.boxes[id].item).depth % 2 == 1;
    const Color plain = is_odd ? palette_.panel : palette_.panel.mixed_with(palette_.background, 0.75);
    return scene_.boxes[id].kind == ItemKind::kCall
               ? plain.mixed_with(palette_.hues[static_cast<size_t>(OpFamily::kControl)], 0.06)
               : plain;
  }

  void paint_frame(BoxId id) {
    const bool is_detailed = options_.scale >= kScaleForArrows;
    painter_.rectangle(rect_of(id), is_detailed ? kGroupRadius : 0, frame_fill(id),
                       outline_of(id, palette_.border.mixed_with(palette_.line, 0.4)));
  }

  void paint_toggle(Point centre, bool is_open) {
    constexpr double kArm = 4.5;
    constexpr double kThickness = 0.75;
    painter_.rectangle({centre.x - kArm, centre.y - kThickness, centre.x + kArm, centre.y + kThickness}, 0,
                       palette_.muted_text, {});
    if (!is_open)
      painter_.rectangle({centre.x - kThickness, centre.y - kArm, centre.x + kThickness, centre.y + kArm}, 0,
                         palette_.muted_text, {});
  }

  void paint_header(BoxId id) {
    if (options_.scale < kScaleForTitles) return;
    const Box& box = scene_.boxes[id];
    const Rect rect = rect_of(id);
    const double middle = rect.top + kHeaderHeight / 2 + 2;
    const double title_width = text_width(box.title, kTitleSize);
    // Lines that enter the group pass behind its name.
    const double text_end = rect.left + kBoxPadding + title_width + 8 + text_width(box.subtitle, kSubtitleSize);
    Color backing = frame_fill(id);
    backing.alpha = 215;
    painter_.rectangle({rect.left + kBoxPadding - 3, middle - 8, text_end + 3, middle + 8}, 0, backing, {});
    painter_.text({rect.left + kBoxPadding, middle}, box.title, {kTitleSize, palette_.text, true});
    if (options_.scale < kScaleForSmallText) return;
    painter_.text({rect.left + kBoxPadding + title_width + 8, middle + 0.7}, box.subtitle,
                  {kSubtitleSize, palette_.muted_text});
    paint_toggle({rect.right - kToggleWidth / 2 - 4, middle}, true);
    paint_hidden_marks(box, rect);
  }

  void paint_box(BoxId id) {
    const Box& box = scene_.boxes[id];
    const Rect rect = rect_of(id);
    const Color own_hue = entry_or_default(overlay_.hues, id);
    const Mark progress = entry_or_default(overlay_.progress, id);
    const double fade = progress == Mark::kWaiting || progress == Mark::kSkipped ? 0.55 : 0;
    const auto faded = [&](Color color) { return color.mixed_with(palette_.background, fade); };
    const Color plain_hue = own_hue.alpha > 0 ? own_hue : palette_.hues[static_cast<size_t>(box.family)];
    const Color hue = faded(progress == Mark::kSkipped ? palette_.line : plain_hue);
    const Stroke outline = outline_of(id, hue);
    if (options_.scale < kScaleForArrows) {
      const bool is_marked = outline.width > 1.5;
      return painter_.rectangle(rect, 0, palette_.fill_for(hue).mixed_with(hue, 0.5), is_marked ? outline : Stroke());
    }

    const bool is_group = box.kind != ItemKind::kOp;
    const double radius = is_group ? kGroupRadius : (box.is_terminal ? rect.height() / 2 : kOpRadius);
    // A second sheet behind a closed group says that there is more inside.
    if (is_group)
      painter_.rectangle(rect.moved({3, 3}), radius, palette_.fill_for(hue),
                         {hue.mixed_with(palette_.background, 0.45), 1});
    painter_.rectangle(rect, radius,
                       is_group ? palette_.fill_for(hue).mixed_with(palette_.background, 0.45) : palette_.fill_for(hue),
                       outline);
    if (options_.scale < kScaleForTitles) return;

    paint_badge(id, rect, hue);
    paint_texts(box, rect, faded(palette_.text), faded(palette_.muted_text));
    if (options_.scale < kScaleForSmallText) return;
    if (is_group) paint_toggle({rect.right - kToggleWidth / 2 - 2, rect.centre().y}, false);
    for (const Chip& chip : box.chips) {
      const Rect place = chip_place(chip, rect);
      const Color chip_hue =
          faded(palette_.hues[static_cast<size_t>(chip.is_variable ? OpFamily::kVariable : OpFamily::kConstant)]);
      painter_.rectangle(place, chip.is_variable ? kChipHeight / 2 : 3,
                         chip.is_variable ? palette_.fill_for(chip_hue) : palette_.background, {chip_hue, 0.8});
      painter_.text(place.centre(), chip.text, {kSmallTextSize, faded(palette_.text), false, true});
    }
    paint_hidden_marks(box, rect);
  }

  void paint_texts(const Box& box, const Rect& rect, Color strong, Color muted) {
    const bool is_group = box.kind != ItemKind::kOp;
    Point title{rect.centre().x - (is_group ? kToggleWidth / 2 - 3 : 0), rect.centre().y};
    if (options_.scale < kScaleForSmallText) return painter_.text(title, box.title, {kTitleSize, strong, true, true});
    Point subtitle = title + Point{(text_width(box.title, kTitleSize) + kTerminalGap) / 2, 0.7};
    if (box.is_terminal) {
      title.x -= box.subtitle.empty() ? 0 : (text_width(box.subtitle, kSubtitleSize) + kTerminalGap) / 2;
    } else {
      title.y = rect.top + (is_group ? 17 : 14);
      subtitle = title + Point{0, kLineHeight};
    }
    painter_.text(title, box.title, {kTitleSize, strong, true, true});
    painter_.text(subtitle, box.subtitle, {kSubtitleSize, muted, false, true});
    if (!box.detail.empty())
      painter_.text(subtitle + Point{0, kLineHeight - 1}, box.detail, {kSubtitleSize, muted, false, true});
    if (box.plumbing_count == 0) return;
    const Point ring{rect.right - 16, rect.bottom + 7};
    painter_.rectangle(Rect::at(ring, {}).grown(2.5), 2.5, palette_.background, {palette_.line, 1});
    painter_.text(ring + Point{5, 0}, with_commas(box.plumbing_count), {kSmallTextSize - 1, muted});
  }

  void paint_badge(BoxId id, const Rect& box, Color hue) {
    const auto badge = overlay_.badges.find(id);
    if (badge == overlay_.badges.end()) return;
    const double width = text_width(badge->second, kSubtitleSize) + 12;
    const Rect place = Rect::at({box.right + 7 - width, box.top - 11}, {width, 16});
    painter_.rectangle(place, 8, palette_.background.mixed_with(hue, 0.4), {hue, 1});
    painter_.text(place.centre(), badge->second, {kSubtitleSize, palette_.text, true, true});
  }

  /// Where the edges without a line reach a box, or leave it.
  Point hidden_end(const Rect& rect, bool is_outgoing) const {
    if (scene_.direction == Direction::kDown) return {rect.left + 9, is_outgoing ? rect.bottom : rect.top};
    return {is_outgoing ? rect.right : rect.left, rect.top + 4};
  }

  /// A short arrow and a count, before the box for what comes in and after it for what goes out.
  void paint_hidden_marks(const Box& box, const Rect& rect) {
    const auto mark = [&](Point tip, int32_t count) {
      painter_.triangle(tip, tip + along_flow({-3.5, -6}), tip + along_flow({3.5, -6}), palette_.line);
      const bool is_down = scene_.direction == Direction::kDown;
      painter_.text(tip + (is_down ? Point{6, -4.5} : Point{-3, -11}), with_commas(count),
                    {kSmallTextSize - 1, palette_.muted_text, false, !is_down});
    };
    if (box.hidden.incoming > 0) mark(hidden_end(rect, false) + along_flow({0, -1.5}), box.hidden.incoming);
    if (box.hidden.outgoing > 0)
      mark(hidden_end(rect, true) + along_flow({0, box.kind == ItemKind::kOp ? 10.0 : 13.0}), box.hidden.outgoing);
  }

  void paint_arrow(Point tip, double width, Color color) {
    const double half = 3 + width * 0.6;
    painter_.triangle(tip, tip + along_flow({-half, -half * 1.9}), tip + along_flow({half, -half * 1.9}), color);
  }

  /// Turns an offset that is meant for a downward picture.
  Point along_flow(Point offset) const {
    return scene_.direction == Direction::kDown ? offset : Point{offset.y, offset.x};
  }

  void paint_wires(const Box& group) {
    // Marked wires go last, so that a shared lane shows the mark.
    for (const bool marked : {false, true}) {
      for (int32_t index = group.first_wire; index < group.first_wire + group.wire_count; ++index) {
        const Wire& wire = scene_.wires[index];
        const Mark mark = entry_or_default(overlay_.wires, index);
        if (mark == Mark::kAbsent) continue;
        if ((mark != Mark::kNone) != marked || !wire.bounds.grown(kBoxPadding).overlaps(options_.visible)) continue;
        if (std::max(wire.bounds.width(), wire.bounds.height()) * options_.scale < kShortestWire) continue;
        const double width = std::min(5.0, 1.2 + 0.4 * std::log2(std::max(wire.edge_count, 1))) + (marked ? 0.8 : 0);
        const Color color = marked ? mark_color(mark) : palette_.line;
        painter_.path(wire.path, {color, width, wire.is_control && options_.scale >= kScaleForArrows});
        if (wire.has_arrow && options_.scale >= kScaleForArrows) paint_arrow(wire.path.back(), width, color);
        if (!wire.label.empty() && options_.scale >= kScaleForSmallText)
          painter_.text(wire.label_at, wire.label, {kSmallTextSize, palette_.muted_text});
      }
    }
  }

  void paint_hidden_edges() {
    for (const auto& [source, target] : overlay_.hidden_edges) {
      const Point start = hidden_end(rect_of(source), true);
      const Point end = hidden_end(rect_of(target), false);
      const Point pull = along_flow({0, std::clamp(std::abs(along_flow(end - start).y) / 2, 40.0, 200.0)});
      const bool is_incoming = entry_or_default(overlay_.boxes, target) == Mark::kSelected;
      const Color color = mark_color(is_incoming ? Mark::kIncoming : Mark::kOutgoing);
      painter_.path(std::array{start, start + pull, end - pull, end}, {color, 1.2, false});
      paint_arrow(end, 1.2, color);
    }
  }

  void paint_value(BoxId id) {
    const auto value = overlay_.values.find(id);
    if (value == overlay_.values.end()) return;
    const Rect box = rect_of(id);
    const Color color = mark_color(entry_or_default(overlay_.progress, id));
    const double width = text_width(value->second, kSubtitleSize) + 12;
    Rect place = Rect::at({box.centre().x - width - 5, box.bottom + 5}, {width, 17});
    if (scene_.direction == Direction::kRight) place = place.moved({width / 2 + 5, 0});
    const Rect beside_line = place;
    // The shape is to the right of the line, unless there was no room for it there.
    const Box& group =
        scene_.boxes[id == 0 ? 0 : scene_.box_of_item[scene_.outline->item(scene_.boxes[id].item).parent]];
    for (const Wire& wire : std::span(scene_.wires).subspan(group.first_wire, group.wire_count)) {
      const Rect label = Rect::at(wire.label_at, {text_width(wire.label, kSmallTextSize), 1});
      if (!wire.label.empty() && label.overlaps(place)) place = place.moved({label.left - 4 - place.right, 0});
    }
    // Pushed out from under its own box, it would pass for a neighbour's value.
    if (place.right < box.left) place = beside_line.moved({box.centre().x + 5 - beside_line.left, 0});
    painter_.rectangle(place, 4, palette_.background.mixed_with(color, 0.1), {color, 1});
    painter_.text(place.centre(), value->second, {kSubtitleSize, palette_.text, false, true});
  }

  const Overlay no_overlay_;
  const Scene& scene_;
  Painter& painter_;
  const PaintOptions& options_;
  const Palette& palette_;
  const Overlay& overlay_;
};

}  // namespace

void paint_scene(const Scene& scene, Painter& painter, const PaintOptions& options) {
  ScenePainter(scene, painter, options).paint();
}

}  // namespace tracescope::inline viz
