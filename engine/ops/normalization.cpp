// Fused batch normalisation in its three versions, and local response normalisation.

#include <cmath>

#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

using PerChannel = std::vector<float>;

/// Calls `visit(index, channel)` for each element.
template <typename Visit>
void for_each_element(const Array& x, Visit visit) {
  const int64_t channels = x.shape().dim(-1);
  for (int64_t start = 0; start < x.size(); start += channels) {
    for (int64_t channel = 0; channel < channels; ++channel) visit(start + channel, channel);
  }
}

const float* floats_of(const Array& array) {
  if (array.dtype() != DType::kFloat32) throw_unsupported_dtype(array.dtype());
  return array.elements<float>().data();
}

PerChannel per_channel(const Array& vector) { return {floats_of(vector), floats_of(vector) + vector.size()}; }

/// Adds up `term(index, channel)` for each channel. A double keeps a long sum exact enough. Both the terms and the
/// totals are floats, so that they overflow where TensorFlow's do.
template <typename Term>
PerChannel channel_sums(const Array& x, Term term) {
  std::vector<double> totals(x.shape().dim(-1));
  for_each_element(x, [&](int64_t index, int64_t channel) { totals[channel] += term(index, channel); });
  return {totals.begin(), totals.end()};
}

/// How many elements each channel has.
float count_per_channel(const Array& x) { return static_cast<float>(count_between(x.dims(), 0, x.rank() - 1)); }

PerChannel inverse_deviations(PerChannel variances, const Attrs& attrs) {
  const float epsilon = attrs.get<float>("epsilon");
  for (float& value : variances) value = 1 / std::sqrt(value + epsilon);
  return variances;
}

/// The channels of the image, which the inputs from `first` to before `end` must have too.
int64_t checked_channels(const ShapeContext& context, size_t first, size_t end) {
  const int rank = context.shape(0).rank();
  require(!context.shape(0).has_rank() || rank == 4 || rank == 5, "the input must have four or five axes");
  int64_t channels = context.shape(0).dim(-1);
  for (size_t input = first; input < end; ++input) channels = merge_dims(channels, context.with_rank(input, 1).dim(0));
  return channels;
}

Shape with_channels(const Shape& image, int64_t channels) {
  return image.has_rank() ? Shape(joined(dims_between(image.dims(), 0, image.rank() - 1), {channels})) : image;
}

template <bool kIsVersion3>
ValueInfos batch_norm_shape(const ShapeContext& context) {
  const bool uses_moments =
      !context.attrs.get<bool>("is_training") || context.attrs.get<float>("exponential_avg_factor") != 1;
  const int64_t channels = checked_channels(context, 1, uses_moments ? 5 : 3);
  ValueInfos outputs(5, Shape{channels});
  outputs[0] = with_channels(context.shape(0), channels);
  if (kIsVersion3) outputs.emplace_back();
  return outputs;
}

std::pair<PerChannel, PerChannel> batch_moments(const Array& x) {
  const float* const values = floats_of(x);
  const float count = count_per_channel(x);
  PerChannel mean = channel_sums(x, [&](int64_t index, int64_t /*channel*/) { return values[index]; });
  for (float& each : mean) each /= count;
  PerChannel variance = channel_sums(x, [&](int64_t index, int64_t channel) {
    return (values[index] - mean[channel]) * (values[index] - mean[channel]);
  });
  for (float& each : variance) each /= count;
  return {mean, variance};
}

Arrays batch_norm_kernel(const KernelContext& context) {
  const Array& x = context.inputs[0];
  const float* const values = floats_of(x);
  const bool is_training = context.attrs.get<bool>("is_training");
  PerChannel mean;
  PerChannel variance;
  // The moments of an empty batch are NaN, even where TensorFlow was given others to use.
  std::tie(mean, variance) = is_training || x.size() == 0
                                 ? batch_moments(x)
                                 : std::pair(per_channel(context.inputs[3]), per_channel(context.inputs[4]));
  PerChannel factors = inverse_deviations(variance, context.attrs);
  std::transform(factors.begin(), factors.end(), floats_of(context.inputs[1]), factors.begin(), std::multiplies<>());
  Array y = context.allocate_unset();
  float* const out = y.elements<float>().data();
  const float* const offsets = floats_of(context.inputs[2]);
  for_each_element(x, [&](int64_t index, int64_t channel) {
    out[index] = (values[index] - mean[channel]) * factors[channel] + offsets[channel];
  });

  // The gradient gets the batch's own moments. The running ones use the unbiased variance.
  Arrays results = {y, {}, {}, Array::of(mean), Array::of(variance), Array::scalar(0.0F)};
  const float count = count_per_channel(x);
  const float weight = context.attrs.get<float>("exponential_avg_factor");
  for (size_t channel = 0; is_training && channel < mean.size(); ++channel) {
    variance[channel] *= count / std::max(count - 1, 1.0F);
    if (weight == 1) continue;
    mean[channel] = (1 - weight) * floats_of(context.inputs[3])[channel] + weight * mean[channel];
    variance[channel] = (1 - weight) * floats_of(context.inputs[4])[channel] + weight * variance[channel];
  }
  results[1] = Array::of(mean);
  results[2] = Array::of(variance);
  results.resize(context.outputs.size());
  return results;
}

