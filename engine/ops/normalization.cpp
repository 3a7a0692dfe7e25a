// Fused batch normalisation in its three versions, and local response normalisation.

#include <cmath>

#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

using PerChannel = std::vector<double>;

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

Array to_array(const PerChannel& values) { return Array::of(values).converted(DType::kFloat32); }

/// The channels of the image, which the inputs from `first` to before `end` must have too.
int64_t checked_channels(const ShapeContext& context, size_t first, size_t end) {
  require_channels_last(context.attrs);
  require(!context.shape(0).has_rank() || context.shape(0).rank() >= 4, "the input must have four or five axes");
  int64_t channels = context.shape(0).dim(-1);
  for (size_t input = first; input < end; ++input) channels = merge_dims(channels, context.with_rank(input, 1).dim(0));
  return channels;
}

template <bool kIsVersion3>
ValueInfos batch_norm_shape(const ShapeContext& context) {
  const bool uses_moments =
      !context.attrs.get<bool>("is_training") || context.attrs.get<float>("exponential_avg_factor") != 1;
  ValueInfos outputs(5, Shape{checked_channels(context, 1, uses_moments ? 5 : 3)});
  outputs[0] = context.shape(0);
  if (kIsVersion3) outputs.emplace_back();
  return outputs;
}

Arrays batch_norm_kernel(const KernelContext& context) {
  const Array& x = context.inputs[0];
  const float* const values = floats_of(x);
  const int64_t channels = x.shape().dim(-1);
  const bool is_training = context.attrs.get<bool>("is_training");
  const double count = static_cast<double>(x.size()) / static_cast<double>(channels);
  PerChannel mean(channels);
  PerChannel variance(channels);
  if (is_training) {
    for_each_element(x, [&](int64_t index, int64_t channel) { mean[channel] += values[index] / count; });
    for_each_element(x, [&](int64_t index, int64_t channel) {
      variance[channel] += std::pow(values[index] - mean[channel], 2) / count;
    });
  } else {
    std::copy_n(floats_of(context.inputs[3]), channels, mean.begin());
    std::copy_n(floats_of(context.inputs[4]), channels, variance.begin());
  }
  const std::vector<float> centres(mean.begin(), mean.end());
  std::vector<float> factors(floats_of(context.inputs[1]), floats_of(context.inputs[1]) + channels);
  for (int64_t channel = 0; channel < channels; ++channel)
    factors[channel] /= static_cast<float>(std::sqrt(variance[channel] + context.attrs.get<float>("epsilon")));
  Array y = context.allocate();
  float* const out = y.elements<float>().data();
  const float* const offsets = floats_of(context.inputs[2]);
  for_each_element(x, [&](int64_t index, int64_t channel) {
    out[index] = (values[index] - centres[channel]) * factors[channel] + offsets[channel];
  });

  // The gradient gets the batch's own moments. The running ones use the unbiased variance.
  Arrays results = {y, {}, {}, to_array(mean), to_array(variance), Array::scalar(0.0F)};
  const double weight = context.attrs.get<float>("exponential_avg_factor");
  for (int64_t channel = 0; is_training && channel < channels; ++channel) {
    variance[channel] *= count / std::max(count - 1, 1.0);
    if (weight == 1) continue;
    mean[channel] = std::lerp<double>(floats_of(context.inputs[3])[channel], mean[channel], weight);
    variance[channel] = std::lerp<double>(floats_of(context.inputs[4])[channel], variance[channel], weight);
  }
  results[1] = to_array(mean);
  results[2] = to_array(variance);
  results.resize(context.outputs.size());
  return results;
}

ValueInfos batch_norm_backward_shape(const ShapeContext& context) {
  const Shape per_channel{checked_channels(context, 2, 5)};
  return {merge_shapes(context.shape(0), context.shape(1)), per_channel, per_channel, Shape{0}, Shape{0}};
}

Arrays backward_kernel(const KernelContext& context) {
  const Array& x = context.inputs[1];
  const float* const gradient = floats_of(context.inputs[0]);
  const int64_t channels = x.shape().dim(-1);
  PerChannel inverse_deviation(floats_of(context.inputs[4]), floats_of(context.inputs[4]) + channels);
  for (double& value : inverse_deviation) value = 1 / std::sqrt(value + context.attrs.get<float>("epsilon"));
  const auto normalized = [&, values = floats_of(x), mean = floats_of(context.inputs[3])](int64_t index,
                                                                                          int64_t channel) {
    return (values[index] - mean[channel]) * inverse_deviation[channel];
  };
  PerChannel of_scale(channels);
  PerChannel of_offset(channels);
  for_each_element(x, [&](int64_t index, int64_t channel) {
    of_scale[channel] += gradient[index] * normalized(index, channel);
    of_offset[channel] += gradient[index];
  });
  // In training, each element also moves the batch's mean and variance.
  const double share =
      context.attrs.get<bool>("is_training") ? static_cast<double>(channels) / static_cast<double>(x.size()) : 0;
  const float* const scale = floats_of(context.inputs[2]);
  Array of_x = context.allocate();
  for_each_element(x, [&](int64_t index, int64_t channel) {
    const double through_moments = share * (of_offset[channel] + normalized(index, channel) * of_scale[channel]);
    of_x.elements<float>()[index] =
        static_cast<float>(scale[channel] * inverse_deviation[channel] * (gradient[index] - through_moments));
  });
  return {of_x, to_array(of_scale), to_array(of_offset), context.allocate(3), context.allocate(4)};
}

Arrays local_response_kernel(const KernelContext& context) {
  const float* const values = floats_of(context.inputs[0]);
  Array result = context.allocate();
  const int64_t channels = result.shape().dim(-1);
  const int64_t radius = std::clamp<int64_t>(context.attrs.get<int64_t>("depth_radius"), 0, channels);
  const std::array settings = {context.attrs.get<float>("bias"), context.attrs.get<float>("alpha"),
                               context.attrs.get<float>("beta")};
  for_each_element(result, [&](int64_t index, int64_t channel) {
    float squares = 0;
    for (int64_t step = -std::min(radius, channel); step <= std::min(radius, channels - 1 - channel); ++step)
      squares += values[index + step] * values[index + step];
    result.elements<float>()[index] = values[index] / std::pow(settings[0] + settings[1] * squares, settings[2]);
  });
  return {result};
}

}  // namespace

void register_normalization_ops(OpRegistry& ops) {
  ops["FusedBatchNorm"] = ops["FusedBatchNormV2"] = in_either_layout<batch_norm_shape<false>, batch_norm_kernel>();
  ops["FusedBatchNormV3"] = in_either_layout<batch_norm_shape<true>, batch_norm_kernel>();
  ops["FusedBatchNormGrad"] = ops["FusedBatchNormGradV2"] =
      ops["FusedBatchNormGradV3"] = {batch_norm_backward_shape, backward_kernel};
  ops["LRN"] = {[](const ShapeContext& context) { return ValueInfos{context.with_rank(0, 4)}; }, local_response_kernel};
}

}  // namespace tracescope
