// ONNX's convolutions, pooling and resizing. The rules think with the channels first, as the standard ops do.

#include <cmath>

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::onnx_rules {
namespace {

constexpr float kLargestScaledSize = 1e15F;

bool has_channels_last(const OpContext& context) {
  return context.integer("channels_last", 0) != 0 || context.op.starts_with("Nhwc") ||
         context.text("domain").ends_with(".nhwc");
}

Shape with_channels_first(const Shape& shape) {
  if (shape.rank() < 3) return shape;
  Dims dims = shape.dims();
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  return dims;
}

Shape image_of(const OpContext& context) {
  return has_channels_last(context) ? with_channels_first(context.shape()) : context.shape();
}

void give_image(OpContext& context, Dims dims) {
  if (has_channels_last(context) && dims.size() > 2) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  give_like(context, dims);
}

/// Also notes them as the op's meaning.
std::vector<WindowAxis> window_axes(OpContext& context, const Dims& window) {
  const TensorFact strides = list_in(context, "strides");
  const TensorFact dilations = list_in(context, "dilations");
  const TensorFact pads = list_in(context, "pads", context.op.ends_with("DynamicPads") ? 2 : SIZE_MAX);
  std::vector<WindowAxis> axes;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    axes.push_back({window[axis], element(strides, axis, 1), element(dilations, axis, 1),
                    context.text("auto_pad").starts_with("SAME"), element(pads, axis, 0),
                    element(pads, axis + window.size(), 0), context.integer("ceil_mode", 0) != 0});
    context.meaning.strides.push_back(axes.back().stride);
    context.meaning.dilations.push_back(axes.back().dilation);
  }
  context.meaning.window = window;
  return axes;
}

void slide(OpContext& context, const Dims& window, int64_t channels, bool is_transposed) {
  const Shape image = image_of(context);
  OpContext::require(!image.has_rank() || image.rank() == std::ssize(window) + 2, "its window does not fit the rank");
  const TensorFact extra = list_in(context, "output_padding");
  const Dims stated = context.attrs.list<int64_t>("output_shape");
  Dims dims = {image.dim(0), channels};
  for (const WindowAxis& axis : window_axes(context, window)) {
    const size_t index = dims.size() - 2;
    const int64_t size = image.dim(std::ssize(dims));
    if (stated.size() >= window.size())
      dims.push_back(std::max(stated[stated.size() - window.size() + index], kNone));
    else
      dims.push_back(is_transposed ? unwindowed_size(size, axis, element(extra, index, 0)) : windowed_size(size, axis));
  }
  give_image(context, dims);
}

void convolve(OpContext& context) {
  const bool is_quantised = context.op.starts_with("QLinear");
  const bool is_transposed = context.meaning.op_class == OpClass::kConvTranspose;
  const bool has_kernel_channels_last = context.op == "NhwcConv";
  const size_t operand = is_quantised ? 3 : 1;
  const Shape kernel = has_kernel_channels_last ? with_channels_first(context.shape(1)) : context.shape(operand);
  if (is_quantised) give(context, {{context.input(7).type.dtype}});
  if (context.op == "ConvInteger") give(context, {{DType::kInt32}});
  if (kernel.rank() < 3) return context.contract({kNone});

  OpMeaning& meaning = context.meaning;
  meaning.groups = context.integer("group", 1);
  const int64_t grouped = size_product({kernel.dim(1), meaning.groups});
  const int64_t channels = is_transposed ? grouped : kernel.dim(0);
  const bool is_depthwise = !is_transposed && meaning.groups > 1 && kernel.dim(1) == 1;
  if (is_depthwise) meaning.op_class = OpClass::kDepthwiseConv;
  meaning.units = std::max<int64_t>(channels, 0);
  note_activation(context);
  Dims order;
  for (int axis = has_kernel_channels_last ? 1 : 2; axis < kernel.rank(); ++axis) order.push_back(axis);
  if (!has_kernel_channels_last) order.push_back(1);
  order.insert(order.end() - (is_depthwise ? 1 : 0), 0);
  meaning.operands.push_back({operand, is_depthwise ? WeightRole::kDepthwiseKernel : WeightRole::kKernel, order});
  const bool has_late_bias = context.op == "DeformConv" || context.op.ends_with("DynamicPads");
  if (context.op != "ConvInteger")
    note_operands(context, is_quantised ? 8 : has_late_bias ? 3 : 2, {WeightRole::kBias});

  const int64_t given = image_of(context).dim(1);
  const int64_t taken = is_transposed ? kernel.dim(0) : grouped;
  OpContext::require(given == taken || std::min(given, taken) < 0, "its input's channels do not fit its kernel");
  slide(context, dims_between(kernel, 2), channels, is_transposed);
  contract_convolution(context, is_transposed ? context.shape() : context.output().type.shape,
                       has_channels_last(context) ? -1 : 1, kernel);
}

std::string pooling_variant(std::string_view op) {
  if (op.find("Max") != std::string_view::npos) return "max";
  return op.find("Average") != std::string_view::npos ? "average" : "Lp";
}

void pool(OpContext& context) {
  context.meaning.variant = pooling_variant(context.op);
  const auto window = known_integers(list_in(context, "kernel_shape"));
  if (window) slide(context, *window, image_of(context).dim(1), false);
  give(context, {{DType::kInt64, context.output().type.shape}}, 1);
}

void pool_all(OpContext& context) {
  context.meaning.variant = "global " + pooling_variant(context.op);
  const Shape image = image_of(context);
  if (image.rank() < 2) return give_like(context, Shape::unknown());
  Dims dims = dims_between(image, 0, 2);
  dims.resize(image.rank(), 1);
  give_image(context, dims);
}

void unpool(OpContext& context) {
  if (context.input(2).is_given) return give_like(context, shape_from(context.input(2)));
  const auto window = known_integers(list_in(context, "kernel_shape"));
  if (window) slide(context, *window, image_of(context).dim(1), true);
}

void pool_regions(OpContext& context) {
  const Shape size =
      context.op == "RoiAlign"
          ? shape_from(integer_list({context.integer("output_height", 1), context.integer("output_width", 1)}))
          : shape_from(list_in(context, "pooled_shape", 3));
  give_like(context, {context.shape(1).dim(0), context.shape().dim(1), size.dim(0), size.dim(1)});
}

/// Runtimes multiply in single precision, where 10 times 0.7 is 7 and not just less.
int64_t scaled_size(int64_t size, float scale, bool rounds = false) {
  const float scaled = static_cast<float>(size) * scale;
  if (size < 0 || !(scaled >= 0 && scaled < kLargestScaledSize)) return kNone;
  return scale == 1 ? size : static_cast<int64_t>(rounds ? std::round(scaled) : scaled);
}

std::vector<float> scales_of(const OpContext& context) {
  if (const auto* height = context.attrs.find_as<float>("height_scale"))
    return {1, 1, *height, context.attrs.get<float>("width_scale")};
  std::vector<float> scales = context.attrs.list<float>("scales");
  if (scales.empty()) scales = converted(list_in(context, "scales"), DType::kFloat32).floats;
  return scales.empty() ? context.input(context.inputs.size() == 2 ? 1 : 2).floats : scales;
}

void resize(OpContext& context) {
  const std::string_view mode = context.text("mode");
  context.meaning.variant = mode.empty()       ? "nearest"
                            : mode == "linear" ? "bilinear"
                            : mode == "cubic"  ? "bicubic"
                                               : mode;
  const TensorFact& sizes = context.input(context.op == "CenterCropPad" ? 1 : 3);
  const bool has_sizes = sizes.is_given && sizes.type.shape != Shape{0};
  const TensorFact listed = list_in(context, "axes");
  Shape shape = context.shape();
  if (!shape.has_rank() && has_sizes && listed.type.shape == Shape{0})
    shape = reduced({{{}, shape_from(sizes)}}, std::nullopt, true).type.shape;
  const Dims axes = axes_or_all(listed, shape.rank()).value_or(Dims());
  if (axes.empty()) return give_like(context, Shape::unknown());
  const std::string_view policy = context.text("keep_aspect_ratio_policy");
  const bool keeps_ratio = has_sizes && policy.starts_with("not_");
  std::vector<float> scales = has_sizes ? std::vector<float>() : scales_of(context);
  for (size_t index = 0; keeps_ratio && index < axes.size(); ++index) {
    if (element(sizes, index) >= 0 && shape.dim(axes[index]) > 0)
      scales.push_back(static_cast<float>(element(sizes, index)) / static_cast<float>(shape.dim(axes[index])));
  }
  if (keeps_ratio && !scales.empty())
    std::ranges::fill(scales, policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  for (size_t index = 0; index < axes.size(); ++index) {
    const int64_t scaled =
        scales.size() == axes.size() ? scaled_size(shape.dim(axes[index]), scales[index], keeps_ratio) : kNone;
    shape = with_size(shape, axes[index], has_sizes && !keeps_ratio ? element(sizes, index) : scaled);
  }
  give_like(context, shape);
}

void sample_grid(OpContext& context) {
  if (context.shape(1).rank() < 3) return give_like(context, Shape::unknown());
  give_image(context, with_size(with_channels_first(context.shape(1)), 1, image_of(context).dim(1)).dims());
}

void make_grid(OpContext& context) {
  const Shape image = shape_from(context.input(1));
  if (image.rank() < 3) return give_like(context, Shape::unknown());
  Dims dims = image.dims();
  dims.erase(dims.begin() + 1);
  dims.push_back(image.rank() - 2);
  give_like(context, dims);
}

void move_blocks(OpContext& context) {
  const Shape image = image_of(context);
  const int64_t block = context.integer("blocksize", 1);
  const int64_t area = size_product({block, block});
  const auto scale = [&](int64_t size, int64_t factor, bool is_spatial) {
    return is_spatial == (context.op == "DepthToSpace") ? size_product({size, factor}) : size_quotient(size, factor);
  };
  give_image(context, {image.dim(0), scale(image.dim(1), area, false), scale(image.dim(2), block, true),
                       scale(image.dim(3), block, true)});
}

void fold_columns(OpContext& context) {
  const Shape size = shape_from(context.input(1));
  Dims dims = {context.shape().dim(0),
               size_quotient(context.shape().dim(1), shape_from(context.input(2)).element_count())};
  dims.insert(dims.end(), size.dims().begin(), size.dims().end());
  give_like(context, size.has_rank() ? Shape(dims) : size);
}

/// The channels are padded to a block, whose size is 16 or less and depends on the machine.
void block_channels(OpContext& context) {
  const Shape image = image_of(context);
  give_like(context, image.dim(1) % 16 == 0 ? image : with_size(image, 1, kNone));
}

void unblock_channels(OpContext& context) {
  if (context.shape().has_rank())
    give_image(context, with_size(context.shape(), 1, context.integer("channels", kNone)).dims());
}

}  // namespace

void list_images(OpTable& table) {
  table.add(OpClass::kConv, convolve, "Conv ConvInteger QLinearConv DeformConv FusedConv NhwcConv NhwcFusedConv");
  table.add(OpClass::kConvTranspose, convolve, "ConvTranspose QLinearConvTranspose ConvTransposeWithDynamicPads");
  table.add(OpClass::kPooling, pool, "MaxPool AveragePool LpPool QLinearAveragePool NhwcMaxPool MaxpoolWithMask");
  table.add(OpClass::kPooling, pool_all, "GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool");
  table.add(OpClass::kPooling, pool_regions, "RoiAlign MaxRoiPool CropAndResize");
  table.add(OpClass::kResize, unpool, "MaxUnpool");
  table.add(OpClass::kResize, resize, "Resize Upsample");
  table.add(OpClass::kResize, sample_grid, "GridSample");
  table.add(OpClass::kPad, resize, "CenterCropPad");
  table.add(OpClass::kArithmetic, make_grid, "AffineGrid");
  table.add(OpClass::kIndexing, fold_columns, "Col2Im");
  table.add(OpClass::kReshape, move_blocks, "DepthToSpace SpaceToDepth");
  table.add(OpClass::kReshape, block_channels, "ReorderInput");
  table.add(OpClass::kReshape, unblock_channels, "ReorderOutput");
}

}  // namespace tracescope::onnx_rules
