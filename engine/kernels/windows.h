#pragma once

// A window that slides over the height and width of a batch of images, as in convolution and pooling.

#include <array>

#include "engine/core/op_registry.h"

namespace tracescope {

/// Along one axis. `input`, `size` and so `output` may be kNone.
struct WindowAxis {
  int64_t input = 0;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t output = 0;

  /// Where a tap of the window at `position` falls in the input; outside it if on the padding.
  int64_t source(int64_t position, int64_t tap) const { return position * stride - padding_before + tap * dilation; }
};

struct Windows {
  /// Reads `strides`, `padding`, and `dilations` and `explicit_paddings` if there are any. `image` is NHWC.
  /// Throws EngineError if they do not fit.
  Windows(const Attrs& attrs, const Shape& image, int64_t height, int64_t width);

  Shape output_shape(int64_t output_channels) const { return {batch, rows.output, columns.output, output_channels}; }
  /// The number of windows in all images together.
  int64_t count() const { return batch * rows.output * columns.output; }
  int64_t taps() const { return rows.size * columns.size; }

  /// Calls `visit(tap, offset)` for each tap of one window that is not on the padding. The offset is that of the
  /// pixel's first channel.
  template <typename Visit>
  void for_each_tap(int64_t window, Visit visit) const {
    const int64_t image = window / (rows.output * columns.output);
    const int64_t window_row = window / columns.output % rows.output;
    const int64_t window_column = window % columns.output;
    for (int64_t row_tap = 0; row_tap < rows.size; ++row_tap) {
      const int64_t row = rows.source(window_row, row_tap);
      if (row < 0 || row >= rows.input) continue;
      for (int64_t column_tap = 0; column_tap < columns.size; ++column_tap) {
        const int64_t column = columns.source(window_column, column_tap);
        if (column < 0 || column >= columns.input) continue;
        visit(row_tap * columns.size + column_tap, ((image * rows.input + row) * columns.input + column) * channels);
      }
    }
  }

  int64_t batch;
  int64_t channels;
  WindowAxis rows;
  WindowAxis columns;
};

/// The height and width in an attribute that has one positive number per NHWC axis. Throws EngineError.
std::array<int64_t, 2> spatial_attr(const Attrs& attrs, std::string_view name);

/// Those of the attributes that the op `type` declares, for passing a window on to a gradient's op.
Attrs attrs_for(std::string_view type, const Attrs& attrs);

}  // namespace tracescope
