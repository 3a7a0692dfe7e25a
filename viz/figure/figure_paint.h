#pragma once

// How a figure looks, and so how much room its pieces need.

#include <string_view>

#include "viz/figure/figure.h"
#include "viz/paint/paint.h"

namespace tracescope::inline viz {

inline constexpr double kFigureMargin = 16;

Point box_size(const Part& part);

/// The room that the texts in a frame's corners need.
struct FrameTexts {
  Point title;   ///< Top left.
  Point count;   ///< Top right.
  Point footer;  ///< Bottom left.
};
FrameTexts frame_texts(const Block& block);

/// The room for the heading, the legend and the notes, wrapped to `width` where they can be.
Point caption_size(const Diagram& diagram, double width);

Color part_hue(PartKind kind, const Palette& palette);
std::string_view part_kind_name(PartKind kind);

/// Leaves the background to the caller.
void paint_figure(const Figure& figure, Painter& painter, const Palette& palette);

}  // namespace tracescope::inline viz
