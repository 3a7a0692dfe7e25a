// Two-dimensional convolution. Laying each window's pixels out as one row of "patches" makes it a matrix product.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/layouts.h"
#include "engine/kernels/matrix_product.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

// Patches are made a block at a time, of about this many elements.
constexpr int64_t kPatchBlock = 1 << 20;

/// A filter may be shallower than the image. Each group of filters then sees only its own channels.
int64_t group_count(const Shape& image, const Shape& filter) {
  const int64_t depth = filter.dim(2);
  return depth > 0 && image.dim(3) > depth && image.dim(3) % depth == 0 ? image.dim(3) / depth : 1;
}

Windows windows_of(const Attrs& attrs, const Shape& image, const Shape& filter) {
  merge_shapes(filter, Shape::of_rank(4));
  if (group_count(image, filter) == 1) merge_dims(image.dim(3), filter.dim(2));
  require(filter.dim(3) == kNone || filter.dim(3) % group_count(image, filter) == 0,
          "the filters do not divide into groups");
  return {attrs, image, filter.dim(0), filter.dim(1)};
}

ValueInfos convolution_shape(const ShapeContext& context) {
  return {windows_of(context.attrs, context.shape(0), context.shape(1)).output_shape(context.shape(1).dim(3))};
}

/// The backward ops take the image, the filter and the output's gradient, with one of the first two as a shape.
template <size_t kSought>
ValueInfos backward_shape(const ShapeContext& context) {
  const Shape sought = merge_shapes(context.as_shape(kSought), Shape::of_rank(4));
  const Shape& filter = kSought == 1 ? sought : context.shape(1);
  const Windows windows = windows_of(context.attrs, kSought == 0 ? sought : context.shape(0), filter);
  merge_shapes(windows.output_shape(filter.dim(3)), context.shape(2));
  if (context.is_running() && windows.channels != filter.dim(2))
    fail(ErrorKind::kUnsupported, "the gradient of a grouped convolution");
  return {sought};
}

/// Calls `use(first_window, patches)` with a zeroed matrix for each block of windows.
template <typename Use>
void for_each_block(const Windows& windows, DType dtype, Use use) {
  const int64_t width = windows.taps() * windows.channels;
  const int64_t block = std::max<int64_t>(kPatchBlock / std::max<int64_t>(width, 1), 16);
  for (int64_t first = 0; first < windows.count(); first += block) {
    Array patches(dtype, {std::min(block, windows.count() - first), width});
    use(first, patches);
  }
}

/// Calls `move(pixel in the patches, its offset in the images)` for each pixel of a block.
template <typename T, typename Move>
void for_each_pixel(const Windows& windows, int64_t first, Array& patches, Move move) {
  for (int64_t row = 0; row < patches.dims()[0]; ++row) {
    T* patch = patches.elements<T>().data() + row * patches.dims()[1];
    windows.for_each_tap(first + row,
                         [&](int64_t tap, int64_t offset) { move(patch + tap * windows.channels, offset); });
  }
}

template <typename T>
void fill_patches(const Windows& windows, const Array& image, int64_t first, Array& patches) {
  const int64_t width = patches.dims()[1];
  parallel_for(patches.dims()[0], kElementsPerTask / (width + 1), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      windows.for_each_tap(first + row, [&](int64_t tap, int64_t offset) {
        std::copy_n(image.elements<T>().data() + offset, windows.channels,
                    patches.elements<T>().data() + row * width + tap * windows.channels);
      });
    }
  });
}

Arrays convolution_kernel(const KernelContext& context) {
  const Array& filter = context.inputs[1];
  const Windows windows = windows_of(context.attrs, context.inputs[0].shape(), filter.shape());
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  const int64_t features = filter.dims()[3];
  const auto is_one_to_one = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  visit_float_type(result.dtype(), [&]<typename T>() {
    if (is_one_to_one(windows.rows) && is_one_to_one(windows.columns)) {
      return add_product(context.inputs[0].elements<T>().data(), filter.elements<T>().data(),
                         result.elements<T>().data(), {windows.count(), windows.channels, features});
    }
    for_each_block(windows, result.dtype(), [&](int64_t first, Array& patches) {
      fill_patches<T>(windows, context.inputs[0], first, patches);
      add_product(patches.elements<T>().data(), filter.elements<T>().data(),
                  result.elements<T>().data() + first * features, {patches.dims()[0], patches.dims()[1], features});
    });
  });
  return {result};
}

