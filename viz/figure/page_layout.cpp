// Everything here is laid out with the data flowing down, and turned at the end if it is to flow right.

#include "viz/figure/page_layout.h"

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <set>

#include "viz/figure/figure_paint.h"
#include "viz/figure/u_shape.h"
#include "viz/layout/group_layout.h"
#include "viz/layout/layering.h"

namespace tracescope::inline viz {
namespace {

/// The window's gaps between rows are too wide for a page, so boxes are made longer for it, and the result shorter.
constexpr double kStretch = 1.7;
constexpr double kEstimatedGap = 20;
constexpr double kFramePadding = 10;
constexpr double kBandGap = 22;
constexpr double kTrackSpacing = 7;
constexpr double kTurnRadius = 7;
/// A figure that is no longer than this is not wrapped.
constexpr double kPageLength = 1050;
constexpr double kNarrowestPage = 400;
constexpr double kWidestEvenedBox = 230;
constexpr double kShortestSkip = 70;
constexpr int kMostBands = 16;

/// Some parts with their places, from its own corner. Lines enter at its top and leave at its bottom.
struct Panel {
  Point size;
  std::map<PartId, Rect> boxes;
  std::map<size_t, Rect> frames;
  std::vector<Figure::Line> lines;
  std::map<PartId, double> entries;  ///< By the part that the line comes from.
  std::map<PartId, double> exits;
  bool is_box = false;  ///< It is one part alone, which a line may meet anywhere.

  void add(const Panel& inner, Point offset) {
    for (const auto& [id, rect] : inner.boxes) boxes[id] = rect.moved(offset);
    for (const auto& [index, rect] : inner.frames) frames[index] = rect.moved(offset);
    for (Figure::Line line : inner.lines) {
      for (Point& point : line.path) point = point + offset;
      lines.push_back(std::move(line));
    }
  }

  /// Afterwards lines enter at its bottom and leave at its top.
  void flip() {
    const auto mirror = [&](Rect& rect) { rect = {rect.left, size.y - rect.bottom, rect.right, size.y - rect.top}; };
    for (auto& box : boxes) mirror(box.second);
    for (auto& frame : frames) mirror(frame.second);
    for (Figure::Line& line : lines) {
      for (Point& point : line.path) point.y = size.y - point.y;
      line.heading.y = -line.heading.y;
    }
  }
};

/// Straight from each point to the next, with round corners.
Path rounded_path(const std::vector<Point>& points) {
  Path path = {points[0]};
  const auto toward = [](Point from, Point to) {
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    return length == 0 ? from : from + (to - from) * std::min(0.5, kTurnRadius / length);
  };
  for (size_t index = 1; index < points.size(); ++index) {
    const bool is_corner = index + 1 < points.size();
    const Point end = is_corner ? toward(points[index], points[index - 1]) : points[index];
    const Point start = path.back();
    path.insert(path.end(), {start, end, end});
    if (is_corner) path.insert(path.end(), {points[index], points[index], toward(points[index], points[index + 1])});
  }
  return path;
}

class PageLayout {
 public:
  PageLayout(const Diagram& diagram, Direction direction, Placer& placer, const std::stop_token& stop)
      : diagram_(diagram), users_(users_of(diagram.parts)), direction_(direction), placer_(placer), stop_(stop) {}

  /// Also gives each part's band.
  Panel run(std::vector<int32_t>& bands) {
    make_items();
    measure_rows();
    Panel best;
    double best_need = std::numeric_limits<double>::max();
    for (int count = 1; count <= std::min<int>(kMostBands, static_cast<int>(row_lengths_.size())); ++count) {
      std::vector<int32_t> tried(diagram_.parts.size());
      Panel page = wrap(cuts_for(count), tried);
      // The long side of the smallest page that holds it, upright or lying.
      const auto [shorter, longer] = std::minmax(page.size.x, page.size.y);
      const double need = std::max(longer, shorter * std::numbers::sqrt2);
      const bool is_past_square = page.size.x > page.size.y * std::numbers::sqrt2;
      if (need < 0.95 * best_need)
        std::tie(best, bands, best_need) = std::tuple(std::move(page), std::move(tried), need);
      if (best_need <= kPageLength || is_past_square) break;
    }
    return best;
  }

