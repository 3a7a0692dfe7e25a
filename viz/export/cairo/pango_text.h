#pragma once

#include <cairo.h>

#include <memory>
#include <string_view>

#include "viz/paint/paint.h"

// Pango's own names for its types, so that its headers stay out of this one.
using PangoLayout = struct _PangoLayout;  // NOLINT(bugprone-reserved-identifier)

namespace tracescope::inline viz {

/// Sets text in any script on a Cairo context, which must outlive it: it joins Arabic, orders what runs from right to
/// left, and finds an installed font for each character. For one thread.
class PangoText {
 public:
  explicit PangoText(cairo_t* cairo);

  /// In the context's current colour. `at` is on the baseline. Text that would be wider than the layout allowed for is
  /// set tighter.
  void show(Point at, std::string_view text, const TextStyle& style);

 private:
  cairo_t* cairo_;
  std::unique_ptr<PangoLayout, void (*)(void*)> layout_;
};

}  // namespace tracescope::inline viz
