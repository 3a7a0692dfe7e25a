// Resizing images, and trading their height and width for batch or depth.

#include <cmath>
#include <numbers>
#include <utility>

#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

// Places are computed as floats, which tell whole numbers apart only up to here.
constexpr int64_t kLongestResizedSide = 1 << 24;

ValueInfos resized_shape(const ShapeContext& context) {
  const Shape image = context.with_rank(0, 4);
  const Shape size = merge_shapes(context.as_shape(1), Shape::of_rank(2));
  return {Shape{image.dim(0), size.dim(0), size.dim(1), image.dim(3)}};
}

ValueInfos original_shape(const ShapeContext& context) {
  const Shape gradient = context.with_rank(0, 4);
  return {merge_shapes(context.shape(1), {gradient.dim(0), kNone, kNone, gradient.dim(3)})};
}

void check_resize(const Dims& original, const Dims& resized) {
  require(std::min({original[1], original[2], original[3]}) > 0, "the image is empty");
  require(std::min(resized[1], resized[2]) > 0 && std::max(resized[1], resized[2]) <= kLongestResizedSide,
          "the new height and width must be from 1 to {}", kLongestResizedSide);
}

/// How the places of a resized axis lie on the original one.
struct ResizedAxis {
  ResizedAxis(const Attrs& attrs, int64_t original_size, int64_t resized_size)
      : original(original_size), aligns_corners(attrs.get<bool>("align_corners")) {
    const bool* has_half_pixels = attrs.find_as<bool>("half_pixel_centers");
    if (has_half_pixels != nullptr && *has_half_pixels) shift = 0.5F;
    require(shift == 0 || !aligns_corners, "`align_corners` and `half_pixel_centers` cannot both be true");
    const int64_t ends = aligns_corners && resized_size > 1 ? 1 : 0;
    scale = static_cast<float>(original - ends) / static_cast<float>(resized_size - ends);
  }

  float centre(int64_t index) const { return (static_cast<float>(index) + shift) * scale; }
  float place(int64_t index) const { return centre(index) - shift; }
  int64_t inside(float position) const { return std::clamp<int64_t>(std::llround(position), 0, original - 1); }

  int64_t original;
  bool aligns_corners;
  float shift = 0;
  float scale = 1;
};

/// The two places of the original that one of the resized image lies between.
struct ResizeSample {
  int64_t first;
  int64_t second;
  float share;  ///< Of the second.
};

std::vector<ResizeSample> samples_along(const Attrs& attrs, int64_t original, int64_t resized, bool is_nearest) {
  const ResizedAxis axis(attrs, original, resized);
  std::vector<ResizeSample> samples;
  for (int64_t index = 0; index < resized; ++index) {
    const int64_t nearest = axis.inside(axis.aligns_corners ? axis.centre(index) : std::floor(axis.centre(index)));
    const float place = axis.place(index);
    samples.push_back(is_nearest ? ResizeSample{nearest, nearest, 0}
                                 : ResizeSample{axis.inside(std::floor(place)), axis.inside(std::ceil(place)),
                                                place - std::floor(place)});
  }
  return samples;
}

/// Calls `visit(offset of a resized pixel, its corners)`. For the nearest neighbour, the four are one.
template <typename Visit>
void for_each_sample(const Attrs& attrs, const Dims& original, const Dims& resized, bool is_nearest, Visit visit) {
  check_resize(original, resized);
  const std::vector<ResizeSample> rows = samples_along(attrs, original[1], resized[1], is_nearest);
  const std::vector<ResizeSample> columns = samples_along(attrs, original[2], resized[2], is_nearest);
  int64_t pixel = 0;
  for (int64_t line = 0; line < resized[0] * resized[1]; ++line) {
    const ResizeSample& row = rows[line % resized[1]];
    const int64_t top = (line / resized[1] * original[1] + row.first) * original[2];
    const int64_t bottom = top + (row.second - row.first) * original[2];
    for (const ResizeSample& column : columns) {
      PixelCorners corners{{top + column.first, top + column.second, bottom + column.first, bottom + column.second},
                           row.share,
                           column.share};
      for (int64_t& offset : corners.offsets) offset *= original[3];
      visit(pixel, corners);
      pixel += resized[3];
    }
  }
}

