#pragma once

#include <functional>
#include <vector>

#include "formats/values/array.h"

namespace tracescope {

/// A tensor of a Keras, TensorFlow Lite or ONNX file that has not been read.
struct ForeignTensor {
  TensorType type;
  /// Empty if the file holds no value. Throws FormatError or FileError. Thread-safe.
  std::function<Array()> read;
  /// For a quantised tensor: one of each, or one for each index along `quantised_axis`.
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int64_t quantised_axis = 0;

  bool is_quantised() const { return !scales.empty(); }
  /// The numbers that a quantised tensor stands for, and any other as it is. Throws as `read` does.
  Array read_real() const;
};

}  // namespace tracescope