Arrays grouped_kernel(const KernelContext& context) {
  const int64_t groups = group_count(context.inputs[0].shape(), context.inputs[1].shape());
  if (groups == 1) return convolution_kernel(context);
  const auto share_of = [&](const Array& whole, int64_t group) {
    std::pair share(dense_view(whole.dims()), whole.dims());
    share.second[3] /= groups;
    share.first.offset = group * share.second[3];
    return share;
  };
  Array result = context.allocate();
  for (int64_t group = 0; group < groups; ++group) {
    Arrays inputs;
    for (const Array& input : context.inputs)
      inputs.push_back(extract_box(input, share_of(input, group).first, share_of(input, group).second));
    const auto [view, dims] = share_of(result, group);
    ValueInfos outputs(1);
    outputs[0].type = {result.dtype(), dims};
    copy_box(result, view, convolution_kernel({context.attrs, inputs, outputs, context.runtime, 0})[0],
             dense_view(dims), dims);
  }
  return {result};
}

Arrays image_gradient_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Windows windows = windows_of(context.attrs, result.shape(), context.inputs[1].shape());
  if (context.inputs[2].size() == 0) return {result};
  const int64_t features = context.inputs[1].dims()[3];
  const Array filter = transposed(context.inputs[1], {3, 0, 1, 2});
  visit_float_type(result.dtype(), [&]<typename T>() {
    for_each_block(windows, result.dtype(), [&](int64_t first, Array& patches) {
      add_product(context.inputs[2].elements<T>().data() + first * features, filter.elements<T>().data(),
                  patches.elements<T>().data(), {patches.dims()[0], features, patches.dims()[1]});
      for_each_pixel<T>(windows, first, patches, [&](const T* pixel, int64_t offset) {
        for (int64_t channel = 0; channel < windows.channels; ++channel)
          result.elements<T>()[offset + channel] += pixel[channel];
      });
    });
  });
  return {result};
}

Arrays filter_gradient_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Windows windows = windows_of(context.attrs, context.inputs[0].shape(), result.shape());
  if (context.inputs[2].size() == 0) return {result};
  const int64_t features = result.dims()[3];
  visit_float_type(result.dtype(), [&]<typename T>() {
    for_each_block(windows, result.dtype(), [&](int64_t first, Array& patches) {
      fill_patches<T>(windows, context.inputs[0], first, patches);
      const Array columns = transposed(patches, {1, 0});
      add_product(columns.elements<T>().data(), context.inputs[2].elements<T>().data() + first * features,
                  result.elements<T>().data(), {patches.dims()[1], patches.dims()[0], features});
    });
  });
  return {result};
}

Tensor with_window(const GradientContext& context, std::string_view type, const std::vector<Operand>& inputs) {
  return op(type, inputs, attrs_for(type, context.attrs));
}

Tensors convolution_gradient(const GradientContext& context) {
  const Tensors dims = apply_op("ShapeN", {context.inputs}).outputs;
  return {with_window(context, "Conv2DBackpropInput", {dims[0], context.inputs[1], context.gradient()}),
          with_window(context, "Conv2DBackpropFilter", {context.inputs[0], dims[1], context.gradient()})};
}

Tensors image_gradient_gradient(const GradientContext& context) {
  const Tensor& filter = context.inputs[1];
  return {Tensor(),
          with_window(context, "Conv2DBackpropFilter", {context.gradient(), shape_of(filter), context.inputs[2]}),
          with_window(context, "Conv2D", {context.gradient(), filter})};
}

Tensors filter_gradient_gradient(const GradientContext& context) {
  const Tensor& image = context.inputs[0];
  return {with_window(context, "Conv2DBackpropInput", {shape_of(image), context.gradient(), context.inputs[2]}),
          Tensor(), with_window(context, "Conv2D", {image, context.gradient()})};
}

}  // namespace

void register_convolution_ops(OpRegistry& ops) {
  ops["Conv2D"] = in_either_layout<convolution_shape, grouped_kernel>(convolution_gradient);
  ops["Conv2DBackpropInput"] = {backward_shape<0>, image_gradient_kernel, image_gradient_gradient};
  ops["Conv2DBackpropFilter"] = {backward_shape<1>, filter_gradient_kernel, filter_gradient_gradient};
}

}  // namespace tracescope