Arrays bilinear_kernel(const KernelContext& context) {
  const Array source = context.inputs[0].converted(DType::kFloat32);
  // Blending would turn an infinity into NaN.
  if (source.size() > 0 && source.dims() == context.output_dims()) return {source};
  Array result = context.allocate_unset();
  const int64_t channels = result.dims()[3];
  for_each_sample(context.attrs, source.dims(), result.dims(), false, [&](int64_t pixel, const PixelCorners& corners) {
    blend_corners(source.elements<float>().data(), corners, result.elements<float>().subspan(pixel, channels));
  });
  return {result};
}

Arrays bilinear_backward_kernel(const KernelContext& context) {
  const Array& gradient = context.inputs[0];
  Array result(DType::kFloat32, context.output_dims());
  const int64_t channels = result.dims()[3];
  for_each_sample(
      context.attrs, result.dims(), gradient.dims(), false, [&](int64_t pixel, const PixelCorners& corners) {
        const float* const from = gradient.elements<float>().data() + pixel;
        for (int corner = 0; corner < 4; ++corner) {
          const float weight =
              (corner < 2 ? 1 - corners.down : corners.down) * (corner % 2 == 0 ? 1 - corners.across : corners.across);
          float* const to = result.elements<float>().data() + corners.offsets[corner];
          for (int64_t channel = 0; channel < channels; ++channel) to[channel] += weight * from[channel];
        }
      });
  return {result.converted(context.outputs[0].type.dtype)};
}

Arrays nearest_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Array& source = context.inputs[0];
  for_each_sample(context.attrs, source.dims(), result.dims(), true, [&](int64_t pixel, const PixelCorners& corners) {
    copy_run(result, pixel, source, corners.offsets[0], result.dims()[3]);
  });
  return {result};
}

Arrays nearest_backward_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Array& gradient = context.inputs[0];
  for_each_sample(context.attrs, result.dims(), gradient.dims(), true, [&](int64_t pixel, const PixelCorners& corners) {
    add_run(result, corners.offsets[0], gradient, pixel, result.dims()[3]);
  });
  return {result};
}

/// The places along an axis of the original that make up one resized place, each with its weight.
using ResizeWeights = std::vector<std::pair<int64_t, float>>;
using ResizeWeigher = std::function<ResizeWeights(int64_t resized_place)>;

Array resampled_along(const Array& source, int axis, int64_t size, const ResizeWeigher& weights_at) {
  Dims dims = source.dims();
  const int64_t original = std::exchange(dims[axis], size);
  Array result(DType::kFloat32, dims);
  if (result.size() == 0) return result;
  const int64_t outer_count = count_between(dims, 0, axis);
  const int64_t run = count_between(dims, axis + 1, 4);
  parallel_for(size, kElementsPerTask / (outer_count * run), [&](int64_t begin, int64_t end) {
    for (int64_t place = begin; place < end; ++place) {
      const ResizeWeights weights = weights_at(place);
      for (int64_t outer = 0; outer < outer_count; ++outer) {
        float* const to = result.elements<float>().data() + (outer * size + place) * run;
        for (const auto& [index, weight] : weights) {
          const float* const from = source.elements<float>().data() + (outer * original + index) * run;
          for (int64_t element = 0; element < run; ++element) to[element] += weight * from[element];
        }
      }
    }
  });
  return result;
}

/// Resizes the height and then the width, each with the weights that `weigher_for(axis)` gives.
Array resampled(const KernelContext& context, const std::function<ResizeWeigher(int axis)>& weigher_for) {
  check_resize(context.inputs[0].dims(), context.output_dims());
  Array image = context.inputs[0].converted(DType::kFloat32);
  for (const int axis : {1, 2}) image = resampled_along(image, axis, context.output_dims()[axis], weigher_for(axis));
  return image;
}