ValueInfos batch_norm_backward_shape(const ShapeContext& context) {
  const int64_t channels = merge_dims(checked_channels(context, 2, 5), context.shape(1).dim(-1));
  return {with_channels(merge_shapes(context.shape(0), context.shape(1)), channels), Shape{channels}, Shape{channels},
          Shape{0}, Shape{0}};
}

Arrays batch_norm_backward_kernel(const KernelContext& context) {
  const Array& x = context.inputs[1];
  const float* const gradient = floats_of(context.inputs[0]);
  const PerChannel inverse = inverse_deviations(per_channel(context.inputs[4]), context.attrs);
  const auto centred = [values = floats_of(x), mean = floats_of(context.inputs[3])](int64_t index, int64_t channel) {
    return values[index] - mean[channel];
  };
  const PerChannel of_offset = channel_sums(x, [&](int64_t index, int64_t /*channel*/) { return gradient[index]; });
  PerChannel of_scale =
      channel_sums(x, [&](int64_t index, int64_t channel) { return gradient[index] * centred(index, channel); });
  if (x.size() > 0) std::ranges::transform(of_scale, inverse, of_scale.begin(), std::multiplies<>());
  const bool is_training = context.attrs.get<bool>("is_training");
  const float count = count_per_channel(x);
  const float* const scale = floats_of(context.inputs[2]);
  Array of_x = context.allocate_unset();
  for_each_element(x, [&](int64_t index, int64_t channel) {
    float own = gradient[index];
    // In training, each element also moves the batch's mean and variance.
    if (is_training)
      own -= of_offset[channel] / count + centred(index, channel) * (of_scale[channel] * inverse[channel] / count);
    of_x.elements<float>()[index] = own * (scale[channel] * inverse[channel]);
  });
  return {of_x, Array::of(of_scale), Array::of(of_offset), context.allocate(3), context.allocate(4)};
}

float damped_response(float value, float energy, float beta) {
  if (beta == 1) return value / energy;
  return beta == 0.5F ? value / std::sqrt(energy) : value * std::exp(-beta * std::log(energy));
}

Arrays local_response_kernel(const KernelContext& context) {
  const float* const values = floats_of(context.inputs[0]);
  Array result = context.allocate();
  const int64_t channels = result.shape().dim(-1);
  const int64_t radius = std::min(context.attrs.get<int64_t>("depth_radius"), channels);
  require(radius >= 0, "`depth_radius` cannot be negative");
  const float bias = context.attrs.get<float>("bias");
  const float alpha = context.attrs.get<float>("alpha");
  const float beta = context.attrs.get<float>("beta");
  const auto overflows = [](float value) { return !std::isfinite(value * value); };
  for (int64_t start = 0; start < result.size(); start += channels) {
    const std::span pixel(values + start, channels);
    const auto overflow_count = std::ranges::count_if(pixel, overflows);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t first = std::max<int64_t>(channel - radius, 0);
      const auto near = pixel.subspan(first, std::min(channel + radius + 1, channels) - first);
      float squares = 0;
      for (const float value : near) squares += value * value;
      // TensorFlow multiplies the squares of the farther channels by 0, which makes NaN of an infinite one.
      if (overflow_count > 0 && std::ranges::count_if(near, overflows) < overflow_count) squares = NAN;
      result.elements<float>()[start + channel] = damped_response(pixel[channel], bias + alpha * squares, beta);
    }
  }
  return {result};
}

}  // namespace

void register_normalization_ops(OpRegistry& ops) {
  ops["FusedBatchNorm"] = ops["FusedBatchNormV2"] = in_either_layout<batch_norm_shape<false>, batch_norm_kernel>();
  ops["FusedBatchNormV3"] = in_either_layout<batch_norm_shape<true>, batch_norm_kernel>();
  ops["FusedBatchNormGrad"] = ops["FusedBatchNormGradV2"] = ops["FusedBatchNormGradV3"] =
      in_either_layout<batch_norm_backward_shape, batch_norm_backward_kernel, ImagePorts{.inputs = 0b11}>();
  ops["LRN"] = {[](const ShapeContext& context) { return ValueInfos{context.with_rank(0, 4)}; }, local_response_kernel};
}

}  // namespace tracescope::inline engine
