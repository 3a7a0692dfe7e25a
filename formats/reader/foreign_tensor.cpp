#include "formats/reader/foreign_tensor.h"

#include "formats/system/error.h"
#include "formats/values/narrow_types.h"

namespace tracescope {

Array ForeignTensor::read_real() const {
  if (!is_quantised()) return read();
  const Array stored = widened(read());
  const Dims& dims = stored.shape().dims();
  // Converters have written a bias with the axis of its convolution's filter.
  const int64_t axis = dims.size() == 1 ? 0 : quantised_axis;
  if (!is_integer(stored.dtype()) ||
      (scales.size() > 1 && (axis < 0 || stored.shape().dim(axis) != std::ssize(scales))))
    throw FormatError("its quantisation does not fit its type");
  int64_t run_length = 1;
  for (int64_t inner = axis + 1; scales.size() > 1 && inner < std::ssize(dims); ++inner) run_length *= dims[inner];
  std::vector<float> real(stored.size());
  for (int64_t index = 0; index < stored.size(); ++index) {
    const size_t channel = static_cast<size_t>(index / run_length) % scales.size();
    const int64_t zero = zero_points.empty() ? 0 : zero_points[channel % zero_points.size()];
    real[index] = scales[channel] * static_cast<float>(stored.number_at(index) - static_cast<double>(zero));
  }
  return Array::of(real, stored.shape());
}

}  // namespace tracescope
