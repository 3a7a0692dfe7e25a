#pragma once

// A window that slides over a batch of images or volumes whose channels come last, as in convolution and pooling.

#include <array>

#include "engine/kernels/layouts.h"

namespace tracescope::inline engine {

/// The number of axes, counting the batch and the channels.
inline constexpr int kImageRank = 4;
inline constexpr int kVolumeRank = 5;

/// Along one axis. `input`, `size` and so `output` may be kNone. A "tap" is one of the window's `size` places.
struct WindowAxis {
  int64_t input = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding_before = 0;
  int64_t output = 1;

  /// The taps of one window that are not on the padding. None if `end` is not above `first`.
  struct Taps {
    int64_t origin;  ///< Where tap 0 falls in the input.
    int64_t first;
    int64_t end;
  };
  Taps taps_at(int64_t position) const {
    const int64_t origin = position * stride - padding_before;
    const auto taps_before = [&](int64_t place) { return (place - origin + dilation - 1) / dilation; };
    return {origin, origin >= 0 ? 0 : taps_before(0),
            origin + (size - 1) * dilation < input ? size : taps_before(input)};
  }
};

struct Windows {
  /// `size` has two numbers for an image and three for a volume. Reads `strides`, `padding`, and `dilations` and
  /// `explicit_paddings` if there are any. Throws EngineError if they do not fit.
  Windows(const Attrs& attrs, const Shape& image, const Dims& size);

  Shape output_shape(int64_t output_channels) const;
  /// The number of windows in all images together.
  int64_t count() const { return batch * planes.output * rows.output * columns.output; }
  int64_t taps() const { return planes.size * rows.size * columns.size; }

  /// Calls `visit(tap, offset)` for each tap of one window that is not on the padding. The offset is that of the
  /// pixel's first channel.
  template <typename Visit>
  void for_each_tap(int64_t window, Visit visit) const {
    const int64_t line = window / columns.output;
    const int64_t sheet = line / rows.output;
    const int64_t image = sheet / planes.output;
    const WindowAxis::Taps deep = planes.taps_at(sheet % planes.output);
    const WindowAxis::Taps down = rows.taps_at(line % rows.output);
    const WindowAxis::Taps across = columns.taps_at(window % columns.output);
    for (int64_t plane_tap = deep.first; plane_tap < deep.end; ++plane_tap) {
      const int64_t plane = image * planes.input + deep.origin + plane_tap * planes.dilation;
      for (int64_t row_tap = down.first; row_tap < down.end; ++row_tap) {
        const int64_t row = plane * rows.input + down.origin + row_tap * rows.dilation;
        for (int64_t column_tap = across.first; column_tap < across.end; ++column_tap) {
          visit((plane_tap * rows.size + row_tap) * columns.size + column_tap,
                (row * columns.input + across.origin + column_tap * columns.dilation) * channels);
        }
      }
    }
  }

  bool is_volume;
  int64_t batch;
  int64_t channels;
  WindowAxis planes;  ///< An image has one plane.
  WindowAxis rows;
  WindowAxis columns;
};

/// An attribute that has one positive number per axis, without those of the batch and the channels, which must be 1.
/// Throws EngineError.
Dims spatial_attr(const Attrs& attrs, std::string_view name, int rank);

/// Those of the attributes that the op `type` declares, for passing a window on to a gradient's op.
Attrs attrs_for(std::string_view type, const Attrs& attrs);

/// The window of two by two pixels around a point that lies between them.
struct PixelCorners {
  std::array<int64_t, 4> offsets;  ///< Top left, top right, bottom left, bottom right.
  float down;                      ///< How far the point lies from the top left, from 0 to 1.
  float across;
};

/// Sets each channel of `pixel` to the image's value at the point. With these operations in this order, infinities
/// and huge values give what they give in TensorFlow.
inline void blend_corners(const float* image, const PixelCorners& corners, std::span<float> pixel) {
  const auto blend = [](float from, float to, float share) { return from + (to - from) * share; };
  for (float& channel : pixel) {
    const float top = blend(image[corners.offsets[0]], image[corners.offsets[1]], corners.across);
    const float bottom = blend(image[corners.offsets[2]], image[corners.offsets[3]], corners.across);
    channel = blend(top, bottom, corners.down);
    ++image;
  }
}

/// A convolution relates three tensors. The forward op seeks the output. Each backward op takes the output's gradient
/// as its third input, and seeks the gradient of the image or the filter, whose own input then only holds its shape.
enum ConvolutionPart : uint8_t { kImagePart, kFilterPart, kOutputPart };
using ConvolutionParts = std::array<Array, 3>;

/// By the part that is sought.
inline constexpr std::array<ImagePorts, 3> kConvolutionPorts = {
    {{.inputs = 0b100, .takes_sizes = true}, {.inputs = 0b101, .first_output = false}, {}}};

/// The one that is sought starts as zeros.
ConvolutionParts convolution_parts(const KernelContext& context, ConvolutionPart sought);

}  // namespace tracescope::inline engine
