#include "viz/layout/flow_layout.h"

#include <cmath>
#include <limits>

#include "viz/layout/layering.h"

namespace tracescope::inline viz {
namespace {

constexpr double kRowGap = 34;
constexpr double kLargestExtraGap = 90;
constexpr double kTurnRoom = 24;
constexpr double kEntrySpacing = 16;
// Lanes can number boxes times rows. Past this budget, a long line goes straight to its end, behind the boxes.
constexpr int64_t kLanesPerBox = 4;
constexpr int64_t kSmallestLaneBudget = 4000;

/// Leaves and arrives vertically.
void curve_to(Path& path, Point end) {
  const Point start = path.back();
  if (start == end) return;
  const size_t size = path.size();
  const bool extends_straight_run =
      size >= 4 && start.x == end.x && path[size - 4].x == end.x && path[size - 2].x == end.x;
  if (extends_straight_run) path.resize(size - 3);
  const double middle = (path.back().y + end.y) / 2;
  path.insert(path.end(), {{path.back().x, middle}, {end.x, middle}, end});
}

/// Turns around, bulging downwards if `bulge` is positive.
void turn_to(Path& path, Point end, double bulge) {
  const Point start = path.back();
  path.insert(path.end(), {{start.x, start.y + bulge}, {end.x, end.y + bulge}, end});
}

}  // namespace

FlowLayout::FlowLayout(std::vector<Point> sizes, std::vector<Link> links)
    : sizes_(std::move(sizes)), links_(std::move(links)), lanes_(links_.size()) {
  std::vector<Arc> arcs;
  for (const Link& link : links_) {
    if (link.from.box != kBorder && link.to.box != kBorder) arcs.push_back({link.from.box, link.to.box});
  }
  std::ranges::sort(arcs);
  arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
  const std::vector<int32_t> rows = assign_rows(static_cast<int32_t>(sizes_.size()), arcs);
  for (size_t box = 0; box < sizes_.size(); ++box)
    job_.nodes.push_back({rows[box], static_cast<int32_t>(std::ceil(sizes_[box].x))});
  row_count_ = std::ranges::max(rows) + 1;

  int64_t budget = kSmallestLaneBudget + kLanesPerBox * std::ssize(sizes_);
  for (size_t index = 0; index < links_.size(); ++index) add_lanes(index, budget);
  shared_lanes_.clear();

  const auto ends = [](const PlacementJob::Edge& edge) { return std::pair(edge.from, edge.to); };
  std::ranges::stable_sort(job_.edges, {}, ends);
  const auto are_parallel = [&](const auto& first, const auto& second) { return ends(first) == ends(second); };
  job_.edges.erase(std::unique(job_.edges.begin(), job_.edges.end(), are_parallel), job_.edges.end());
}

bool FlowLayout::is_backward(const Link& link) const {
  return link.from.box != kBorder && link.to.box != kBorder &&
         job_.nodes[link.to.box].row <= job_.nodes[link.from.box].row;
}

int32_t FlowLayout::add_lane_node(int32_t row) {
  job_.nodes.push_back({row, kLaneWidth});
  return static_cast<int32_t>(job_.nodes.size()) - 1;
}

void FlowLayout::connect(int32_t from, int32_t to, int32_t weight) {
  if (from != kBorder && to != kBorder) job_.edges.push_back({from, to, weight});
}

void FlowLayout::add_lanes(size_t link_index, int64_t& budget) {
  // A straight lane matters most, then a straight main path.
  constexpr int32_t kLaneWeight = 8;
  constexpr int32_t kDirectWeight = 4;
  const Link& link = links_[link_index];
  const int32_t from_row = link.from.box == kBorder ? -1 : job_.nodes[link.from.box].row;
  const int32_t to_row = link.to.box == kBorder ? row_count_ : job_.nodes[link.to.box].row;
  const bool backward = is_backward(link);
  // A backward line passes beside both of its boxes.
  const int32_t first_row = backward ? to_row : from_row + 1;
  const int32_t length = (backward ? from_row + 1 : to_row) - first_row;
  if (length == 0) return connect(link.from.box, link.to.box, link.is_control ? 1 : kDirectWeight);
  if (length > budget) return;
  budget -= length;

  std::vector<int32_t> own;
  std::vector<int32_t>& lane = backward || link.from.box == kBorder
                                   ? own
                                   : shared_lanes_[{link.from.box, link.from.key * 2 + (link.is_control ? 1 : 0)}];
  while (std::ssize(lane) < length) {
    const int32_t node = add_lane_node(first_row + static_cast<int32_t>(lane.size()));
    if (!lane.empty()) connect(lane.back(), node, kLaneWeight);
    lane.push_back(node);
  }
  lanes_[link_index].assign(lane.begin(), lane.begin() + length);
  if (!backward) {
    connect(link.from.box, lane[0], 1);
    connect(lane[length - 1], link.to.box, 1);
  } else if (length > 1) {
    connect(link.to.box, lane[1], 1);
    connect(lane[length - 2], link.from.box, 1);
  } else {
    // An op that feeds itself. Nothing in the rows ties this lane to the box, so both hang from a node below them.
    const int32_t tie = add_lane_node(from_row + 1);
    connect(link.from.box, tie, 1);
    connect(lane[0], tie, 1);
  }
}

double FlowLayout::exit_point(const Link::End& end) const {
  return end.port ? centres_[end.box] - sizes_[end.box].x / 2 + *end.port : centres_[end.box];
}

/// Lines into one box meet it side by side, in the order in which they come.
std::vector<double> FlowLayout::entry_points() const {
  std::vector<double> entries(links_.size());
  std::vector<std::tuple<int32_t, double, size_t>> arrivals;
  for (size_t index = 0; index < links_.size(); ++index) {
    const Link& link = links_[index];
    if (link.to.box == kBorder) continue;
    entries[index] = exit_point(link.to);
    if (link.to.port) continue;
    double origin = link.from.box == kBorder ? entries[index] : exit_point(link.from);
    if (!lanes_[index].empty()) origin = centres_[is_backward(link) ? lanes_[index].front() : lanes_[index].back()];
    arrivals.emplace_back(link.to.box, origin, index);
  }
  std::ranges::sort(arrivals);
  for (size_t start = 0, end = 0; start < arrivals.size(); start = end) {
    const int32_t box = std::get<0>(arrivals[start]);
    while (end < arrivals.size() && std::get<0>(arrivals[end]) == box) ++end;
    const auto count = static_cast<double>(end - start);
    const double spacing = std::min(kEntrySpacing, sizes_[box].x * 0.7 / count);
    // If one of them comes from straight above, it stays straight and the others make room.
    double middle = (count - 1) / 2;
    for (size_t index = start; index < end && count * spacing < sizes_[box].x / 2; ++index) {
      if (std::abs(std::get<1>(arrivals[index]) - centres_[box]) < 2) middle = static_cast<double>(index - start);
    }
    for (size_t index = start; index < end; ++index) {
      entries[std::get<2>(arrivals[index])] += (static_cast<double>(index - start) - middle) * spacing;
    }
  }
  return entries;
}

void FlowLayout::measure_rows() {
  std::vector<double> heights(row_count_);
  for (size_t box = 0; box < sizes_.size(); ++box)
    heights[job_.nodes[box].row] = std::max(heights[job_.nodes[box].row], sizes_[box].y);
  // gaps[row] lies above the row. Lines that travel far sideways get more room to bend in.
  std::vector<double> gaps(row_count_ + 1, kRowGap);
  gaps.front() = gaps.back() = 0;
  for (const PlacementJob::Edge& edge : job_.edges) {
    double& gap = gaps[job_.nodes[edge.to].row];
    gap = std::max(
        gap, kRowGap + std::floor(std::min(kLargestExtraGap, std::abs(centres_[edge.from] - centres_[edge.to]) / 10)));
  }
  for (const Link& link : links_) {
    if (link.from.box == kBorder || link.to.box == kBorder) continue;
    for (const int32_t row : {job_.nodes[link.to.box].row, job_.nodes[link.from.box].row + 1})
      gaps[row] = std::max({gaps[row], link.least_gap, is_backward(link) ? kTurnRoom : 0});
  }
  size.y = gaps[0];
  for (int32_t row = 0; row < row_count_; ++row) {
    row_tops_.push_back(size.y);
    row_bottoms_.push_back(size.y + heights[row]);
    size.y = row_bottoms_.back() + gaps[row + 1];
  }
}

Path FlowLayout::trace(size_t link_index, double entry_x) const {
  const Link& link = links_[link_index];
  const std::vector<int32_t>& lane = lanes_[link_index];
  Path path;
  path.reserve(lane.empty() ? 4 : 10);
  if (link.from.box == kBorder) {
    path.push_back({lane.empty() ? entry_x : centres_[lane[0]], 0});
  } else {
    path.push_back({exit_point(link.from), corners[link.from.box].y + sizes_[link.from.box].y});
    curve_to(path, {path[0].x, row_bottoms_[job_.nodes[link.from.box].row]});
  }

  if (is_backward(link) && !lane.empty()) {
    turn_to(path, {centres_[lane.back()], path.back().y}, kTurnRoom);
    for (auto node = lane.rbegin(); node != lane.rend(); ++node) {
      curve_to(path, {centres_[*node], row_bottoms_[job_.nodes[*node].row]});
      curve_to(path, {centres_[*node], row_tops_[job_.nodes[*node].row]});
    }
    turn_to(path, {entry_x, path.back().y}, -kTurnRoom);
    return path;
  }
  for (const int32_t node : lane) {
    curve_to(path, {centres_[node], row_tops_[job_.nodes[node].row]});
    curve_to(path, {centres_[node], row_bottoms_[job_.nodes[node].row]});
  }
  curve_to(path, link.to.box == kBorder ? Point{path.back().x, size.y} : Point{entry_x, corners[link.to.box].y});
  return path;
}

void FlowLayout::finish(const Placement& placement) {
  double left = std::numeric_limits<double>::max();
  for (size_t node = 0; node < placement.size(); ++node)
    left = std::min(left, placement[node] - job_.nodes[node].width / 2.0);
  for (size_t node = 0; node < placement.size(); ++node) {
    centres_.push_back(placement[node] - left);
    size.x = std::max(size.x, centres_.back() + job_.nodes[node].width / 2.0);
  }
  measure_rows();
  // Beside a tall neighbour, a box that nothing feeds sits low, near what it feeds.
  std::vector<bool> is_fed(sizes_.size());
  for (const Link& link : links_) {
    if (link.to.box != kBorder) is_fed[link.to.box] = true;
  }
  for (size_t box = 0; box < sizes_.size(); ++box) {
    const int32_t row = job_.nodes[box].row;
    corners.push_back(
        {centres_[box] - sizes_[box].x / 2, is_fed[box] ? row_tops_[row] : row_bottoms_[row] - sizes_[box].y});
  }
  const std::vector<double> entries = entry_points();
  for (size_t index = 0; index < links_.size(); ++index) paths.push_back(trace(index, entries[index]));
}

void extend_end(Path& path, double y) { curve_to(path, {path.back().x, y}); }

}  // namespace tracescope::inline viz
