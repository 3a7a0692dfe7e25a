#pragma once

#include <optional>

#include "app/window/widgets/toolkit.h"
#include "formats/values/array_statistics.h"

namespace tracescope::inline app {

/// One tensor's statistics, and a slice of it as a table or a picture, or its histogram.
class TensorView {
 public:
  /// `value` must hold elements.
  void draw(const Toolkit& ui, const Array& value);

  /// Measures a value, which `draw` otherwise does on meeting it. This is slow for a large one, and needs no window,
  /// so another thread may do it with a view of its own.
  void look_at(const Array& value);
  /// Goes on from what another view has looked at, in the mode that the user chose for this one.
  void take_over(TensorView other);

 private:
  enum class Mode { kTable, kPicture, kHistogram };

  void draw_slicer(const Toolkit& ui);
  void draw_table(const Toolkit& ui) const;
  void draw_picture(const Toolkit& ui) const;
  void draw_histogram(const Toolkit& ui) const;
  int64_t size_of(int axis) const { return axis < 0 ? 1 : value_.dims()[axis]; }
  int64_t index_of(int64_t row, int64_t column) const;
  bool is_colour_image() const;

  Array value_;
  std::optional<ArrayStatistics> statistics_;
  std::vector<int64_t> histogram_;
  Mode mode_ = Mode::kTable;
  // The slice: two axes run down and across (-1 for none), and each of the others is fixed at an index.
  int row_axis_ = -1;
  int column_axis_ = -1;
  Dims fixed_;
  bool wants_colour_ = true;
};

}  // namespace tracescope::inline app
