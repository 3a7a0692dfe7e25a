#pragma once

// A run, as drawn on a picture of its graph.

#include "app/workspace/debug/debugger.h"
#include "viz/paint/coloring.h"
#include "viz/paint/paint.h"

namespace tracescope::inline app {

/// The op as a picture has it: with calls closed, the outermost call around it.
OpId op_in_picture(const Debugger& debugger, const FlatGraph& pictured, OpId op);

/// Marks the boxes as done, current, waiting or passed over, and adds breakpoints and the latest values.
void mark_progress(const Debugger& debugger, const Scene& scene, Overlay& overlay);

/// `mode` is kTime or kSize. A closed scope has the total of its times, and the largest of its outputs.
Coloring color_by_cost(const Debugger& debugger, const Scene& scene, ColorBy mode);

}  // namespace tracescope::inline app
