// The largest or the mean value under a window that slides over images or volumes. Padding counts for neither.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

Windows pooling_windows(const Attrs& attrs, const Shape& image) {
  const Dims size = spatial_attr(attrs, "ksize", image.rank());
  const Windows windows(attrs, image, size);
  const Dims borders = attrs.list<int64_t>("explicit_paddings");
  for (size_t index = 2; index + 2 < borders.size(); ++index)
    require(borders[index] < size[index / 2 - 1], "`explicit_paddings` must be smaller than the window");
  return windows;
}

/// `image` must have a rank, which tells images from volumes.
Shape pooled_shape(const Attrs& attrs, const Shape& image) {
  return pooling_windows(attrs, image).output_shape(image.dim(-1));
}

template <int kRank>
ValueInfos pool_shape(const ShapeContext& context) {
  return {pooled_shape(context.attrs, context.with_rank(0, kRank))};
}

template <int kRank>
ValueInfos max_unpool_shape(const ShapeContext& context) {
  const Shape image = context.with_rank(0, kRank);
  merge_shapes(pooled_shape(context.attrs, image), merge_shapes(context.shape(1), context.shape(2)));
  return {image};
}

template <int kRank>
ValueInfos mean_unpool_shape(const ShapeContext& context) {
  const Shape image = merge_shapes(context.as_shape(0), Shape::of_rank(kRank));
  merge_shapes(pooled_shape(context.attrs, image), context.shape(1));
  return {image};
}

template <int kRank>
ValueInfos repool_shape(const ShapeContext& context) {
  const Shape image = merge_shapes(context.with_rank(0, kRank), context.shape(2));
  return {merge_shapes(pooled_shape(context.attrs, image), context.shape(1))};
}

/// Calls `visit(window)` for each window, on all cores.
template <typename Visit>
void for_each_pool_window(const Windows& windows, Visit visit) {
  parallel_for(windows.count(), kElementsPerTask / windows.channels, [&](int64_t begin, int64_t end) {
    for (int64_t window = begin; window < end; ++window) visit(window);
  });
}

/// Calls `visit(index in the pooled tensor, index of its window's first largest element)`. No number counts as larger
/// than a NaN that comes first, unless `passes_over_nan`.
template <typename T, typename Visit>
void for_each_largest(const KernelContext& context, bool passes_over_nan, Visit visit) {
  if (context.inputs[0].size() == 0) return;
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  const T* image = context.inputs[0].elements<T>().data();
  Dims best(windows.channels);
  for (int64_t window = 0; window < windows.count(); ++window) {
    std::ranges::fill(best, kNone);
    windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
      for (int64_t& place : best) {
        if (place == kNone || image[offset] > image[place] ||
            (passes_over_nan && std::isnan(image[place]) && image[offset] > std::numeric_limits<T>::lowest()))
          place = offset;
        ++offset;
      }
    });
    require(best[0] != kNone, "a window lies wholly on the padding");
    for (int64_t channel = 0; channel < windows.channels; ++channel)
      visit(window * windows.channels + channel, best[channel]);
  }
}

/// As in TensorFlow, NaN is passed over, and no result is below the lowest finite number.
Arrays max_pool_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  if (result.size() == 0) return {result};
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  visit_number_type(result.dtype(), [&]<typename T>() {
    for_each_pool_window(windows, [&](int64_t window) {
      const auto largest = result.elements<T>().subspan(window * windows.channels, windows.channels);
      std::ranges::fill(largest, std::numeric_limits<T>::lowest());
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
        std::transform(largest.begin(), largest.end(), context.inputs[0].elements<T>().data() + offset, largest.begin(),
                       [](T best, T each) { return each > best ? each : best; });
      });
    });
  });
  return {result};
}

/// MaxPool alone may pool runs of neighbouring channels instead of pixels. Gives their length, or 1.
int64_t pooled_channel_count(const Attrs& attrs) {
  const Dims size = attrs.list<int64_t>("ksize");
  const bool is_run = size.size() == kImageRank && size[3] > 1 && size == Dims{1, 1, 1, size[3]};
  return is_run && size == attrs.list<int64_t>("strides") && attrs.list<int64_t>("explicit_paddings").empty() ? size[3]
                                                                                                              : 1;
}

