#include "viz/scene/wire_labels.h"

#include <cmath>
#include <map>
#include <utility>

#include "viz/scene/box_content.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

constexpr double kLabelHeight = 12;
constexpr double kDistanceFromWire = 7;
constexpr double kDistanceFromBox = 13;
constexpr double kArrowLength = 10;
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

/// Where the arrow and count of a box's hidden edges are painted.
Rect room_of_mark(const Rect& box, bool is_outgoing, Direction direction) {
  if (direction == Direction::kDown) return Rect::at({box.left, is_outgoing ? box.bottom : box.top - 14}, {44, 14});
  return Rect::at({is_outgoing ? box.right : box.left - 18, box.top - 14}, {18, 22});
}

/// The corners of the places where a label of this size might stand, best first.
std::vector<Point> label_corners(const Path& path, Point size, Direction direction) {
  std::vector<Point> corners;
  if (direction == Direction::kDown) {
    for (const Point anchor : anchors_along(path)) {
      for (const double left : {anchor.x + kDistanceFromWire, anchor.x - kDistanceFromWire - size.x})
        corners.push_back({left, anchor.y - size.y / 2});
    }
    return corners;
  }
  // Above or below either end of the wire, where `gap_for_label` has kept the boxes away.
  constexpr double kLift = 3;
  for (const Point start :
       {path.front() + Point{kDistanceFromWire, 0}, path.back() - Point{kArrowLength + size.x, 0}}) {
    for (const double top : {start.y - kLift - size.y, start.y + kLift}) corners.push_back({start.x, top});
  }
  return corners;
}

}  // namespace

double gap_for_label(std::string_view label, Direction direction) {
  if (direction == Direction::kDown || label.empty()) return 0;
  return std::ceil(text_width(label, kSmallTextSize)) + kDistanceFromWire + kArrowLength;
}

void place_wire_labels(Scene& scene, BoxId group) {
  const Box& box = scene.boxes[group];
  const auto wires = std::span(scene.wires).subspan(box.first_wire, box.wire_count);
  std::vector<Rect> taken;
  for (BoxId child = group + 1; child < box.end && wires.size() <= kMostLabelledWires; child = scene.boxes[child].end) {
    const Box& marked = scene.boxes[child];
    if (marked.hidden.incoming > 0) taken.push_back(room_of_mark(marked.rect, false, scene.direction));
    if (marked.hidden.outgoing > 0) taken.push_back(room_of_mark(marked.rect, true, scene.direction));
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
      if (wires.size() > kMostLabelledWires)
        return wire.path.size() == 4 && turned(wire.bounds, scene.direction).width() == 0;
      return std::ranges::none_of(taken, [&](const Rect& other) { return other.overlaps(place); }) &&
             std::ranges::none_of(wires, [&](const Wire& other) { return crosses(other, place); });
    };
    for (const Point corner : label_corners(wire.path, size, scene.direction)) {
      const Rect place = Rect::at(corner, size);
      if (!is_free(place)) continue;
      said = wire.label = label;
      wire.label_at = {place.left, place.centre().y};
      wire.bounds = wire.bounds.including(place.corner()).including({place.right, place.bottom});
      taken.push_back(place);
      break;
    }
  }
}

}  // namespace tracescope::inline viz
