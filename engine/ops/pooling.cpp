// The largest or the mean value under a sliding window. Padding counts for neither.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

Windows pooling_windows(const Attrs& attrs, const Shape& image) {
  const auto size = spatial_attr(attrs, "ksize");
  return {attrs, image, size[0], size[1]};
}

Shape pooled_shape(const Attrs& attrs, const Shape& image) {
  return pooling_windows(attrs, image).output_shape(image.dim(3));
}

ValueInfos pool_shape(const ShapeContext& context) { return {pooled_shape(context.attrs, context.shape(0))}; }

ValueInfos unpool_shape(const ShapeContext& context, const Shape& image) {
  merge_shapes(pooled_shape(context.attrs, image), context.shape(context.size() - 1));
  return {merge_shapes(image, Shape::of_rank(4))};
}

ValueInfos repool_shape(const ShapeContext& context) {
  return {pooled_shape(context.attrs, merge_shapes(context.shape(0), context.shape(2)))};
}

/// Calls `visit(index in the pooled tensor, index of its window's first largest element)`.
template <typename T, typename Visit>
void for_each_largest(const KernelContext& context, Visit visit) {
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  const T* image = context.inputs[0].elements<T>().data();
  Dims best(windows.channels);
  for (int64_t window = 0; windows.channels > 0 && window < windows.count(); ++window) {
    std::ranges::fill(best, kNone);
    windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
      for (int64_t& place : best) {
        if (place == kNone || image[offset] > image[place] || std::isnan(image[offset])) place = offset;
        ++offset;
      }
    });
    require(best[0] != kNone, "a window lies wholly on the padding");
    for (int64_t channel = 0; channel < windows.channels; ++channel)
      visit(window * windows.channels + channel, best[channel]);
  }
}

Arrays max_pool_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  if (result.size() == 0) return {result};
  const Windows windows = pooling_windows(context.attrs, context.inputs[0].shape());
  visit_number_type(result.dtype(), [&]<typename T>() {
    parallel_for(windows.count(), kElementsPerTask / windows.channels, [&](int64_t begin, int64_t end) {
      for (int64_t window = begin; window < end; ++window) {
        const auto largest = result.elements<T>().subspan(window * windows.channels, windows.channels);
        std::ranges::fill(
            largest, std::is_integral_v<T> ? std::numeric_limits<T>::lowest() : -std::numeric_limits<T>::infinity());
        windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
          std::transform(largest.begin(), largest.end(), context.inputs[0].elements<T>().data() + offset,
                         largest.begin(), [](T best, T each) { return each > best || std::isnan(each) ? each : best; });
        });
      }
    });
  });
  return {result};
}

/// Picks from the third input, at the places where the first is largest.
Arrays max_repool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    for_each_largest<T>(context, [&](int64_t pooled, int64_t place) {
      result.elements<T>()[pooled] = context.inputs[2].elements<T>()[place];
    });
  });
  return {result};
}

Arrays max_unpool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    for_each_largest<T>(context, [&](int64_t pooled, int64_t place) {
      result.elements<T>()[place] += context.inputs[2].elements<T>()[pooled];
    });
  });
  return {result};
}

template <bool kBackwards>
Arrays mean_pool_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Array& source = context.inputs.back();
  const Windows windows = pooling_windows(context.attrs, kBackwards ? result.shape() : source.shape());
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t window = 0; windows.channels > 0 && window < windows.count(); ++window) {
      T taps = 0;
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t /*offset*/) { ++taps; });
      windows.for_each_tap(window, [&](int64_t /*tap*/, int64_t offset) {
        T* to = result.elements<T>().data() + (kBackwards ? offset : window * windows.channels);
        const T* from = source.elements<T>().data() + (kBackwards ? window * windows.channels : offset);
        for (int64_t channel = 0; channel < windows.channels; ++channel) to[channel] += from[channel] / taps;
      });
    }
  });
  return {result};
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
  ops["MaxPool"] = in_either_layout<pool_shape, max_pool_kernel>(max_pool_gradient);
  ops["MaxPoolGrad"] = {[](const ShapeContext& context) { return unpool_shape(context, context.shape(0)); },
                        max_unpool_kernel, routing_gradient<true>};
  ops["MaxPoolGradGrad"] = {repool_shape, max_repool_kernel, routing_gradient<false>};
  ops["AvgPool"] = in_either_layout<pool_shape, mean_pool_kernel<false>>(mean_pool_gradient);
  ops["AvgPoolGrad"] = {[](const ShapeContext& context) { return unpool_shape(context, context.as_shape(0)); },
                        mean_pool_kernel<true>, mean_unpool_gradient};
}

}  // namespace tracescope
