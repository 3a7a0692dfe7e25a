// Convolution of images and volumes. Laying each window's pixels out as one row of "patches" makes it a matrix product.

#include <cstring>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/layouts.h"
#include "engine/kernels/matrix_product.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

// Patches are made a block at a time, of about this many elements.
constexpr int64_t kPatchBlock = 1 << 20;

/// A filter may be shallower than the image. Each group of filters then sees only its own channels.
int64_t group_count(const Shape& image, const Shape& filter) {
  const int64_t depth = filter.dim(-2);
  return depth > 0 && image.dim(-1) > depth && image.dim(-1) % depth == 0 ? image.dim(-1) / depth : 1;
}

/// The filter's rank must be known, and tells images from volumes.
Windows filter_windows(const Attrs& attrs, const Shape& image, const Shape& filter) {
  const int64_t groups = group_count(image, filter);
  if (groups == 1) merge_dims(image.dim(-1), filter.dim(-2));
  require(filter.dim(-1) == kNone || filter.dim(-1) % groups == 0, "the filters do not divide into groups");
  return {attrs, image, dims_between(filter.dims(), 0, filter.rank() - 2)};
}

/// The first input of a backward op. For an image it may give only the height and the width.
Shape sought_image_shape(const ShapeContext& context, int rank) {
  const Shape sizes = context.as_shape(0);
  const int64_t batch = context.shape(2).dim(0);
  if (rank == kImageRank && sizes.rank() == 2) return {batch, sizes.dim(0), sizes.dim(1), context.shape(1).dim(2)};
  return merge_shapes(sizes, joined({batch}, Dims(rank - 1, kNone)));
}

template <int kRank, ConvolutionPart kSought>
ValueInfos convolution_shape(const ShapeContext& context) {
  const Shape image = kSought == kImagePart ? sought_image_shape(context, kRank) : context.shape(0);
  const Shape filter =
      merge_shapes(kSought == kFilterPart ? context.as_shape(1) : context.shape(1), Shape::of_rank(kRank));
  const Shape output = filter_windows(context.attrs, image, filter).output_shape(filter.dim(-1));
  if (kSought != kOutputPart) merge_shapes(output, context.shape(2));
  return {std::array{image, filter, output}[kSought]};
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

void fill_patches(const Windows& windows, const Array& image, int64_t first, Array& patches) {
  const int64_t width = patches.dims()[1];
  const auto bytes = static_cast<int64_t>(dtype_size(image.dtype()));
  const auto* const from = static_cast<const char*>(image.data());
  auto* const to = static_cast<char*>(patches.data());
  parallel_for(patches.dims()[0], kElementsPerTask / (width + 1), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      windows.for_each_tap(first + row, [&](int64_t tap, int64_t offset) {
        std::memcpy(to + (row * width + tap * windows.channels) * bytes, from + offset * bytes,
                    windows.channels * bytes);
      });
    }
  });
}

/// Multiplies the rows of `a` from `a_row` on by `b`, and adds them to those of `result` from `result_row` on.
void add_product_of_rows(const Array& a, int64_t a_row, const Array& b, Array& result, int64_t result_row,
                         ProductSizes sizes) {
  if (is_floating(result.dtype())) {
    return visit_float_type(result.dtype(), [&]<typename T>() {
      add_product(a.elements<T>().data() + a_row * sizes.depth, b.elements<T>().data(),
                  result.elements<T>().data() + result_row * sizes.columns, sizes);
    });
  }
  const Array rows = extract_box(a, {a_row * sizes.depth, {sizes.depth, 1}}, {sizes.rows, sizes.depth});
  Array product(result.dtype(), {sizes.rows, sizes.columns});
  multiply_matrices(rows, b.reshaped({sizes.depth, sizes.columns}), false, false, product);
  add_run(result, result_row * sizes.columns, product, 0, product.size());
}

void convolve_forward(const Windows& windows, const Array& image, const Array& filter, Array& output) {
  const int64_t features = filter.dims().back();
  const auto is_one_to_one = [](const WindowAxis& axis) {
    return axis.size == 1 && axis.stride == 1 && axis.output == axis.input;
  };
  if (is_one_to_one(windows.planes) && is_one_to_one(windows.rows) && is_one_to_one(windows.columns))
    return add_product_of_rows(image, 0, filter, output, 0, {windows.count(), windows.channels, features});
  for_each_block(windows, output.dtype(), [&](int64_t first, Array& patches) {
    fill_patches(windows, image, first, patches);
    add_product_of_rows(patches, 0, filter, output, first, {patches.dims()[0], patches.dims()[1], features});
  });
}

void convolve_to_image(const Windows& windows, Array& image, const Array& filter, const Array& output) {
  const int64_t features = filter.dims().back();
  const int64_t width = filter.size() / features;
  const Array by_feature = transposed(filter.reshaped({width, features}), {1, 0});
  for_each_block(windows, image.dtype(), [&](int64_t first, Array& patches) {
    add_product_of_rows(output, first, by_feature, patches, 0, {patches.dims()[0], features, width});
    visit_number_type(image.dtype(), [&]<typename T>() {
      for (int64_t row = 0; row < patches.dims()[0]; ++row) {
        windows.for_each_tap(first + row, [&](int64_t tap, int64_t offset) {
          const T* const from = patches.elements<T>().data() + row * width + tap * windows.channels;
          T* const to = image.elements<T>().data() + offset;
          for (int64_t channel = 0; channel < windows.channels; ++channel) to[channel] += from[channel];
        });
      }
    });
  });
}

