#pragma once

#include <map>
#include <optional>
#include <vector>

#include "viz/layout/geometry.h"
#include "viz/layout/placement.h"

namespace tracescope::inline viz {

/// As the end of a link: the border of the group being laid out.
inline constexpr int32_t kBorder = -1;

/// A line inside one group.
struct Link {
  struct End {
    int32_t box = kBorder;
    /// For a port of an open group: how far across the flow from the box's corner the line must meet it.
    std::optional<double> port;
    /// Tells apart the ends on one box. Lines from the same end run together for as long as they can.
    int32_t key = 0;
  };
  End from;
  End to;
  bool is_control = false;
  double least_gap = 0;  ///< After its source's row and before its target's, so that a label fits there.
};

/// Lays out one connected set of boxes in rows, top to bottom. A line that passes a row gets a lane of its own in it,
/// and lines bend only in the gaps between rows, so none crosses a box. It takes two steps, with the placement of
/// `job()` in between. Lines to and from the border end on the top and bottom of the result.
class FlowLayout {
 public:
  FlowLayout(std::vector<Point> sizes, std::vector<Link> links);

  const PlacementJob& job() const { return job_; }
  void finish(const Placement& placement);

  Point size;
  std::vector<Point> corners;  ///< Per box.
  std::vector<Path> paths;     ///< Per link.

 private:
  void add_lanes(size_t link_index, int64_t& budget);
  int32_t add_lane_node(int32_t row);
  void connect(int32_t from, int32_t to, int32_t weight);
  bool is_backward(const Link& link) const;
  std::vector<double> entry_points() const;
  double exit_point(const Link::End& end) const;
  void measure_rows();
  Path trace(size_t link_index, double entry_x) const;

  std::vector<Point> sizes_;
  std::vector<Link> links_;
  int32_t row_count_ = 0;
  PlacementJob job_;                         ///< The boxes come first, then the lanes.
  std::vector<std::vector<int32_t>> lanes_;  ///< Per link, the nodes that it passes, from the top.
  std::map<std::pair<int32_t, int32_t>, std::vector<int32_t>> shared_lanes_;
  std::vector<double> centres_;
  std::vector<double> row_tops_;
  std::vector<double> row_bottoms_;
};

/// Continues a path straight up or down to `y`.
void extend_end(Path& path, double y);

}  // namespace tracescope::inline viz
