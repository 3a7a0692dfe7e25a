#pragma once

#include <imgui.h>

#include "app/window/platform/fonts.h"
#include "viz/paint/paint.h"

namespace tracescope::inline app {

/// Which part of a scene a rectangle of the screen shows.
struct Camera {
  Point origin;  ///< The scene point at the top left.
  double scale = 1;

  Point to_scene(Point offset) const { return origin + offset * (1 / scale); }
  Point to_offset(Point point) const { return (point - origin) * scale; }
  /// Moves so that a scene point lies at an offset from the top left.
  void put(Point point, Point offset) { origin = point - offset * (1 / scale); }
};

/// Draws a scene into an ImGui draw list, for the length of one frame.
class ScreenPainter : public Painter {
 public:
  /// `screen` is in ImGui's coordinates.
  ScreenPainter(ImDrawList& list, Fonts& fonts, const Camera& camera, const Rect& screen);

  void rectangle(const Rect& rect, double radius, Color fill, const Stroke& outline) override;
  void path(std::span<const Point> path, const Stroke& stroke) override;
  void triangle(Point first, Point second, Point third, Color fill) override;
  void text(Point at, std::string_view text, const TextStyle& style) override;

 private:
  Point to_screen(Point point) const { return camera_.to_offset(point) + screen_.corner(); }
  void flush_line(const Stroke& stroke);

  ImDrawList& list_;
  Fonts& fonts_;
  Camera camera_;
  Rect screen_;
  Rect reach_;  ///< A little more than the screen. Geometry is cut to it, since far coordinates lose precision.
  std::vector<ImVec2> line_;
};

inline ImVec2 to_imgui(Point point) { return {static_cast<float>(point.x), static_cast<float>(point.y)}; }
inline Point from_imgui(ImVec2 point) { return {point.x, point.y}; }

}  // namespace tracescope::inline app
