#pragma once

#include <functional>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// How stored numbers stand for real ones: `scale * (stored - zero point)`.
struct Quantisation {
  /// One, or one for each index along the axis, or for each of those and each index along the first axis. With a block
  /// size they have the tensor's shape, but for one entry for each block along the axis.
  std::vector<float> scales;
  std::vector<double> zero_points;  ///< None, one, or one for each scale.
  int64_t axis = 0;
  int64_t block_size = 0;
};

/// Throws FormatError if the two do not fit.
Array dequantised(const Array& stored, const Quantisation& how);

/// A tensor of a Keras, TensorFlow Lite or ONNX file that has not been read.
struct ForeignTensor {
  TensorType type;
  /// Empty if the file holds no value. Throws FormatError or FileError. Thread-safe.
  std::function<Array()> read;
  /// For a quantised tensor: one of each, or one for each index along `quantised_axis`.
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int64_t quantised_axis = 0;
  /// In place of those three, where the scales are tensors of their own, which are read only when they are needed.
  std::function<Array(const Array& stored)> dequantise{};

  bool is_quantised() const { return !scales.empty() || dequantise; }
  /// The numbers that a quantised tensor stands for, and any other as it is. Throws as `read` does.
  Array read_real() const;
  /// Of a quantised tensor: for each element, the distance between the real numbers that it can stand for.
  Array read_steps() const;
};

}  // namespace tracescope::inline formats