ValueInfos image_max_pool_shape(const ShapeContext& context) {
  const int64_t run = pooled_channel_count(context.attrs);
  if (run == 1) return pool_shape<kImageRank>(context);
  Dims dims = context.with_rank(0, kImageRank).dims();
  require(dims[3] == kNone || dims[3] % run == 0, "{} channels cannot be cut into runs of {}", dims[3], run);
  if (dims[3] != kNone) dims[3] /= run;
  return {Shape(dims)};
}

Arrays image_max_pool_kernel(const KernelContext& context) {
  const int64_t run = pooled_channel_count(context.attrs);
  if (run == 1) return max_pool_kernel(context);
  // Each run becomes an image of one row and one channel.
  const int64_t count = context.inputs[0].size() / run;
  const Arrays inputs = {context.inputs[0].reshaped({count, 1, run, 1})};
  ValueInfos outputs(1);
  outputs[0].type = {inputs[0].dtype(), {count, 1, 1, 1}};
  const Attrs attrs = Attrs(context.attrs).set("ksize", Dims{1, 1, run, 1}).set("strides", Dims{1, 1, run, 1});
  return {
      max_pool_kernel({attrs, inputs, outputs, context.runtime, context.node_id})[0].reshaped(context.output_dims())};
}

ValueInfos argmax_pool_shape(const ShapeContext& context) {
  const Shape pooled = pooled_shape(context.attrs, context.with_rank(0, kImageRank));
  return {pooled, pooled};
}

Arrays argmax_pool_kernel(const KernelContext& context) {
  const Array& images = context.inputs[0];
  Array values = context.allocate();
  Array places(DType::kInt64, values.shape());
  const int64_t indexed = count_between(images.dims(), context.attrs.get<bool>("include_batch_in_index") ? 0 : 1, 4);
  visit_number_type(values.dtype(), [&]<typename T>() {
    for_each_largest<T>(context, false, [&](int64_t pooled, int64_t place) {
      values.elements<T>()[pooled] = images.elements<T>()[place];
      places.elements<int64_t>()[pooled] = place % indexed;
    });
  });
  return {values, places.converted(context.outputs[1].type.dtype)};
}

/// Picks from the third input, at the first place in each window where the first input equals the second.
Arrays max_repool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  visit_number_type(result.dtype(), [&]<typename T>() {
    const T* const image = context.inputs[0].elements<T>().data();
    for_each_pool_window(windows, [&](int64_t window) {
      for (int64_t channel = 0; channel < windows.channels; ++channel) {
        const int64_t pooled = window * windows.channels + channel;
        bool is_found = false;
        windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
          if (is_found || image[offset + channel] != context.inputs[1].elements<T>()[pooled]) return;
          result.elements<T>()[pooled] = context.inputs[2].elements<T>()[offset + channel];
          is_found = true;
        });
      }
    });
  });
  return {result};
}

Arrays max_unpool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  // The image and the gradient of a volume have types of their own.
  if (context.inputs[0].dtype() != result.dtype()) throw_unsupported_dtype(context.inputs[0].dtype());
  visit_number_type(result.dtype(), [&]<typename T>() {
    // TensorFlow's graphs use another kernel for float32, which remembers what the forward op chose.
    for_each_largest<T>(context, std::is_same_v<T, float>, [&](int64_t pooled, int64_t place) {
      result.elements<T>()[place] += context.inputs[2].elements<T>()[pooled];
    });
  });
  return {result};
}

Arrays mean_pool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  visit_float_type(result.dtype(), [&]<typename T>() {
    for_each_pool_window(windows, [&](int64_t window) {
      const auto means = result.elements<T>().subspan(window * windows.channels, windows.channels);
      int64_t taps = 0;
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
        std::transform(means.begin(), means.end(), context.inputs[0].elements<T>().data() + offset, means.begin(),
                       std::plus<T>());
        ++taps;
      });
      // Dividing last lets the sum overflow where TensorFlow's does.
      for (T& mean : means) mean /= static_cast<T>(taps);
    });
  });
  return {result};
}

Arrays mean_unpool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  const Windows windows = pooling_windows(context.attrs, result.shape());
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t window = 0; window < windows.count(); ++window) {
      const T* const from = context.inputs[1].elements<T>().data() + window * windows.channels;
      int64_t taps = 0;
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t /*offset*/) { ++taps; });
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
        T* const to = result.elements<T>().data() + offset;
        for (int64_t channel = 0; channel < windows.channels; ++channel)
          to[channel] += from[channel] / static_cast<T>(taps);
      });
    }
  });
  return {result};
}

