#pragma once

// What an exported picture holds: the scene, or one box of it, and below that any legend.

#include "viz/paint/paint.h"

namespace tracescope {

/// In scene coordinates.
Rect sheet_bounds(const Scene& scene, const PaintOptions& options);

/// Leaves the background to the caller.
void paint_sheet(const Scene& scene, Painter& painter, const PaintOptions& options);

}  // namespace tracescope
