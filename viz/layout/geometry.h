#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace tracescope::inline viz {

/// Which way the data flows in a picture.
enum class Direction { kDown, kRight };

/// Doubles, because a large graph with everything open is millions of units tall. y grows downwards.
struct Point {
  double x = 0;
  double y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
  bool operator==(const Point&) const = default;
};

/// From the picture's axes to the flow's, in which y is along the flow and x across it, or back again.
inline Point turned(Point point, Direction direction) {
  return direction == Direction::kRight ? Point{point.y, point.x} : point;
}

struct Rect {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  static Rect at(Point corner, Point size) { return {corner.x, corner.y, corner.x + size.x, corner.y + size.y}; }

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  Point corner() const { return {left, top}; }
  Point size() const { return {width(), height()}; }
  Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }

  bool contains(Point point) const {
    return point.x >= left && point.x <= right && point.y >= top && point.y <= bottom;
  }
  bool contains(const Rect& other) const {
    return contains(other.corner()) && contains(Point{other.right, other.bottom});
  }
  bool overlaps(const Rect& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
  Rect grown(double margin) const { return {left - margin, top - margin, right + margin, bottom + margin}; }
  Rect moved(Point offset) const { return at(corner() + offset, size()); }
  Rect including(Point point) const {
    return {std::min(left, point.x), std::min(top, point.y), std::max(right, point.x), std::max(bottom, point.y)};
  }
  bool operator==(const Rect&) const = default;
};

inline Rect turned(const Rect& rect, Direction direction) {
  return direction == Direction::kRight ? Rect{rect.top, rect.left, rect.bottom, rect.right} : rect;
}

/// A start point, then three points for each cubic Bézier segment.
using Path = std::vector<Point>;

/// The point at `t`, from 0 to 1, on the segment that these four points control.
inline Point bezier_point(std::span<const Point> controls, double t) {
  const double u = 1 - t;
  return controls[0] * (u * u * u) + controls[1] * (3 * u * u * t) + controls[2] * (3 * u * t * t) +
         controls[3] * (t * t * t);
}

}  // namespace tracescope::inline viz