  /// Goes down one column and up the next, with each skip straight across. The diagram must be without the skips.
  Panel run_as_u(const UShape& shape) {
    first_rising_ = shape.turn;
    make_items();
    const std::vector<PartId> cuts = shape.cuts(static_cast<PartId>(diagram_.parts.size()));
    const size_t count = cuts.size() - 1;
    std::vector<Panel> stretches;
    std::array<double, 2> widths{};
    for (size_t index = 0; index < count; ++index) {
      std::vector<const Panel*> members;
      for (const Panel& item : items_) {
        const PartId first = item.boxes.begin()->first;
        if (first >= cuts[index] && first < cuts[index + 1]) members.push_back(&item);
      }
      Panel& stretch = stretches.emplace_back(join(members));
      const size_t column = 2 * index / count;
      if (column == 1) stretch.flip();
      widths[column] = std::max(widths[column], stretch.size.x);
    }
    Panel page{{widths[0] + kShortestSkip + widths[1], 0}};
    std::vector<Rect> places(count);
    for (size_t level = 0; level < count / 2; ++level) {
      const size_t across = count - 1 - level;
      const Panel& down = stretches[level];
      const Panel& up = stretches[across];
      const bool has_skip = level < shape.skips.size();
      // These two heights come to lie on one line.
      const double left = has_skip ? down.boxes.at(shape.skips[level].from).centre().y : down.size.y;
      const double right = has_skip ? up.boxes.at(shape.skips[level].to).centre().y : up.size.y;
      const double y = page.size.y + std::max(left, right);
      places[level] = Rect::at({(widths[0] - down.size.x) / 2, y - left}, down.size);
      places[across] = Rect::at({page.size.x - (widths[1] + up.size.x) / 2, y - right}, up.size);
      page.add(down, places[level].corner());
      page.add(up, places[across].corner());
      page.size.y = std::max(places[level].bottom, places[across].bottom) + kEstimatedGap;
      if (!has_skip) continue;
      const auto [from, to] = shape.skips[level];
      page.lines.push_back({rounded_path({{page.boxes[from].right, y}, {page.boxes[to].left, y}}), true, {1, 0}});
    }
    for (size_t next = 1; next < count; ++next) {
      const Rect& before = places[next - 1];
      const bool rises = next >= count / 2;
      const Point start{before.left + stretches[next - 1].exits.begin()->second,
                        next > count / 2 ? before.top : before.bottom};
      const Point end{places[next].left + stretches[next].entries.begin()->second,
                      rises ? places[next].bottom : places[next].top};
      const double y = end.y + (next == count / 2 ? kEstimatedGap : (rises ? 1.5 : -1.5) * kFramePadding);
      page.lines.push_back({rounded_path({start, {start.x, y}, {end.x, y}, end})});
    }
    return page;
  }

  Point turned(Point point) const { return direction_ == Direction::kDown ? point : Point{point.y, point.x}; }

 private:
  /// Boxes of one width look tidier, but a row has no need of it.
  std::vector<Panel> boxes_of(const std::vector<PartId>& ids) const {
    double common_width = 0;
    for (const PartId id : ids) {
      const double width = box_size(diagram_.parts[id]).x;
      if (width <= kWidestEvenedBox && direction_ == Direction::kDown) common_width = std::max(common_width, width);
    }
    std::vector<Panel> panels;
    for (const PartId id : ids) {
      Point size = box_size(diagram_.parts[id]);
      if (diagram_.parts[id].kind != PartKind::kTerminal) size.x = std::max(size.x, common_width);
      Panel& panel = panels.emplace_back();
      panel.size = turned(size);
      panel.boxes[id] = Rect::at({}, panel.size);
      panel.is_box = true;
    }
    return panels;
  }

  /// The parts outside a panel that feed it.
  std::vector<PartId> sources_of(const Panel& panel) const {
    if (panel.is_box) return diagram_.parts[panel.boxes.begin()->first].sources;
    std::vector<PartId> sources;
    for (const auto& entry : panel.entries) sources.push_back(entry.first);
    return sources;
  }

  /// The lines among some panels, and to and from their border.
  struct Wiring {
    std::vector<Point> sizes;  ///< Of the panels, and then of the points at which entering lines fork.
    std::vector<Link> links;
    std::vector<PartId> carried;  ///< Per link.
  };