Attrs with_pool_window(Attrs attrs, Dims size, Dims strides) {
  return std::move(attrs).set("ksize", std::move(size)).set("strides", std::move(strides));
}

/// The V2 ops are the first ones, with `ksize` and `strides` as their last two inputs.
template <bool kIsBackward>
OpDef pool_with_window_inputs() {
  static constexpr std::string_view kFirstForm = kIsBackward ? "MaxPoolGrad" : "MaxPool";
  static constexpr size_t kSize = kIsBackward ? 3 : 1;
  const auto shapes = [](const ShapeContext& context) -> ValueInfos {
    const auto size = context.integers(kSize);
    const auto strides = context.integers(kSize + 1);
    if (!size || !strides) return {kIsBackward ? context.with_rank(0, kImageRank) : Shape::of_rank(kImageRank)};
    return shapes_for(find_op(kFirstForm)->shapes, with_pool_window(context.attrs, *size, *strides),
                      known_inputs(context));
  };
  const auto kernel = [](const KernelContext& context) {
    const Attrs attrs =
        with_pool_window(context.attrs, context.inputs[kSize].to_integers(), context.inputs[kSize + 1].to_integers());
    return find_op(kFirstForm)->kernel({attrs, context.inputs, context.outputs, context.runtime, context.node_id});
  };
  return {shapes, kernel};
}

Tensors max_pool_gradient(const GradientContext& context) {
  return {op("MaxPoolGrad", {context.inputs[0], context.output(), context.gradient()},
             attrs_for("MaxPoolGrad", context.attrs))};
}

/// MaxPoolGrad and MaxPoolGradGrad are each the other's gradient.
template <bool kPools>
Tensors routing_gradient(const GradientContext& context) {
  const std::string_view type = kPools ? "MaxPoolGradGrad" : "MaxPoolGrad";
  return {zeros_like(context.inputs[0]), zeros_like(context.inputs[1]),
          op(type, {context.inputs[0], context.inputs[1], context.gradient()}, attrs_for(type, context.attrs))};
}

Tensors mean_pool_gradient(const GradientContext& context) {
  return {
      op("AvgPoolGrad", {shape_of(context.inputs[0]), context.gradient()}, attrs_for("AvgPoolGrad", context.attrs))};
}

Tensors mean_unpool_gradient(const GradientContext& context) {
  return {op("StopGradient", {context.inputs[0]}),
          op("AvgPool", {context.gradient()}, attrs_for("AvgPool", context.attrs))};
}

}  // namespace

void register_pooling_ops(OpRegistry& ops) {
  constexpr ImagePorts kThreeImages{.inputs = 0b111};
  constexpr ImagePorts kSizesAndImage{.inputs = 0b10, .takes_sizes = true};
  ops["MaxPool"] = in_either_layout<image_max_pool_shape, image_max_pool_kernel>(max_pool_gradient);
  ops["MaxPoolGrad"] =
      in_either_layout<max_unpool_shape<kImageRank>, max_unpool_kernel, kThreeImages>(routing_gradient<true>);
  ops["MaxPoolGradGrad"] =
      in_either_layout<repool_shape<kImageRank>, max_repool_kernel, kThreeImages>(routing_gradient<false>);
  ops["MaxPoolV2"] = pool_with_window_inputs<false>();
  ops["MaxPoolGradV2"] = pool_with_window_inputs<true>();
  ops["MaxPoolWithArgmax"] = {argmax_pool_shape, argmax_pool_kernel};
  ops["AvgPool"] = in_either_layout<pool_shape<kImageRank>, mean_pool_kernel>(mean_pool_gradient);
  ops["AvgPoolGrad"] =
      in_either_layout<mean_unpool_shape<kImageRank>, mean_unpool_kernel, kSizesAndImage>(mean_unpool_gradient);
  ops["MaxPool3D"] = in_either_layout<pool_shape<kVolumeRank>, max_pool_kernel>();
  ops["MaxPool3DGrad"] = in_either_layout<max_unpool_shape<kVolumeRank>, max_unpool_kernel, kThreeImages>();
  ops["MaxPool3DGradGrad"] = in_either_layout<repool_shape<kVolumeRank>, max_repool_kernel, kThreeImages>();
  ops["AvgPool3D"] = in_either_layout<pool_shape<kVolumeRank>, mean_pool_kernel>();
  ops["AvgPool3DGrad"] = in_either_layout<mean_unpool_shape<kVolumeRank>, mean_unpool_kernel, kSizesAndImage>();
}

}  // namespace tracescope::inline engine
