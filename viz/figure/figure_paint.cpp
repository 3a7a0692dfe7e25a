#include "viz/figure/figure_paint.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <optional>

#include "viz/scene/text_metrics.h"

namespace tracescope::inline viz {
namespace {

constexpr double kClassSize = 12;
constexpr double kDetailSize = 10;
constexpr double kCountSize = 16;
constexpr double kCaptionSize = 12;
constexpr double kBoxHeight = 36;
constexpr double kStripHeight = 15;
constexpr double kInset = 8;
constexpr double kWordGap = 6;
constexpr double kBoxRadius = 4;

struct KindLook {
  std::string_view name;
  OpFamily family;  ///< Whose hue it takes.
};
constexpr auto kKindLooks = std::to_array<KindLook>({{"input, output", OpFamily::kInputOutput},
                                                     {"convolution", OpFamily::kLinear},
                                                     {"dense", OpFamily::kControl},
                                                     {"attention, recurrence", OpFamily::kOther},
                                                     {"embedding", OpFamily::kConstant},
                                                     {"normalisation", OpFamily::kVariable},
                                                     {"activation", OpFamily::kActivation},
                                                     {"pooling, reduction", OpFamily::kReduction},
                                                     {"merging, arithmetic", OpFamily::kArithmetic},
                                                     {"shape", OpFamily::kShape},
                                                     {"other", OpFamily::kOther}});

std::string count_text(const Block& block) { return block.count > 1 ? fmt::format("×{}", block.count) : ""; }
std::string footer_text(const Block& block) { return block.last_shape.empty() ? "" : "last: " + block.last_shape; }
std::string terminal_detail(const Part& part) {
  return part.type + (part.type.empty() || part.shape.empty() ? "" : " ") + part.shape;
}
double strip_width(const Part::Follower& follower) { return text_width(follower.label, kDetailSize) + kInset; }

/// The heading and notes flow as one paragraph, and the legend as another above it.
struct CaptionPiece {
  std::string_view text;
  std::optional<PartKind> swatch;
  bool is_heading = false;
  Rect rect;
};

constexpr double kSwatchRoom = 17;

std::vector<CaptionPiece> caption_pieces(const Diagram& diagram, double width) {
  constexpr double kRowHeight = 19;
  std::vector<CaptionPiece> pieces;
  Point pen;
  const auto add = [&](CaptionPiece piece, double gap) {
    const double own_width = text_width(piece.text, kCaptionSize) + (piece.swatch ? kSwatchRoom : 0);
    if (pen.x > 0 && pen.x + own_width > width) pen = {0, pen.y + kRowHeight};
    piece.rect = Rect::at(pen, {own_width, kRowHeight});
    pieces.push_back(piece);
    pen.x += own_width + gap;
  };
  for (const PartKind kind : kinds_in(diagram)) add({part_kind_name(kind), kind}, 14);
  pen = {0, pen.y + kRowHeight + 4};
  if (!diagram.heading.empty()) add({diagram.heading, std::nullopt, true}, 10);
  for (const std::string& note : diagram.notes) add({note}, 2);
  return pieces;
}

class FigurePainter {
 public:
  FigurePainter(const Figure& figure, Painter& painter, const Palette& palette)
      : figure_(figure), painter_(painter), palette_(palette) {}

  void paint() {
    const Diagram& diagram = figure_.diagram;
    for (size_t index = 0; index < diagram.blocks.size(); ++index)
      paint_frame(diagram.blocks[index], figure_.frames[index]);
    for (const Figure::Line& line : figure_.lines) paint_line(line);
    for (size_t index = 0; index < diagram.parts.size(); ++index)
      paint_part(diagram.parts[index], figure_.boxes[index]);
    paint_caption();
  }

 private:
  void write(Point at, std::string_view text, const TextStyle& style) {
    if (!text.empty()) painter_.text(at, text, style);
  }

  void paint_frame(const Block& block, const Rect& rect) {
    const bool repeats = block.count > 1;
    const Stroke outline{repeats ? palette_.muted_text : palette_.border, 1};
    // A second sheet behind it says that there are more.
    if (repeats) painter_.rectangle(rect.moved({3, 3}), 2 * kBoxRadius, palette_.background, outline);
    painter_.rectangle(rect, 2 * kBoxRadius, palette_.panel, outline);
    const Point start = rect.corner() + Point{kInset, 13};
    write(start, block.title, {kClassSize, palette_.text, true});
    write(start + Point{0, block.title.empty() ? 0 : 14.0}, block.difference, {kDetailSize, palette_.muted_text});
    const std::string count = count_text(block);
    write({rect.right - kInset - text_width(count, kCountSize) / 2, start.y + 1}, count,
          {kCountSize, palette_.text, true, true});
    write({start.x, rect.bottom - 10}, footer_text(block), {kDetailSize, palette_.muted_text});
  }

  void paint_line(const Figure::Line& line) {
    constexpr double kArrowLength = 6;
    constexpr double kArrowHalfWidth = 3;
    const Color color = palette_.muted_text;
    if (!line.has_arrow) return painter_.path(line.path, {color, 1.1});
    // A line stops where its arrow begins.
    const Point along = line.heading;
    const Point tip = line.path.back();
    const Point base = tip - along * kArrowLength;
    Path path = line.path;
    path.back() = base;
    path[path.size() - 2] = path[path.size() - 2] - along * (kArrowLength / 2);
    painter_.path(path, {color, 1.1});
    const Point across = Point{along.y, along.x} * kArrowHalfWidth;
    painter_.triangle(tip, base - across, base + across, color);
  }

