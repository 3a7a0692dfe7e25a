// Depthwise convolution, in which each channel has filters of its own.

#include "engine/kernels/layouts.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

Shape convolved_shape(const Attrs& attrs, const Shape& image, const Shape& filter) {
  merge_shapes(filter, Shape::of_rank(4));
  return Windows(attrs, image, {filter.dim(0), filter.dim(1)})
      .output_shape(multiply_dims(merge_dims(image.dim(3), filter.dim(2)), filter.dim(3)));
}

template <ConvolutionPart kSought>
ValueInfos depthwise_shape(const ShapeContext& context) {
  const Shape image = kSought == kImagePart ? merge_shapes(context.as_shape(0), Shape::of_rank(4)) : context.shape(0);
  const Shape filter = kSought == kFilterPart ? merge_shapes(context.as_shape(1), Shape::of_rank(4)) : context.shape(1);
  const Shape output = convolved_shape(context.attrs, image, filter);
  if (kSought != kOutputPart) merge_shapes(output, context.shape(2));
  return {std::array{image, filter, output}[kSought]};
}

/// Adds the product of the two that are given to the one that is sought, for one tap of one window.
template <ConvolutionPart kSought, typename T>
void add_tap(T* __restrict pixel, T* __restrict weights, T* __restrict output, int64_t channels, int64_t copies) {
  const auto add = [&](int64_t channel, int64_t feature) {
    if constexpr (kSought == kOutputPart) output[feature] += pixel[channel] * weights[feature];
    if constexpr (kSought == kFilterPart) weights[feature] += pixel[channel] * output[feature];
    if constexpr (kSought == kImagePart) pixel[channel] += weights[feature] * output[feature];
  };
  if (copies == 1) {
    for (int64_t channel = 0; channel < channels; ++channel) add(channel, channel);
  } else {
    for (int64_t feature = 0; feature < channels * copies; ++feature) add(feature / copies, feature);
  }
}

template <ConvolutionPart kSought>
Arrays depthwise_kernel(const KernelContext& context) {
  ConvolutionParts arrays = convolution_parts(context, kSought);
  if (arrays[kOutputPart].size() == 0) return {arrays[kSought]};
  const Dims& filter = arrays[kFilterPart].dims();
  const Windows windows(context.attrs, arrays[kImagePart].shape(), {filter[0], filter[1]});
  const int64_t features = filter[2] * filter[3];
  visit_float_type(arrays[kSought].dtype(), [&]<typename T>() {
    T* const image = arrays[kImagePart].elements<T>().data();
    T* const weights = arrays[kFilterPart].elements<T>().data();
    T* const output = arrays[kOutputPart].elements<T>().data();
    const auto add_windows = [&](int64_t begin, int64_t end) {
      vectorised<T>([&] {
        for (int64_t window = begin; window < end; ++window) {
          windows.for_each_tap(window, [&](int64_t tap, int64_t offset) {
            add_tap<kSought>(image + offset, weights + tap * features, output + window * features, filter[2],
                             filter[3]);
          });
        }
      });
    };
    // The threads must write apart: to their own windows' outputs, or to their own images' gradients.
    const std::array grains = {windows.count() / windows.batch, windows.count(), kElementsPerTask / features};
    parallel_for(windows.count(), grains[kSought], add_windows);
  });
  return {arrays[kSought]};
}

template <ConvolutionPart kSought>
OpDef depthwise_op() {
  return in_either_layout<depthwise_shape<kSought>, depthwise_kernel<kSought>, kConvolutionPorts[kSought]>();
}

}  // namespace

void register_depthwise_ops(OpRegistry& ops) {
  ops["DepthwiseConv2dNative"] = depthwise_op<kOutputPart>();
  ops["DepthwiseConv2dNativeBackpropInput"] = depthwise_op<kImagePart>();
  ops["DepthwiseConv2dNativeBackpropFilter"] = depthwise_op<kFilterPart>();
}

}  // namespace tracescope::inline engine