  Wiring wire(const std::vector<const Panel*>& panels) const {
    Wiring wiring;
    std::map<PartId, Link::End> starts;
    std::map<PartId, int> uses;
    for (int32_t index = 0; index < std::ssize(panels); ++index) {
      const Panel& panel = *panels[index];
      wiring.sizes.push_back({panel.size.x, panel.size.y * kStretch});
      for (const auto& box : panel.boxes) starts[box.first] = {index, std::nullopt, box.first};
      for (const auto& [id, x] : panel.exits) starts[id].port = x;
      for (const PartId source : sources_of(panel)) ++uses[source];
    }
    const auto add = [&](const Link::End& from, const Link::End& to, PartId id) {
      wiring.links.push_back({from, to});
      wiring.carried.push_back(id);
    };
    for (const auto& [id, start] : starts) {
      if (!std::ranges::all_of(users_[id], [&](PartId user) { return starts.contains(user); })) add(start, {}, id);
    }
    for (const auto& [source, count] : uses) {
      if (starts.contains(source) || count == 1) continue;
      starts[source] = {static_cast<int32_t>(wiring.sizes.size()), 0.0};
      wiring.sizes.emplace_back();
      add({}, starts[source], source);
    }
    for (int32_t index = 0; index < std::ssize(panels); ++index) {
      for (const PartId source : sources_of(*panels[index])) {
        const auto port = panels[index]->is_box ? std::nullopt : std::optional(panels[index]->entries.at(source));
        add(starts.contains(source) ? starts[source] : Link::End(), {index, port, source}, source);
      }
    }
    return wiring;
  }

  Panel join(const std::vector<const Panel*>& panels) const {
    const Wiring wiring = wire(panels);
    GroupLayout layout(wiring.sizes, wiring.links);
    std::vector<const PlacementJob*> jobs;
    for (const FlowLayout& flow : layout.flows()) jobs.push_back(&flow.job());
    const auto answers = placer_.place(jobs, stop_);
    for (size_t index = 0; index < jobs.size(); ++index) layout.flows()[index].finish(answers[index]->placement);
    layout.finish({});

    const auto shrunk = [](Point point) { return Point{point.x, point.y / kStretch}; };
    Panel joined{shrunk(layout.size)};
    for (size_t index = 0; index < panels.size(); ++index) joined.add(*panels[index], shrunk(layout.corners[index]));
    for (size_t index = 0; index < wiring.links.size(); ++index) {
      const Link& link = wiring.links[index];
      Path path = layout.paths[index];
      std::ranges::transform(path, path.begin(), shrunk);
      if (link.from.box == kBorder) joined.entries[wiring.carried[index]] = path.front().x;
      if (link.to.box == kBorder) joined.exits[wiring.carried[index]] = path.back().x;
      const bool has_arrow = link.to.box != kBorder && !link.to.port;
      // A box at the very top has its arrow outside, where the line will come from.
      if (has_arrow && path.size() == 1) path = rounded_path({path[0] - Point{0, kFramePadding}, path[0]});
      if (path.size() > 1) joined.lines.push_back({std::move(path), has_arrow});
    }
    return joined;
  }

  /// Puts a frame around it, with room for the texts beside the lines that cross the frame.
  Panel framed(const Panel& content, size_t block) const {
    const FrameTexts texts = frame_texts(diagram_.blocks[block]);
    const double heading = std::max({texts.title.y, texts.count.y, kFramePadding});
    const double footing = std::max(texts.footer.y, kFramePadding);
    Point before = turned({kFramePadding, heading});
    Point after = turned({kFramePadding, footing});
    if (direction_ == Direction::kDown) {
      // A frame that will be flipped has its title where the lines leave.
      const bool rises = diagram_.blocks[block].first >= first_rising_;
      if (rises) std::swap(before.y, after.y);
      for (const auto& [id, x] : rises ? content.exits : content.entries) {
        before.x = std::max(before.x, texts.title.x - x);
        after.x = std::max(after.x, texts.count.x - (content.size.x - x));
      }
      for (const auto& [id, x] : rises ? content.entries : content.exits)
        before.x = std::max(before.x, texts.footer.x - x);
    } else {
      before.y += kFramePadding / 2;
    }
    const double lack =
        std::max(texts.title.x + texts.count.x, texts.footer.x) - turned(before + content.size + after).x;
    after = after + turned({std::max(lack, 0.0), 0});
    Panel panel{before + content.size + after};
    panel.add(content, before);
    panel.frames[block] = Rect::at({}, panel.size);
    for (const auto& [id, x] : content.entries) {
      panel.entries[id] = x + before.x;
      panel.lines.push_back({rounded_path({{x + before.x, 0}, {x + before.x, before.y}})});
    }
    for (const auto& [id, x] : content.exits) {
      panel.exits[id] = x + before.x;
      panel.lines.push_back({rounded_path({{x + before.x, before.y + content.size.y}, {x + before.x, panel.size.y}})});
    }
    return panel;
  }

