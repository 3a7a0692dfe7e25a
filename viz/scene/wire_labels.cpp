#include "viz/scene/wire_labels.h"

#include <cmath>
#include <map>
#include <utility>

#include "viz/scene/box_content.h"
#include "viz/scene/text_metrics.h"

namespace tracescope {
namespace {

constexpr double kLabelHeight = 12;
constexpr double kDistanceFromWire = 7;
constexpr double kDistanceFromBox = 13;
// More than this cannot be read anyway, and the bound keeps the work linear.
constexpr size_t kMostLabelledWires = 400;

bool crosses(std::span<const Point> segment, const Rect& place) {
  const Rect bounds = Rect::at(segment[0], {}).including(segment[1]).including(segment[2]).including(segment[3]);
  if (!bounds.grown(1).overlaps(place)) return false;
  constexpr int kSteps = 12;
  for (int step = 0; step < kSteps; ++step) {
    const Rect piece = Rect::at(bezier_point(segment, 1.0 * step / kSteps), {})
                           .including(bezier_point(segment, (step + 1.0) / kSteps));
    if (piece.grown(0.5).overlaps(place)) return true;
  }
  return false;
}

bool crosses(const Wire& wire, const Rect& place) {
  if (!wire.bounds.grown(1).overlaps(place)) return false;
  for (size_t start = 0; start + 3 < wire.path.size(); start += 3) {
    if (crosses(std::span(wire.path).subspan(start, 4), place)) return true;
  }
  return false;
}

/// Points beside the wire, best first. All lie in the gaps between rows, where there are no boxes.
std::vector<Point> anchors_along(const Path& path) {
  const bool starts_straight = path.size() > 4 && path[3].x == path[0].x && path[3].y > path[0].y;
  const auto bend = std::span(path).subspan(starts_straight ? 3 : 0, 4);
  const Point below_source = bend[0] + Point{0, kDistanceFromBox};
  const Point above_target = path.back() - Point{0, kDistanceFromBox};
  if (bend[3].y <= bend[0].y) return {above_target};
  const Point middle = bezier_point(bend, 0.5);
  if (std::abs(bend[3].x - bend[0].x) < kDistanceFromBox) return {below_source, above_target};
  return {{middle.x, std::max(middle.y - 9, bend[0].y + 9)},
          below_source,
          {bend[3].x, bend[3].y - kDistanceFromBox},
          above_target};
}

}  // namespace

void place_wire_labels(Scene& scene, BoxId group) {
  const Box& box = scene.boxes[group];
  const auto wires = std::span(scene.wires).subspan(box.first_wire, box.wire_count);
  std::vector<Rect> taken;
  for (BoxId child = group + 1; child < box.end && wires.size() <= kMostLabelledWires; child = scene.boxes[child].end) {
    constexpr Point kMarkSize{44, 14};
    const Box& marked = scene.boxes[child];
    if (marked.hidden.incoming > 0)
      taken.push_back(Rect::at({marked.rect.left, marked.rect.top - kMarkSize.y}, kMarkSize));
    if (marked.hidden.outgoing > 0) taken.push_back(Rect::at({marked.rect.left, marked.rect.bottom}, kMarkSize));
  }
  std::map<std::pair<double, double>, std::string> said_at_start;
  for (Wire& wire : wires) {
    std::string label = std::exchange(wire.label, {});
    // Lines that fan out from one tensor need its shape only once.
    std::string& said = said_at_start[{wire.path[0].x, wire.path[0].y}];
    if (label.empty() || label == said || wire.path.size() < 4) continue;

    const Point size{text_width(label, kSmallTextSize), kLabelHeight};
    const auto is_free = [&](const Rect& place) {
      if (!box.rect.contains(place)) return false;
      if (wires.size() > kMostLabelledWires) return wire.path.size() == 4 && wire.bounds.width() == 0;
      return std::ranges::none_of(taken, [&](const Rect& other) { return other.overlaps(place); }) &&
             std::ranges::none_of(wires, [&](const Wire& other) { return crosses(other, place); });
    };
    for (const Point anchor : anchors_along(wire.path)) {
      for (const double left : {anchor.x + kDistanceFromWire, anchor.x - kDistanceFromWire - size.x}) {
        const Rect place = Rect::at({left, anchor.y - size.y / 2}, size);
        if (!wire.label.empty() || !is_free(place)) continue;
        said = wire.label = label;
        wire.label_at = {left, anchor.y};
        wire.bounds = wire.bounds.including(place.corner()).including({place.right, place.bottom});
        taken.push_back(place);
      }
    }
  }
}

}  // namespace tracescope
