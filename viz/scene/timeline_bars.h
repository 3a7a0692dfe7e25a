#pragma once

#include <span>
#include <vector>

#include "formats/profile/profile.h"

namespace tracescope::inline viz {

/// One op's run on a timeline, or all those that start in one pixel. In pixels from the timeline's left edge.
struct TimelineBar {
  float left = 0;
  float right = 0;
  const Profile::Span* span = nullptr;  ///< The first of them.
};

/// The bars of a thread between two times. Their number, and the work, depend on the width and hardly on the spans.
std::vector<TimelineBar> timeline_bars(std::span<const Profile::Span> spans, double start, double end, float width);

}  // namespace tracescope::inline viz