  /// An item is a block in its frame, or a part outside any.
  void make_items() {
    std::vector<PartId> loose;
    PartId next = 0;
    for (size_t index = 0; index <= diagram_.blocks.size(); ++index) {
      const bool is_block = index < diagram_.blocks.size();
      while (next < (is_block ? diagram_.blocks[index].first : std::ssize(diagram_.parts))) loose.push_back(next++);
      if (!is_block) break;
      std::vector<PartId> ids;
      while (next < diagram_.blocks[index].end) ids.push_back(next++);
      const std::vector<Panel> boxes = boxes_of(ids);
      std::vector<const Panel*> inner;
      inner.reserve(boxes.size());
      for (const Panel& box : boxes) inner.push_back(&box);
      items_.push_back(framed(join(inner), index));
    }
    std::ranges::move(boxes_of(loose), std::back_inserter(items_));
    std::ranges::sort(items_, {}, [](const Panel& item) { return item.boxes.begin()->first; });
  }

  void measure_rows() {
    std::vector<int32_t> item_of(diagram_.parts.size());
    for (int32_t index = 0; index < std::ssize(items_); ++index) {
      for (const auto& box : items_[index].boxes) item_of[box.first] = index;
    }
    std::vector<Arc> arcs;
    for (int32_t index = 0; index < std::ssize(items_); ++index) {
      for (const PartId source : sources_of(items_[index])) arcs.push_back({item_of[source], index});
    }
    rows_ = assign_rows(static_cast<int32_t>(items_.size()), arcs);
    row_lengths_.resize(std::ranges::max(rows_) + 1);
    for (size_t index = 0; index < items_.size(); ++index)
      row_lengths_[rows_[index]] = std::max(row_lengths_[rows_[index]], items_[index].size.y + kEstimatedGap);
    crossings_.resize(row_lengths_.size());
    for (PartId id = 0; id < std::ssize(users_); ++id) {
      int32_t last_row = 0;
      for (const PartId user : users_[id]) last_row = std::max(last_row, rows_[item_of[user]]);
      for (int32_t row = rows_[item_of[id]] + 1; row <= last_row; ++row) ++crossings_[row];
    }
  }

  /// The first row of each band. Bands should be equally long, and be cut where one line passes.
  std::vector<int32_t> cuts_for(int count) const {
    const auto rows = static_cast<int32_t>(row_lengths_.size());
    std::vector<double> tops = {0};
    for (const double length : row_lengths_) tops.push_back(tops.back() + length);
    const double even = tops.back() / count;
    constexpr double kCostOfLine = 0.25;
    // cost[row] is that of the best way to put the rows before it into the bands so far.
    std::vector<double> cost(rows + 1, std::numeric_limits<double>::infinity());
    cost[0] = 0;
    std::vector<std::vector<int32_t>> starts(count, std::vector<int32_t>(rows + 1));
    for (int band = 0; band < count; ++band) {
      for (int32_t end = rows; end >= 0; --end) {
        cost[end] = std::numeric_limits<double>::infinity();
        for (int32_t start = 0; start < end; ++start) {
          const double total =
              cost[start] + std::pow((tops[end] - tops[start]) / even, 2) + kCostOfLine * crossings_[start];
          if (total < cost[end]) std::tie(cost[end], starts[band][end]) = std::pair(total, start);
        }
      }
    }
    std::vector<int32_t> cuts(count);
    for (int32_t band = count - 1, end = rows; band >= 0; --band) end = cuts[band] = starts[band][end];
    return cuts;
  }

  /// Sets the bands side by side. A line to another band goes down, up the gutter, and along the top.
  Panel wrap(const std::vector<int32_t>& cuts, std::vector<int32_t>& band_of_part) const {
    std::vector<std::vector<const Panel*>> members(cuts.size());
    for (size_t index = 0; index < items_.size(); ++index) {
      const auto band = static_cast<int32_t>(std::ranges::upper_bound(cuts, rows_[index]) - cuts.begin()) - 1;
      members[band].push_back(&items_[index]);
      for (const auto& box : items_[index].boxes) band_of_part[box.first] = band;
    }
    std::erase_if(members, [](const auto& panels) { return panels.empty(); });
    std::vector<Panel> bands;
    std::vector<double> lefts;
    Panel page;
    for (const auto& panels : members) {
      const Panel& band = bands.emplace_back(join(panels));
      lefts.push_back(page.size.x + (lefts.empty() ? 0 : kBandGap / 2));
      page.add(band, {lefts.back(), 0});
      const double tracks = kTrackSpacing * static_cast<double>(band.exits.size());
      page.size = {lefts.back() + band.size.x + (tracks > 0 ? kBandGap / 2 + tracks : 0),
                   std::max(page.size.y, band.size.y + (tracks > 0 ? kFramePadding + tracks : 0))};
    }
    const double top = link_bands(bands, lefts, page);
    Panel lowered{page.size + Point{0, top}};
    lowered.add(page, {0, top});
    return lowered;
  }