ResizedAxis resized_axis(const KernelContext& context, int axis) {
  return {context.attrs, context.inputs[0].dims()[axis], context.output_dims()[axis]};
}

ResizeWeights with_sum_of_one(ResizeWeights weights) {
  float total = 0;
  for (const auto& [index, weight] : weights) total += weight;
  if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) return weights;
  for (auto& [index, weight] : weights) weight /= total;
  return weights;
}

/// Keys's cubic, whose slope at a distance of 1 is `slope`.
float cubic_weight(float distance, float slope) {
  if (distance <= 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  return distance < 2 ? slope * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

ResizeWeights bicubic_weights(const ResizedAxis& axis, int64_t index) {
  // TensorFlow looks its weights up in a table with this many steps to a pixel.
  constexpr float kSteps = 1024;
  const float before = std::floor(axis.place(index));
  const float share = std::rint((axis.place(index) - before) * kSteps) / kSteps;
  // With half-pixel centres, what lies outside the image is left out. Without them, the edge is repeated.
  const bool repeats_edge = axis.shift == 0;
  ResizeWeights weights;
  for (const float step : {-1.0F, 0.0F, 1.0F, 2.0F}) {
    const int64_t place = axis.inside(before + step);
    const float weight = cubic_weight(std::abs(step - share), repeats_edge ? -0.75F : -0.5F);
    weights.emplace_back(place, repeats_edge || place == std::llround(before + step) ? weight : 0);
  }
  return repeats_edge ? weights : with_sum_of_one(weights);
}

/// How much of each original pixel lies under the resized one.
ResizeWeights area_weights(const ResizedAxis& axis, int64_t index) {
  const float begin = axis.place(index);
  const float end = axis.place(index + 1);
  ResizeWeights weights;
  for (int64_t pixel = std::llround(std::floor(begin)); pixel < std::llround(std::ceil(end)); ++pixel) {
    const auto left = static_cast<float>(pixel);
    const bool holds_it_all = left < begin && left + 1 > end;
    weights.emplace_back(std::min(pixel, axis.original - 1),
                         holds_it_all ? axis.scale : std::min(left + 1, end) - std::max(left, begin));
  }
  return weights;
}

template <auto kWeights>
Array resampled_with(const KernelContext& context) {
  return resampled(context, [&](int axis) -> ResizeWeigher {
    return [along = resized_axis(context, axis)](int64_t index) { return kWeights(along, index); };
  });
}

Arrays bicubic_kernel(const KernelContext& context) { return {resampled_with<bicubic_weights>(context)}; }

Arrays area_kernel(const KernelContext& context) {
  Array sums = resampled_with<area_weights>(context);
  const float area = resized_axis(context, 1).scale * resized_axis(context, 2).scale;
  for (float& sum : sums.elements<float>()) sum /= area;
  return {sums};
}

/// A `kernel_type` of ScaleAndTranslate: the weight of a pixel at some distance, which is 0 beyond the radius.
struct ResizeFilter {
  std::string_view name;
  float radius;
  float (*weight)(float distance);
};

template <int kRadius>
float lanczos_weight(float distance) {
  if (distance > kRadius) return 0;
  const float angle = std::numbers::pi_v<float> * distance;
  return distance <= 1e-3F ? 1 : kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

float mitchell_weight(float distance) {
  if (distance < 1) return ((21 * distance - 36) * distance * distance + 16) / 18;
  return distance < 2 ? (((36 - 7 * distance) * distance - 60) * distance + 32) / 18 : 0;
}

const ResizeFilter& resize_filter(std::string_view name) {
  static constexpr std::array<ResizeFilter, 8> kFilters = {{
      {"lanczos1", 1, lanczos_weight<1>},
      {"lanczos3", 3, lanczos_weight<3>},
      {"lanczos5", 5, lanczos_weight<5>},
      {"gaussian", 1.5F, [](float distance) { return distance < 1.5F ? std::exp(-2 * distance * distance) : 0; }},
      {"box", 1, [](float distance) { return distance < 0.5F    ? 1
                                             : distance == 0.5F ? 0.5F
                                                                : 0; }},
      {"triangle", 1, [](float distance) { return std::max(1 - distance, 0.0F); }},
      {"keyscubic", 2, [](float distance) { return cubic_weight(distance, -0.5F); }},
      {"mitchellcubic", 2, mitchell_weight},
  }};
  const auto found = std::ranges::find(kFilters, name, &ResizeFilter::name);
  require(found != kFilters.end(), "there is no `kernel_type` '{}'", name);
  return *found;
}

ValueInfos scaled_shape(const ShapeContext& context) {
  for (const size_t input : {2, 3}) merge_shapes(context.shape(input), {2});
  return resized_shape(context);
}

ResizeWeigher filter_weigher(const KernelContext& context, int axis) {
  const ResizeFilter& filter = resize_filter(context.attrs.get<std::string>("kernel_type"));
  const float scale = context.inputs[2].elements<float>()[axis - 1];
  require(scale > 0, "the scale must be positive");
  const float step = 1 / scale;
  const float start = -step * context.inputs[3].elements<float>()[axis - 1];
  // To shrink an image without aliasing, the filter is widened.
  const float width = context.attrs.get<bool>("antialias") ? std::max(step, 1.0F) : 1;
  const int64_t size = context.inputs[0].dims()[axis];
  return [=](int64_t index) {
    const float centre = (static_cast<float>(index) + 0.5F) * step + start;
    ResizeWeights weights;
    if (!std::isfinite(centre) || centre < 0 || centre > static_cast<float>(size)) return weights;
    const auto inside = [&](float place) {
      return std::min<int64_t>(std::llround(std::clamp(place, 0.0F, static_cast<float>(size))), size - 1);
    };
    const int64_t last = inside(std::floor(centre + filter.radius * width - 0.5F));
    for (int64_t pixel = inside(std::ceil(centre - filter.radius * width - 0.5F)); pixel <= last; ++pixel)
      weights.emplace_back(pixel, filter.weight(std::abs((static_cast<float>(pixel) + 0.5F - centre) * (1 / width))));
    return with_sum_of_one(weights);
  };
}

Arrays scaled_kernel(const KernelContext& context) {
  return {resampled(context, [&](int axis) { return filter_weigher(context, axis); })};
}

int64_t divided_dim(int64_t dim, int64_t divisor) {
  require(divisor > 0 && (dim == kNone || dim % divisor == 0), "{} cannot be cut into blocks of {}", dim, divisor);
  return dim == kNone ? kNone : dim / divisor;
}

template <bool kToDepth>
ValueInfos depth_shape(const ShapeContext& context) {
  const Shape image = context.with_rank(0, 4);
  const int64_t block = context.attrs.get<int64_t>("block_size");
  require(block > 1, "the block size must be at least 2");
  const auto spatial = kToDepth ? divided_dim : multiply_dims;
  return {Shape{image.dim(0), spatial(image.dim(1), block), spatial(image.dim(2), block),
                (kToDepth ? multiply_dims : divided_dim)(image.dim(3), multiply_dims(block, block))}};
}

template <bool kToDepth>
Arrays depth_kernel(const KernelContext& context) {
  const int64_t block = context.attrs.get<int64_t>("block_size");
  const Dims& deep = kToDepth ? context.output_dims() : context.inputs[0].dims();
  const Dims split = {deep[0], deep[1], kToDepth ? block : deep[2], kToDepth ? deep[2] : block, deep[3] / block};
  return {transposed(context.inputs[0].reshaped(split), {0, 1, 3, 2, 4}).reshaped(context.output_dims())};
}

template <bool kToBatch>
ValueInfos batch_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const auto blocks = context.integers(1);
  const auto borders = context.integers(2);
  const int64_t count = merge_shapes(context.shape(2), {context.with_rank(1, 1).dim(0), 2}).dim(0);
  if (!input.has_rank() || count == kNone) return {input.has_rank() ? Shape::of_rank(input.rank()) : input};
  require(count < input.rank(), "the input has too few axes");
  Dims dims = input.dims();
  for (int64_t axis = 0; axis < count; ++axis) {
    const int64_t block = blocks ? (*blocks)[axis] : kNone;
    require((!blocks || block > 0) && (!borders || std::min((*borders)[2 * axis], (*borders)[2 * axis + 1]) >= 0),
            "a block or border is negative");
    const int64_t border = borders ? add_dims((*borders)[2 * axis], (*borders)[2 * axis + 1]) : kNone;
    int64_t& dim = dims[axis + 1];
    dims[0] = blocks ? (kToBatch ? multiply_dims : divided_dim)(dims[0], block) : kNone;
    if (!blocks || !borders || dim == kNone) {
      dim = kNone;
    } else {
      dim = kToBatch ? divided_dim(add_dims(dim, border), block) : multiply_dims(dim, block) - border;
      require(dim >= 0, "the crop is wider than the tensor");
    }
  }
  return {Shape(dims)};
}

/// Each place within a block is one strided box of the spatial tensor, and one stretch of the other's batch.
template <bool kToBatch>
Arrays batch_kernel(const KernelContext& context) {
  Array result = context.allocate();
  if (result.size() == 0 || context.inputs[0].size() == 0) return {result};
  const Dims& spatial = kToBatch ? context.inputs[0].dims() : result.dims();
  const Dims& batched = kToBatch ? result.dims() : context.inputs[0].dims();
  const Dims blocks = context.inputs[1].to_integers();
  const Dims borders = context.inputs[2].to_integers();
  for (int64_t place = 0; place < batched[0] / spatial[0]; ++place) {
    View in_space = dense_view(spatial);
    View in_batch = dense_view(batched);
    Dims box = batched;
    box[0] = spatial[0];
    in_batch.offset = place * spatial[0] * in_batch.strides[0];
    for (int64_t axis = std::ssize(blocks), rest = place; axis > 0; rest /= blocks[--axis]) {
      const int64_t block = blocks[axis - 1];
      const int64_t start = rest % block - borders[2 * axis - 2];
      const int64_t first = (block - 1 - start) / block;
      box[axis] = std::max<int64_t>(std::min(batched[axis], (spatial[axis] - start + block - 1) / block) - first, 0);
      in_batch.offset += first * in_batch.strides[axis];
      in_space.offset += (first * block + start) * in_space.strides[axis];
      in_space.strides[axis] *= block;
    }
    copy_box(result, kToBatch ? in_batch : in_space, context.inputs[0], kToBatch ? in_space : in_batch, box);
  }
  return {result};
}

}  // namespace

void register_image_ops(OpRegistry& ops) {
  ops["ResizeBilinear"] = {resized_shape, bilinear_kernel};
  ops["ResizeBilinearGrad"] = {original_shape, bilinear_backward_kernel};
  ops["ResizeNearestNeighbor"] = {resized_shape, nearest_kernel};
  ops["ResizeNearestNeighborGrad"] = {resized_shape, nearest_backward_kernel};
  ops["ResizeBicubic"] = {resized_shape, bicubic_kernel};
  ops["ResizeArea"] = {resized_shape, area_kernel};
  ops["ScaleAndTranslate"] = {scaled_shape, scaled_kernel};
  ops["SpaceToDepth"] = in_either_layout<depth_shape<true>, depth_kernel<true>>();
  ops["DepthToSpace"] = in_either_layout<depth_shape<false>, depth_kernel<false>>();
  ops["SpaceToBatchND"] = {batch_shape<true>, batch_kernel<true>};
  ops["BatchToSpaceND"] = {batch_shape<false>, batch_kernel<false>};
}

}  // namespace tracescope::inline engine
