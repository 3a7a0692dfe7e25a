#include "viz/layout/group_layout.h"

#include <cmath>
#include <utility>

#include "viz/graph/disjoint_sets.h"

namespace tracescope::inline viz {
namespace {

constexpr double kFlowGap = 26;
constexpr double kPreferredAspect = 1.6;
constexpr double kNarrowestShelf = 640;

}  // namespace

GroupLayout::GroupLayout(const std::vector<Point>& sizes, const std::vector<Link>& links, Direction direction)
    : corners(sizes.size()), paths(links.size()), direction_(direction) {
  DisjointSets sets(sizes.size());
  for (const Link& link : links) {
    if (link.from.box != kBorder && link.to.box != kBorder) sets.join(link.from.box, link.to.box);
  }
  std::vector<size_t> flow_of(sizes.size());
  std::vector<int32_t> local_index(sizes.size());
  for (std::vector<int32_t>& boxes : sets.sets()) {
    for (int32_t index = 0; index < std::ssize(boxes); ++index) {
      flow_of[boxes[index]] = members_.size();
      local_index[boxes[index]] = index;
    }
    members_.push_back({std::move(boxes), {}, false});
  }
  for (size_t index = 0; index < links.size(); ++index) {
    enters_.push_back(links[index].from.box == kBorder);
    leaves_.push_back(links[index].to.box == kBorder);
    Members& flow = members_[flow_of[std::max(links[index].from.box, links[index].to.box)]];
    flow.links.push_back(index);
    flow.has_ports |= enters_.back() || leaves_.back();
  }

  for (const Members& flow : members_) {
    std::vector<Point> own_sizes;
    std::vector<Link> own_links;
    for (const int32_t box : flow.boxes) own_sizes.push_back(turned(sizes[box], direction));
    for (const size_t index : flow.links) {
      Link& link = own_links.emplace_back(links[index]);
      for (Link::End* end : {&link.from, &link.to}) end->box = end->box == kBorder ? kBorder : local_index[end->box];
    }
    flows_.emplace_back(std::move(own_sizes), std::move(own_links));
  }
}

/// Flows with ports need a clear way to the top and bottom, so they stand in one row, and so does a flow that dwarfs
/// the rest. The others fill shelves to their right.
std::vector<Point> GroupLayout::pack() {
  const auto area = [](Point extent) { return (extent.x + kFlowGap) * (extent.y + kFlowGap); };
  double total_area = 0;
  for (const FlowLayout& flow : flows_) total_area += area(flow.size);

  std::vector<Point> offsets(flows_.size());
  std::vector<size_t> shelved;
  double shelved_area = 0;
  double shelf_left = 0;
  for (size_t index = 0; index < flows_.size(); ++index) {
    if (members_[index].has_ports || area(flows_[index].size) > total_area / 2) {
      offsets[index] = {shelf_left, 0};
      shelf_left += flows_[index].size.x + kFlowGap;
      size.y = std::max(size.y, flows_[index].size.y);
    } else {
      shelved.push_back(index);
      shelved_area += area(flows_[index].size);
    }
  }

  const double aspect = direction_ == Direction::kDown ? kPreferredAspect : 1 / kPreferredAspect;
  const double shelf_width =
      std::max(std::min(std::sqrt(shelved_area * aspect), shelved_area / std::max(size.y, 1.0) * 1.2),
               shelf_left > 0 ? 0 : kNarrowestShelf);
  Point next;
  double shelf_height = 0;
  for (const size_t index : shelved) {
    if (next.x > 0 && next.x + flows_[index].size.x > shelf_width) {
      next = {0, next.y + std::exchange(shelf_height, 0) + kFlowGap};
    }
    offsets[index] = next + Point{shelf_left, 0};
    next.x += flows_[index].size.x + kFlowGap;
    shelf_height = std::max(shelf_height, flows_[index].size.y);
  }
  for (size_t index = 0; index < flows_.size(); ++index) {
    size = {std::max(size.x, offsets[index].x + flows_[index].size.x),
            std::max(size.y, offsets[index].y + flows_[index].size.y)};
  }
  return offsets;
}

void GroupLayout::finish(const Margins& margins) {
  const std::vector<Point> offsets = pack();
  const Point contents = turned(size, direction_);
  // Widths are even, so that centres fall on whole units.
  const double width = 2 * std::ceil(std::max(contents.x + 2 * margins.side, margins.least_width) / 2);
  const Point inset = turned(Point{std::floor((width - contents.x) / 2), margins.top}, direction_);
  size = {width, contents.y + margins.top + margins.bottom};

  for (size_t index = 0; index < flows_.size(); ++index) {
    const Point offset = offsets[index] + inset;
    const Members& flow = members_[index];
    for (size_t box = 0; box < flow.boxes.size(); ++box)
      corners[flow.boxes[box]] = turned(flows_[index].corners[box] + offset, direction_);
    for (size_t link = 0; link < flow.links.size(); ++link) {
      Path& path = paths[flow.links[link]] = std::move(flows_[index].paths[link]);
      for (Point& point : path) point = point + offset;
      if (leaves_[flow.links[link]]) extend_end(path, turned(size, direction_).y);
      if (enters_[flow.links[link]]) {
        std::ranges::reverse(path);
        extend_end(path, 0);
        std::ranges::reverse(path);
      }
      for (Point& point : path) point = turned(point, direction_);
    }
  }
  flows_ = {};
}

}  // namespace tracescope::inline viz