  /// Returns how far the lines reach above the bands.
  static double link_bands(const std::vector<Panel>& bands, const std::vector<double>& lefts, Panel& page) {
    std::vector<double> track_ends;  // How far to the right each track along the top is taken.
    for (size_t from = 0; from < bands.size(); ++from) {
      std::vector<std::pair<double, PartId>> exits;
      for (const auto& [id, x] : bands[from].exits) exits.emplace_back(x, id);
      std::ranges::sort(exits, std::greater());
      double offset = 0;
      for (const auto& [x, id] : exits) {
        const Point start{lefts[from] + x, bands[from].size.y};
        const Point turn{lefts[from] + bands[from].size.x + kBandGap / 2 + kTrackSpacing / 2 + offset,
                         start.y + kFramePadding + kTrackSpacing / 2 + offset};
        offset += kTrackSpacing;
        std::vector<double> ends;
        for (size_t to = 0; to < bands.size(); ++to) {
          if (bands[to].entries.contains(id)) ends.push_back(lefts[to] + bands[to].entries.at(id));
        }
        const auto is_free = [&](double taken) { return taken < std::min(turn.x, ends.front()); };
        const auto track = static_cast<size_t>(std::ranges::find_if(track_ends, is_free) - track_ends.begin());
        track_ends.resize(std::max(track_ends.size(), track + 1));
        track_ends[track] = std::max(turn.x, ends.back());
        const double y = -kEstimatedGap - kTrackSpacing * static_cast<double>(track);
        for (const double end : ends)
          page.lines.push_back({rounded_path({start, {start.x, turn.y}, turn, {turn.x, y}, {end, y}, {end, 0}})});
      }
    }
    return track_ends.empty() ? 0 : kEstimatedGap + kTrackSpacing * static_cast<double>(track_ends.size() - 1);
  }

  const Diagram& diagram_;
  std::vector<std::vector<PartId>> users_;
  Direction direction_;
  Placer& placer_;
  const std::stop_token& stop_;
  PartId first_rising_ = std::numeric_limits<PartId>::max();
  std::vector<Panel> items_;
  std::vector<int32_t> rows_;  ///< Per item.
  std::vector<double> row_lengths_;
  std::vector<int32_t> crossings_;  ///< Per row: how many values pass into it from above.
};

}  // namespace

Figure place_figure(Diagram diagram, Direction direction, Placer& placer, const std::stop_token& stop) {
  Figure figure{std::move(diagram), direction};
  const std::optional<UShape> shape = find_u_shape(figure.diagram);
  Diagram routed = figure.diagram;
  if (shape) {
    for (const UShape::Skip& skip : shape->skips) std::erase(routed.parts[skip.to].sources, skip.from);
    figure.bands.resize(routed.parts.size());
  }
  PageLayout layout(routed, direction, placer, stop);
  const Panel page = shape ? layout.run_as_u(*shape) : layout.run(figure.bands);
  const Point picture = layout.turned(page.size);
  const double least_width = std::max(picture.x, kNarrowestPage);
  const double width = std::ceil(std::max(least_width, caption_size(figure.diagram, least_width).x));
  const auto placed = [&](Point point) {
    return layout.turned(point) + Point{kFigureMargin + std::floor((width - picture.x) / 2), kFigureMargin};
  };
  const auto placed_rect = [&](const Rect& rect) {
    return Rect::at(placed(rect.corner()), layout.turned(rect.size()));
  };
  for (const auto& box : page.boxes) figure.boxes.push_back(placed_rect(box.second));
  for (const auto& frame : page.frames) figure.frames.push_back(placed_rect(frame.second));
  figure.lines = page.lines;
  for (Figure::Line& line : figure.lines) {
    std::ranges::transform(line.path, line.path.begin(), placed);
    line.heading = layout.turned(line.heading);
  }
  figure.caption_top = std::ceil(picture.y) + 2.5 * kFigureMargin;
  figure.size = {width + 2 * kFigureMargin, figure.caption_top + caption_size(figure.diagram, width).y + kFigureMargin};
  return figure;
}

}  // namespace tracescope::inline viz
