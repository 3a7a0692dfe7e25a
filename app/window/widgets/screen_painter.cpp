#include "app/window/widgets/screen_painter.h"

#include <cmath>
#include <numbers>

#include "app/window/widgets/toolkit.h"
#include "formats/system/text.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline app {
namespace {

// ImGui sizes a font by the height of its line, which in Inter is this many ems.
constexpr double kLineHeightPerEm = 1.21;
constexpr double kReach = 64;

Point clamped(Point point, const Rect& rect) {
  return {std::clamp(point.x, rect.left, rect.right), std::clamp(point.y, rect.top, rect.bottom)};
}

}  // namespace

ScreenPainter::ScreenPainter(ImDrawList& list, Fonts& fonts, const Camera& camera, const Rect& screen)
    : list_(list), fonts_(fonts), camera_(camera), screen_(screen), reach_(screen.grown(kReach)) {}

void ScreenPainter::rectangle(const Rect& rect, double radius, Color fill, const Stroke& outline) {
  const auto snapped = [&](Point point) {
    const Point on_screen = clamped(to_screen(point), reach_);
    return to_imgui({std::round(on_screen.x), std::round(on_screen.y)});
  };
  const ImVec2 low = snapped(rect.corner());
  ImVec2 high = snapped({rect.right, rect.bottom});
  // A thin bar keeps one thickness wherever it falls.
  const Point size = rect.size() * camera_.scale;
  if (size.x < 3) high.x = low.x + std::max(1.0F, std::round(static_cast<float>(size.x)));
  if (size.y < 3) high.y = low.y + std::max(1.0F, std::round(static_cast<float>(size.y)));
  const auto rounding = static_cast<float>(radius * camera_.scale < 2 ? 0 : radius * camera_.scale);
  list_.AddRectFilled(low, high, packed(fill), rounding);
  if (outline.color.alpha == 0) return;
  if (!outline.is_dashed) {
    return list_.AddRect(low, high, packed(outline.color), rounding, 0,
                         std::max(1.0F, std::round(static_cast<float>(outline.width * camera_.scale))));
  }
  // The outline goes clockwise, with a quarter of a circle at each corner.
  constexpr int kStepsPerCorner = 4;
  const double bend = std::max(0.0F, std::min({rounding, (high.x - low.x) / 2 - 1, (high.y - low.y) / 2 - 1}));
  const Rect centres = Rect{low.x, low.y, high.x, high.y}.grown(-0.5 - bend);
  double start = 0;
  for (const Point centre : {Point{centres.right, centres.bottom}, Point{centres.left, centres.bottom},
                             centres.corner(), Point{centres.right, centres.top}}) {
    for (int step = 0; step <= (bend > 0 ? kStepsPerCorner : 0); ++step) {
      const double angle = start + std::numbers::pi / 2 * step / kStepsPerCorner;
      line_.push_back(to_imgui(centre + Point{std::cos(angle), std::sin(angle)} * bend));
    }
    start += std::numbers::pi / 2;
  }
  line_.push_back(line_.front());
  flush_line(outline);
}

void ScreenPainter::flush_line(const Stroke& stroke) {
  const auto thickness = static_cast<float>(std::max(1.0, stroke.width * camera_.scale));
  if (!stroke.is_dashed)
    list_.AddPolyline(line_.data(), static_cast<int>(line_.size()), packed(stroke.color), 0, thickness);
  const double period = std::max(8.0, 9 * camera_.scale);
  double phase = 0;
  for (size_t index = 1; stroke.is_dashed && index < line_.size(); ++index) {
    const Point start = from_imgui(line_[index - 1]);
    const Point step = from_imgui(line_[index]) - start;
    const double length = std::hypot(step.x, step.y);
    for (int dash = 0; dash * period - phase < length; ++dash) {
      const double from = std::max(dash * period - phase, 0.0);
      const double to = std::min((dash + 0.58) * period - phase, length);
      const std::array ends = {to_imgui(start + step * (from / length)), to_imgui(start + step * (to / length))};
      if (to > from) list_.AddPolyline(ends.data(), 2, packed(stroke.color), 0, thickness);
    }
    phase = std::fmod(phase + length, period);
  }
  line_.clear();
}

void ScreenPainter::path(std::span<const Point> path, const Stroke& stroke) {
  for (size_t start = 0; start + 3 < path.size(); start += 3) {
    std::array<Point, 4> controls;
    std::ranges::transform(path.subspan(start, 4), controls.begin(), [&](Point point) { return to_screen(point); });
    const Rect bounds = Rect::at(controls[0], {}).including(controls[1]).including(controls[2]).including(controls[3]);
    if (!bounds.grown(1).overlaps(reach_)) {
      flush_line(stroke);
      continue;
    }
    if (bounds.width() < 1.5)
      std::ranges::transform(controls, controls.begin(), [&](Point point) { return clamped(point, reach_); });
    const int steps = bounds.width() < 1.5
                          ? 1
                          : std::clamp(static_cast<int>(std::sqrt(bounds.width() + bounds.height()) * 1.3), 2, 40);
    for (int step = line_.empty() ? 0 : 1; step <= steps; ++step)
      line_.push_back(to_imgui(bezier_point(controls, static_cast<double>(step) / steps)));
  }
  flush_line(stroke);
}

void ScreenPainter::triangle(Point first, Point second, Point third, Color fill) {
  if (reach_.contains(to_screen(first))) {
    list_.AddTriangleFilled(to_imgui(to_screen(first)), to_imgui(to_screen(second)), to_imgui(to_screen(third)),
                            packed(fill));
  }
}

void ScreenPainter::text(Point at, std::string_view text, const TextStyle& style) {
  fonts_.require(text);
  const auto pixels = static_cast<float>(std::floor(style.size * camera_.scale * kLineHeightPerEm + 0.3));
  ImFont* const font = fonts_.get(style.is_strong ? Face::kStrong : Face::kRegular, pixels);
  const double natural_width = font->CalcTextSizeA(pixels, FLT_MAX, 0, text.data(), text.data() + text.size()).x;
  // Rounded advances, or another font than Inter, can make text wider than the layout allowed for. Then it is set
  // tighter.
  const double width = std::min(natural_width, (text_width(text, style.size) + 2) * camera_.scale);
  Point pen = to_screen(at) - Point{style.is_centred ? width / 2 : 0, pixels / 2};
  if (!Rect::at(pen, {width, pixels}).overlaps(screen_)) return;
  pen = {std::round(pen.x), std::round(pen.y)};
  if (width == natural_width)
    return list_.AddText(font, pixels, to_imgui(pen), packed(style.color), text.data(), text.data() + text.size());
  while (!text.empty()) {
    const char* const start = text.data();
    take_character(text);
    list_.AddText(font, pixels, to_imgui(pen + Point{0.5, 0}), packed(style.color), start, text.data());
    pen.x += font->CalcTextSizeA(pixels, FLT_MAX, 0, start, text.data()).x * width / natural_width;
  }
}

}  // namespace tracescope::inline app