  void paint_part(const Part& part, const Rect& rect) {
    const Color hue = part_hue(part.kind, palette_);
    const TextStyle strong{kClassSize, palette_.text, true};
    const TextStyle detail{kDetailSize, palette_.muted_text};
    const double first_line = rect.top + 12;
    const double second_line = rect.top + 26;
    if (part.kind == PartKind::kTerminal) {
      painter_.rectangle(rect, rect.height() / 2, palette_.fill_for(hue), {hue});
      const std::string text = terminal_detail(part);
      write({rect.centre().x, text.empty() ? rect.centre().y : first_line}, part.name,
            {kClassSize, palette_.text, true, true});
      return write({rect.centre().x, second_line}, text, {kDetailSize, palette_.muted_text, false, true});
    }
    painter_.rectangle(rect, kBoxRadius, palette_.fill_for(hue), {});
    paint_strips(part, rect);
    painter_.rectangle(rect, kBoxRadius, {}, {hue});
    const double left = rect.left + kInset;
    write({left, first_line}, part.type, strong);
    write({left + text_width(part.type, kClassSize) + kWordGap, first_line}, part.settings,
          {kClassSize, palette_.text});
    write({left, second_line}, part.name, detail);
    write({rect.right - kInset - text_width(part.shape, kDetailSize) / 2, second_line}, part.shape,
          {kDetailSize, palette_.text, false, true});
  }

  void paint_strips(const Part& part, const Rect& rect) {
    double total = 0;
    for (const Part::Follower& follower : part.followers) total += strip_width(follower);
    double left = rect.left;
    for (const Part::Follower& follower : part.followers) {
      const Rect strip =
          Rect::at({left, rect.top + kBoxHeight}, {rect.width() * strip_width(follower) / total, kStripHeight});
      painter_.rectangle(strip, 2, palette_.background.mixed_with(part_hue(follower.kind, palette_), 0.3), {});
      write(strip.centre(), follower.label, {kDetailSize, palette_.text, false, true});
      left = strip.right;
    }
  }

  void paint_caption() {
    for (const CaptionPiece& piece : caption_pieces(figure_.diagram, figure_.size.x - 2 * kFigureMargin)) {
      const Point start = Point{kFigureMargin + piece.rect.left, figure_.caption_top + piece.rect.centre().y};
      if (piece.swatch) {
        const Color hue = part_hue(*piece.swatch, palette_);
        painter_.rectangle(Rect::at(start - Point{0, 6}, {12, 12}), 3, palette_.fill_for(hue), {hue});
      }
      write(start + Point{piece.swatch ? kSwatchRoom : 0, 0}, piece.text,
            {kCaptionSize, piece.is_heading ? palette_.text : palette_.muted_text, piece.is_heading});
    }
  }

  const Figure& figure_;
  Painter& painter_;
  const Palette& palette_;
};

}  // namespace

Point box_size(const Part& part) {
  const auto even = [](double width) { return 2 * std::ceil(width / 2); };
  if (part.kind == PartKind::kTerminal) {
    const double width = std::max(text_width(part.name, kClassSize), text_width(terminal_detail(part), kDetailSize));
    return {even(width + kBoxHeight), kBoxHeight};
  }
  double strips = 0;
  for (const Part::Follower& follower : part.followers) strips += strip_width(follower);
  const double first_line = text_width(part.type + part.settings, kClassSize) + kWordGap;
  const double second_line = text_width(part.name + part.shape, kDetailSize) + 2 * kWordGap;
  return {even(std::max(std::max(first_line, second_line) + 2 * kInset, strips)),
          kBoxHeight + (part.followers.empty() ? 0 : kStripHeight)};
}

FrameTexts frame_texts(const Block& block) {
  const auto room = [](double width, double height) {
    return width > 0 ? Point{width + 1.75 * kInset, height} : Point();
  };
  const bool has_two_lines = !block.title.empty() && !block.difference.empty();
  return {room(std::max(text_width(block.title, kClassSize), text_width(block.difference, kDetailSize)),
               has_two_lines ? 37 : 24),
          room(text_width(count_text(block), kCountSize), 26), room(text_width(footer_text(block), kDetailSize), 20)};
}

Point caption_size(const Diagram& diagram, double width) {
  Point size;
  for (const CaptionPiece& piece : caption_pieces(diagram, width))
    size = {std::max(size.x, piece.rect.right), piece.rect.bottom};
  return size;
}

Color part_hue(PartKind kind, const Palette& palette) {
  // The families have one hue too few.
  if (kind == PartKind::kSequence) return palette.error;
  return palette.hues[static_cast<size_t>(kKindLooks[static_cast<size_t>(kind)].family)];
}

std::string_view part_kind_name(PartKind kind) { return kKindLooks[static_cast<size_t>(kind)].name; }

void paint_figure(const Figure& figure, Painter& painter, const Palette& palette) {
  FigurePainter(figure, painter, palette).paint();
}

}  // namespace tracescope::inline viz
