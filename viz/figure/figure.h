#pragma once

// A picture of a model for a page. It is made in three steps: `find_parts` says which boxes there are, `condense`
// draws what repeats only once, and `place_figure` wraps the rest into columns or rows.

#include <stop_token>
#include <string>
#include <vector>

#include "formats/facts/model_facts.h"
#include "viz/figure/diagram.h"
#include "viz/layout/geometry.h"
#include "viz/layout/placer.h"

namespace tracescope::inline viz {

/// With more boxes than this, no page could be read.
inline constexpr size_t kMostFigureBoxes = 400;

struct FigureRequest {
  Direction direction = Direction::kDown;
  std::vector<bool> scope;  ///< Which ops to draw; empty for all.
  std::string title;        ///< Printable. For a scope, or a model without a name.
};

/// Immutable once made, and independent of its graph. The same graph and request always give the same figure.
struct Figure {
  struct Line {
    Path path;
    bool has_arrow = false;
    Point heading{0, 1};  ///< The way in which it arrives.
  };

  Diagram diagram;
  Direction direction = Direction::kDown;
  std::vector<Rect> boxes;     ///< Per part.
  std::vector<int32_t> bands;  ///< Per part: which column or row it is in.
  std::vector<Rect> frames;    ///< Per block.
  std::vector<Line> lines;
  double caption_top = 0;
  Point size;  ///< From the origin, with the caption and the margins.
};

/// Draws layers if it can, and for a graph that has none or too many, ops or whole scopes. Throws UsageError if there
/// is nothing to draw or even that gives too many boxes, and Cancelled.
Figure make_figure(const ModelFacts& facts, const FigureRequest& request, Placer& placer,
                   const std::stop_token& stop = {});

}  // namespace tracescope::inline viz
