#pragma once

#include <vector>

#include "viz/layout/flow_layout.h"

namespace tracescope::inline viz {

/// The room that an open group keeps around its contents.
struct Margins {
  double top = 0;
  double side = 0;
  double bottom = 0;
  double least_width = 0;
};

/// Lays out the inside of one open group: each connected set of boxes as a flow, and the flows side by side.
/// It takes two steps, with the placement of its flows' jobs in between. Positions are relative to the group's corner.
/// Flows know only rows from top to bottom, so for another direction it swaps the axes on the way in and out.
class GroupLayout {
 public:
  GroupLayout(const std::vector<Point>& sizes, const std::vector<Link>& links, Direction direction = Direction::kDown);

  std::vector<FlowLayout>& flows() { return flows_; }
  /// Every flow must be finished.
  void finish(const Margins& margins);

  Point size;
  std::vector<Point> corners;  ///< Per box.
  std::vector<Path> paths;     ///< Per link. One to or from the border ends on it, which is its port.

 private:
  struct Members {
    std::vector<int32_t> boxes;
    std::vector<size_t> links;
    bool has_ports = false;
  };

  std::vector<Point> pack();

  Direction direction_;
  std::vector<FlowLayout> flows_;
  std::vector<Members> members_;
  std::vector<bool> enters_;
  std::vector<bool> leaves_;
};

}  // namespace tracescope::inline viz
