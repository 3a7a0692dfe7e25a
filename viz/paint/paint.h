#pragma once

#include <limits>
#include <span>
#include <string_view>
#include <unordered_map>

#include "viz/paint/palette.h"
#include "viz/scene/scene.h"

namespace tracescope::inline viz {

struct Stroke {
  Color color;
  double width = 1;
  bool is_dashed = false;
};

struct TextStyle {
  double size = 0;  ///< Per em.
  Color color;
  bool is_strong = false;
  bool is_centred = false;
};

/// A surface that a scene can be drawn on: the window, an SVG file and so on. It takes scene coordinates.
class Painter {
 public:
  virtual ~Painter() = default;
  virtual void rectangle(const Rect& rect, double radius, Color fill, const Stroke& outline) = 0;
  virtual void path(std::span<const Point> path, const Stroke& stroke) = 0;
  virtual void triangle(Point first, Point second, Point third, Color fill) = 0;
  /// `at` is the middle of the text's left side, or its centre. The text is printable, and only ever text.
  virtual void text(Point at, std::string_view text, const TextStyle& style) = 0;
};

enum class Mark : uint8_t {
  kNone,
  kSelected,
  kIncoming,
  kOutgoing,
  kMatch,
  kCurrent,
  kDone,
  kWaiting,
  kSkipped,
  kFailed,
  kAbsent
};

/// What is shown on top of a scene. Changing it never needs a layout. The vectors may be empty.
struct Overlay {
  std::vector<Mark> boxes;     ///< Selection and search.
  std::vector<Mark> progress;  ///< Per box, while stepping.
  std::vector<Mark> wires;
  /// Edges of the selection that have no line of their own, as (source, target).
  std::vector<std::pair<BoxId, BoxId>> hidden_edges;
  /// Per box, a colour in place of its family's.
  std::vector<Color> hues;
  /// What the colours mean. `paint_scene` leaves it out, because its place is not in the scene.
  std::vector<std::pair<std::string, Color>> legend;
  /// A few characters to pin on a box's corner, in its colour.
  std::unordered_map<BoxId, std::string> badges;
  /// A value to show on the line that leaves a box.
  std::unordered_map<BoxId, std::string> values;
};

/// The way from an earlier scene of the same outline, for animation.
struct Transition {
  const Scene* earlier = nullptr;
  Point offset;         ///< Added to the earlier scene's coordinates.
  double progress = 1;  ///< From 0 to 1.
};

struct PaintOptions {
  const Palette* palette = &light_palette();
  /// Only what touches this is drawn.
  Rect visible{-kFar, -kFar, kFar, kFar};
  /// Pixels per unit. Detail that would be too small to see is left out.
  double scale = 1;
  const Overlay* overlay = nullptr;
  Transition transition;
  BoxId hovered = kNoBox;
  /// Only this box and its contents are drawn.
  BoxId root = 0;

  static constexpr double kFar = std::numeric_limits<double>::max();
};

/// The work depends on what is visible, not on the size of the scene.
void paint_scene(const Scene& scene, Painter& painter, const PaintOptions& options);

}  // namespace tracescope::inline viz
