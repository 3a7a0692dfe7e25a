#include "viz/export/sheet.h"

#include "viz/figure/figure_paint.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

constexpr double kMargin = 16;
constexpr double kLegendTextSize = 12;
constexpr double kLegendRowHeight = 18;
constexpr double kSwatchSide = 10;

Rect picture_bounds(const Scene& scene, const PaintOptions& options) {
  return options.root == 0 ? scene.bounds() : scene.boxes[options.root].rect.grown(kMargin);
}

/// The room of each entry. They run from left to right, and wrap at the picture's width.
std::vector<Rect> place_legend(const Scene& scene, const PaintOptions& options) {
  if (options.overlay == nullptr) return {};
  const Rect picture = picture_bounds(scene, options);
  const double left = picture.left + kMargin;
  Point pen{left, picture.bottom};
  std::vector<Rect> places;
  for (const auto& [name, hue] : options.overlay->legend) {
    const double width = 1.5 * kSwatchSide + text_width(name, kLegendTextSize) + kMargin;
    if (pen.x > left && pen.x + width > picture.right) pen = {left, pen.y + kLegendRowHeight};
    places.push_back(Rect::at(pen, {width, kLegendRowHeight}));
    pen.x += width;
  }
  return places;
}

Rect sheet_bounds(const Scene& scene, const PaintOptions& options) {
  Rect bounds = picture_bounds(scene, options);
  for (const Rect& place : place_legend(scene, options))
    bounds = bounds.including({place.right, place.bottom + kMargin / 2});
  return bounds;
}

void paint_sheet(const Scene& scene, Painter& painter, const PaintOptions& options) {
  paint_scene(scene, painter, options);
  const std::vector<Rect> places = place_legend(scene, options);
  for (size_t index = 0; index < places.size(); ++index) {
    const auto& [name, hue] = options.overlay->legend[index];
    const Point start{places[index].left, places[index].centre().y};
    painter.rectangle(Rect::at(start - Point{0, kSwatchSide / 2}, {kSwatchSide, kSwatchSide}), 2, hue, {});
    painter.text(start + Point{1.5 * kSwatchSide, 0}, name, {kLegendTextSize, options.palette->muted_text});
  }
}

}  // namespace

Sheet sheet_of(const Scene& scene, const PaintOptions& options) {
  return {sheet_bounds(scene, options), options.palette->background,
          [&scene, options](Painter& painter, const Rect& visible) {
            PaintOptions part = options;
            part.visible = visible;
            paint_sheet(scene, painter, part);
          }};
}

Sheet sheet_of(const Figure& figure, const Palette& palette) {
  return {Rect::at({}, figure.size), palette.background,
          [&figure, &palette](Painter& painter, const Rect& /*visible*/) { paint_figure(figure, painter, palette); }};
}

}  // namespace tracescope::inline viz
