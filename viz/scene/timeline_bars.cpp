#include "viz/scene/timeline_bars.h"

#include <algorithm>
#include <cmath>

namespace tracescope::inline viz {

std::vector<TimelineBar> timeline_bars(std::span<const Profile::Span> spans, double start, double end, float width) {
  std::vector<TimelineBar> bars;
  if (end <= start || width < 1) return bars;
  const double pixel = (end - start) / width;
  const auto place = [&](double time) {
    return static_cast<float>(std::clamp((time - start) / pixel, 0.0, double{width}));
  };
  for (auto span = std::ranges::upper_bound(spans, start, {}, &Profile::Span::end);
       span != spans.end() && span->start < end;) {
    const float left = place(span->start);
    const float right = std::max(place(span->end()), std::floor(left) + 1);
    bars.push_back({left, right, &*span});
    // On to the first that reaches beyond this bar.
    span = std::ranges::upper_bound(span + 1, spans.end(), start + right * pixel, {}, &Profile::Span::end);
  }
  return bars;
}

}  // namespace tracescope::inline viz
