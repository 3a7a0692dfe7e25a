#pragma once

#include <functional>

#include "viz/figure/figure.h"
#include "viz/paint/paint.h"

namespace tracescope::inline viz {

/// What an exported picture holds, whatever its format. It refers to what it was made from, which must outlive it.
struct Sheet {
  Rect bounds;
  Color background;
  /// Draws all but the background. It may leave out what does not touch `visible`.
  std::function<void(Painter& painter, const Rect& visible)> paint;
};

/// The scene, or one box of it, and below that any legend.
Sheet sheet_of(const Scene& scene, const PaintOptions& options);
Sheet sheet_of(const Figure& figure, const Palette& palette);

}  // namespace tracescope::inline viz
