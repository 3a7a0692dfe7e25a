#include "formats/reader/foreign_tensor.h"

#include <cmath>

#include "formats/graph/ops/sizes.h"
#include "formats/system/error.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {

Array dequantised(const Array& stored, const Quantisation& how) {
  const Array values = widened(stored);
  // Converters have written a bias with the axis of its convolution's filter.
  const int64_t axis = values.rank() == 1 ? 0 : how.axis + (how.axis < 0 ? values.rank() : 0);
  const int64_t length = axis < 0 ? kNone : values.shape().dim(axis);
  const int64_t scale_count = std::ssize(how.scales);
  const int64_t blocks = size_quotient(length, how.block_size, true);
  int64_t run = 1;
  for (int64_t inner = axis; length > 0 && ++inner < values.rank();) run *= values.dims()[inner];
  const bool is_blockwise = blocks > 0 && scale_count == values.size() / length * blocks;
  const bool is_by_axis = how.block_size == 0 && length > 0 &&
                          (scale_count == length || (axis > 0 && scale_count == length * values.dims()[0]));
  if (values.dtype() == DType::kString || scale_count == 0 || !(scale_count == 1 || is_blockwise || is_by_axis))
    throw FormatError("its quantisation does not fit its type");
  Array real(DType::kFloat32, values.shape());
  for (int64_t index = 0; index < values.size(); ++index) {
    int64_t entry = scale_count == 1 ? 0 : index / run % length;
    if (is_blockwise)
      entry = (index / run / length * blocks + entry / how.block_size) * run + index % run;
    else if (scale_count > 1 && scale_count != length)
      entry += index / (values.size() / values.dims()[0]) * length;
    const double zero = how.zero_points.empty() ? 0 : how.zero_points[entry % how.zero_points.size()];
    real.elements<float>()[index] = how.scales[entry] * static_cast<float>(values.number_at(index) - zero);
  }
  return real;
}

namespace {

Array real_numbers(const ForeignTensor& tensor, const Array& stored) {
  if (tensor.dequantise) return tensor.dequantise(stored);
  return dequantised(stored,
                     {tensor.scales, {tensor.zero_points.begin(), tensor.zero_points.end()}, tensor.quantised_axis});
}

}  // namespace

Array ForeignTensor::read_real() const { return is_quantised() ? real_numbers(*this, read()) : read(); }

Array ForeignTensor::read_steps() const {
  Array stored(DType::kUInt8, read().shape());
  const Array of_zero = real_numbers(*this, stored);
  std::ranges::fill(stored.elements<uint8_t>(), 1);
  Array steps = real_numbers(*this, stored);
  std::ranges::transform(steps.elements<float>(), of_zero.elements<float>(), steps.elements<float>().begin(),
                         [](float one, float zero) { return std::abs(one - zero); });
  return steps;
}

}  // namespace tracescope::inline formats