void convolve_to_filter(const Windows& windows, const Array& image, Array& filter, const Array& output) {
  const int64_t features = filter.dims().back();
  visit_float_type(filter.dtype(), [&]<typename T>() {
    for_each_block(windows, filter.dtype(), [&](int64_t first, Array& patches) {
      fill_patches(windows, image, first, patches);
      const Array columns = transposed(patches, {1, 0});
      add_product(columns.elements<T>().data(), output.elements<T>().data() + first * features,
                  filter.elements<T>().data(), {patches.dims()[1], patches.dims()[0], features});
    });
  });
}

void convolve_one_group(const Attrs& attrs, ConvolutionParts& parts, ConvolutionPart sought) {
  auto& [image, filter, output] = parts;
  const Windows windows = filter_windows(attrs, image.shape(), filter.shape());
  switch (sought) {
    case kImagePart: return convolve_to_image(windows, image, filter, output);
    case kFilterPart: return convolve_to_filter(windows, image, filter, output);
    case kOutputPart: return convolve_forward(windows, image, filter, output);
  }
}

Array convolve(const Attrs& attrs, ConvolutionParts parts, ConvolutionPart sought) {
  if (std::ranges::any_of(parts, [](const Array& part) { return part.size() == 0; })) return parts[sought];
  const int64_t groups = group_count(parts[kImagePart].shape(), parts[kFilterPart].shape());
  if (groups == 1) {
    convolve_one_group(attrs, parts, sought);
    return parts[sought];
  }
  // Each group has its share of the last axis of all three parts.
  for (int64_t group = 0; group < groups; ++group) {
    ConvolutionParts shares;
    std::array<View, 3> views;
    for (size_t part = 0; part < parts.size(); ++part) {
      Dims dims = parts[part].dims();
      views[part] = dense_view(dims);
      dims.back() /= groups;
      views[part].offset = group * dims.back();
      shares[part] = part == sought ? Array(parts[part].dtype(), dims) : extract_box(parts[part], views[part], dims);
    }
    convolve_one_group(attrs, shares, sought);
    const Dims& dims = shares[sought].dims();
    copy_box(parts[sought], views[sought], shares[sought], dense_view(dims), dims);
  }
  return parts[sought];
}

template <ConvolutionPart kSought>
Arrays convolution_kernel(const KernelContext& context) {
  return {convolve(context.attrs, convolution_parts(context, kSought), kSought)};
}

template <int kRank, ConvolutionPart kSought>
OpDef convolution_op(decltype(OpDef::gradient) gradient = nullptr) {
  return in_either_layout<convolution_shape<kRank, kSought>, convolution_kernel<kSought>, kConvolutionPorts[kSought]>(
      gradient);
}

Windows patch_windows(Attrs attrs, const Shape& image, int rank) {
  if (rank == kImageRank) {
    spatial_attr(attrs, "rates", rank);
    attrs.set("dilations", attrs.list<int64_t>("rates"));
  }
  return {attrs, image, spatial_attr(attrs, "ksizes", rank)};
}

template <int kRank>
ValueInfos patches_shape(const ShapeContext& context) {
  const Windows windows = patch_windows(context.attrs, context.shape(0), kRank);
  const int64_t taps = multiply_dims(windows.planes.size, windows.rows.size * windows.columns.size);
  return {windows.output_shape(multiply_dims(taps, windows.channels))};
}

Arrays patches_kernel(const KernelContext& context) {
  const Array& image = context.inputs[0];
  if (!is_integer(image.dtype()) && !is_floating(image.dtype()) && image.dtype() != DType::kBool)
    throw_unsupported_dtype(image.dtype());
  const Array result = context.allocate();
  if (result.size() == 0) return {result};
  const Windows windows = patch_windows(context.attrs, image.shape(), image.rank());
  Array patches = result.reshaped({windows.count(), result.dims().back()});
  fill_patches(windows, image, 0, patches);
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
  ops["Conv2D"] = convolution_op<kImageRank, kOutputPart>(convolution_gradient);
  ops["Conv2DBackpropInput"] = convolution_op<kImageRank, kImagePart>(image_gradient_gradient);
  ops["Conv2DBackpropFilter"] = convolution_op<kImageRank, kFilterPart>(filter_gradient_gradient);
  ops["Conv3D"] = convolution_op<kVolumeRank, kOutputPart>();
  ops["Conv3DBackpropInputV2"] = convolution_op<kVolumeRank, kImagePart>();
  ops["Conv3DBackpropFilterV2"] = convolution_op<kVolumeRank, kFilterPart>();
  ops["ExtractImagePatches"] = {patches_shape<kImageRank>, patches_kernel};
  ops["ExtractVolumePatches"] = {patches_shape<kVolumeRank>, patches_kernel};
}

}  // namespace tracescope::inline engine
