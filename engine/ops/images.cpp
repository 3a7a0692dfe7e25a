// Resizing images, and trading their height and width for batch or depth.

#include <cmath>
#include <numeric>

#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

ValueInfos resized_shape(const ShapeContext& context) {
  const Shape image = context.with_rank(0, 4);
  const Shape size = merge_shapes(context.as_shape(1), Shape::of_rank(2));
  return {Shape{image.dim(0), size.dim(0), size.dim(1), image.dim(3)}};
}

ValueInfos original_shape(const ShapeContext& context) {
  const Shape gradient = context.with_rank(0, 4);
  return {merge_shapes(context.shape(1), {gradient.dim(0), kNone, kNone, gradient.dim(3)})};
}

/// The two places of the original that one of the resized image lies between.
struct Sample {
  int64_t first;
  int64_t second;
  float share;  ///< Of the second.
};

std::vector<Sample> samples_along(const Attrs& attrs, int64_t original, int64_t resized, bool is_nearest) {
  require(original > 0, "the image is empty");
  const bool aligns_corners = attrs.get<bool>("align_corners");
  const float shift = attrs.get<bool>("half_pixel_centers") ? 0.5F : 0;
  const int64_t ends = aligns_corners && resized > 1 ? 1 : 0;
  const float scale = static_cast<float>(original - ends) / static_cast<float>(resized - ends);
  const auto inside = [&](float place) { return std::clamp<int64_t>(std::llround(place), 0, original - 1); };
  std::vector<Sample> samples;
  for (int64_t index = 0; index < resized; ++index) {
    const float centre = (static_cast<float>(index) + shift) * scale;
    const int64_t nearest = inside(aligns_corners ? centre : std::floor(centre));
    const float place = centre - shift;
    samples.push_back(is_nearest
                          ? Sample{nearest, nearest, 0}
                          : Sample{inside(std::floor(place)), inside(std::ceil(place)), place - std::floor(place)});
  }
  return samples;
}

/// Calls `visit(offset of a resized pixel, offset of an original one, its weight)`.
template <typename Visit>
void for_each_sample(const Attrs& attrs, const Dims& original, const Dims& resized, bool is_nearest, Visit visit) {
  if (Shape(resized).element_count() == 0) return;
  const std::vector<Sample> rows = samples_along(attrs, original[1], resized[1], is_nearest);
  const std::vector<Sample> columns = samples_along(attrs, original[2], resized[2], is_nearest);
  int64_t pixel = 0;
  for (int64_t line = 0; line < resized[0] * resized[1]; ++line) {
    const Sample& row = rows[line % resized[1]];
    for (const Sample& column : columns) {
      for (int corner = 0; corner < (is_nearest ? 1 : 4); ++corner) {
        const int64_t source_line = line / resized[1] * original[1] + (corner < 2 ? row.first : row.second);
        visit(pixel, (source_line * original[2] + (corner % 2 == 0 ? column.first : column.second)) * original[3],
              (corner < 2 ? 1 - row.share : row.share) * (corner % 2 == 0 ? 1 - column.share : column.share));
      }
      pixel += resized[3];
    }
  }
}

template <bool kIsNearest, bool kIsBackward>
Arrays weighted_resize_kernel(const KernelContext& context) {
  const Array source = context.inputs[0].converted(DType::kFloat32);
  Array result(DType::kFloat32, context.output_dims());
  const int64_t channels = result.dims()[3];
  for_each_sample(context.attrs, (kIsBackward ? result : source).dims(), (kIsBackward ? source : result).dims(),
                  kIsNearest, [&](int64_t resized, int64_t original, float weight) {
                    float* const to = result.elements<float>().data() + (kIsBackward ? original : resized);
                    const float* const from = source.elements<float>().data() + (kIsBackward ? resized : original);
                    for (int64_t channel = 0; channel < channels; ++channel) to[channel] += weight * from[channel];
                  });
  return {result.converted(context.outputs[0].type.dtype)};
}

Arrays nearest_kernel(const KernelContext& context) {
  Array result = context.allocate();
  for_each_sample(context.attrs, context.inputs[0].dims(), result.dims(), true,
                  [&](int64_t resized, int64_t original, float /*weight*/) {
                    copy_run(result, resized, context.inputs[0], original, result.dims()[3]);
                  });
  return {result};
}

int64_t divided_dim(int64_t dim, int64_t divisor) {
  require(divisor > 0 && (dim == kNone || dim % divisor == 0), "{} cannot be cut into blocks of {}", dim, divisor);
  return dim == kNone ? kNone : dim / divisor;
}

template <bool kToDepth>
ValueInfos depth_shape(const ShapeContext& context) {
  require_channels_last(context.attrs);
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
  ops["ResizeBilinear"] = {resized_shape, weighted_resize_kernel<false, false>};
  ops["ResizeBilinearGrad"] = {original_shape, weighted_resize_kernel<false, true>};
  ops["ResizeNearestNeighbor"] = {resized_shape, nearest_kernel};
  ops["ResizeNearestNeighborGrad"] = {resized_shape, weighted_resize_kernel<true, true>};
  ops["SpaceToDepth"] = in_either_layout<depth_shape<true>, depth_kernel<true>>();
  ops["DepthToSpace"] = in_either_layout<depth_shape<false>, depth_kernel<false>>();
  ops["SpaceToBatchND"] = {batch_shape<true>, batch_kernel<true>};
  ops["BatchToSpaceND"] = {batch_shape<false>, batch_kernel<false>};
}

}  // namespace tracescope
