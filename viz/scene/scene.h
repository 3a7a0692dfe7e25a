#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "formats/graph/ops/op_family.h"
#include "viz/layout/geometry.h"
#include "viz/outline/routes.h"

namespace tracescope::inline viz {

class Placer;

using BoxId = int32_t;
inline constexpr BoxId kNoBox = -1;

/// A folded input, shown on the box that uses it.
struct Chip {
  std::string text;
  OpId op = kNoOp;  ///< The folded op; kNoOp for the chip that counts the rest.
  bool is_variable = false;
  double left = 0;  ///< From the box's left side.
  double width = 0;
};

struct Box {
  ItemId item = kNoItem;
  BoxId end = 0;  ///< The boxes after this one and before `end` lie inside it.
  ItemKind kind = ItemKind::kOp;
  OpFamily family = OpFamily::kOther;
  bool is_open = false;
  bool is_terminal = false;  ///< A model's input or output, whose two texts share one line.
  Rect rect;
  std::string title;
  std::string subtitle;
  std::string detail;  ///< A third line, such as "56 weights"; may be empty.
  std::vector<Chip> chips;
  HiddenEdges hidden;
  int32_t plumbing_count = 0;  ///< Of an op's box: the plumbing ops that it also stands for.
  /// The wires that run directly inside it.
  int32_t first_wire = 0;
  int32_t wire_count = 0;
};

/// The part of one or more routes that lies directly inside one open group.
struct Wire {
  Path path;
  Rect bounds;
  bool is_control = false;
  bool has_arrow = false;  ///< Its routes end here.
  int32_t edge_count = 0;
  std::string label;  ///< A shape, or a count.
  Point label_at;     ///< The middle of the label's left side.
};

/// A picture of one view: all that the window and the exporters draw. Immutable once built, so any thread may read it.
struct Scene {
  std::shared_ptr<const Outline> outline;
  ViewState view;
  Direction direction = Direction::kDown;
  std::vector<Box> boxes;  ///< In preorder. The first is the root, which is the whole picture.
  std::vector<Wire> wires;
  std::vector<Route> routes;
  std::vector<std::vector<int32_t>> wires_of_route;  ///< From source to target.
  std::vector<BoxId> box_of_item;                    ///< Its own box, or that of the closed group that hides it.
  int32_t plain_layout_count = 0;                    ///< Open groups that Graphviz did not place.

  const Rect& bounds() const { return boxes[0].rect; }
  BoxId box_of_op(OpId op) const { return box_of_item[outline->item_of(op)]; }
  /// The innermost box at a point, or kNoBox.
  BoxId box_at(Point point) const;
};

/// Lays out each open group by itself, from the inside out. Throws Cancelled.
[[nodiscard]] Scene build_scene(std::shared_ptr<const Outline> outline, const ViewState& view, Placer& placer,
                                const std::stop_token& stop = {}, Direction direction = Direction::kDown);

}  // namespace tracescope::inline viz
