// Ops that put elements in places given by index.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/placing.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// The last axis of `indices` holds the leading coordinates of a box of `whole`; `updates` has one such box for each.
Shape checked_scatter(const Shape& whole, const Shape& indices, const Shape& updates) {
  require(indices.rank() != 0, "the indices must have at least one axis");
  const int64_t depth = indices.dim(-1);
  if (!whole.has_rank() || depth == kNone) return whole;
  require(depth <= whole.rank(), "an index of length {} is too long for rank {}", depth, whole.rank());
  merge_shapes(updates, joined(dims_between(indices.dims(), 0, indices.rank() - 1),
                               dims_between(whole.dims(), depth, whole.rank())));
  return whole;
}

template <auto kPlace>
Array scattered(const Attrs& attrs, const Array& start, const Array& index_array, const Array& wide_updates) {
  const bool is_lenient = ignores_bad_indices(attrs);
  require(start.size() > 0 || index_array.size() == 0, "nothing can be scattered into an empty tensor");
  // In the declared type, since a sum of halves is rounded after each update.
  Array whole = narrowed(start, attrs.get<DType>("T"));
  const Array updates = narrowed(wide_updates, whole.dtype());
  const Dims indices = index_array.to_integers();
  const int64_t depth = index_array.shape().dim(-1);
  const int64_t inner = count_between(whole.dims(), depth, whole.rank());
  for (int64_t pick = 0; pick * inner < updates.size(); ++pick) {
    const auto row = find_row(whole.dims(), std::span(indices).subspan(pick * depth, depth), is_lenient);
    if (row) kPlace(whole, *row * inner, updates, pick * inner, inner);
  }
  return whole;
}

ValueInfos update_shape(const ShapeContext& context) {
  return {checked_scatter(context.shape(0), context.shape(1), context.shape(2))};
}

template <auto kPlace>
Arrays update_kernel(const KernelContext& context) {
  return {scattered<kPlace>(context.attrs, copied(context.inputs[0]), context.inputs[1], context.inputs[2])};
}

template <auto kCombine>
void combine_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count) {
  visit_number_type(to.dtype(), [&]<typename T>() {
    T* const own = to.elements<T>().data() + to_offset;
    std::transform(own, own + count, from.elements<T>().data() + from_offset, own, kCombine);
  });
}

ValueInfos stitch_shape(const ShapeContext& context) {
  const size_t count = context.size() / 2;
  Shape row = Shape::unknown();
  int64_t rows = 0;
  for (size_t part = 0; part < count; ++part) {
    const auto indices = context.integers(part);
    for (const int64_t index : indices.value_or(Dims())) rows = rows == kNone ? kNone : std::max(rows, index + 1);
    if (!indices) rows = kNone;
    const Shape& data = context.shape(count + part);
    const int rank = context.shape(part).rank();
    if (rank < 0 || !data.has_rank()) continue;
    require(rank <= data.rank(), "the indices have more axes than the data");
    merge_shapes(context.shape(part), dims_between(data.dims(), 0, rank));
    row = merge_shapes(row, dims_between(data.dims(), rank, data.rank()));
  }
  return {row.has_rank() ? Shape(joined({rows}, row.dims())) : row};
}

Arrays stitch_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const size_t count = context.inputs.size() / 2;
  const int64_t inner = count_between(result.dims(), 1, result.rank());
  for (size_t part = 0; part < count; ++part) {
    for (int64_t row = 0; const int64_t index : context.inputs[part].to_integers()) {
      copy_run(result, checked_index(index, result.dims()[0]) * inner, context.inputs[count + part], row++ * inner,
               inner);
    }
  }
  return {result};
}

Tensors stitch_gradient(const GradientContext& context) {
  Tensors gradients(context.inputs.size() / 2);
  for (size_t part = 0; part < context.inputs.size() / 2; ++part) {
    gradients.push_back(gather(context.gradient(), context.inputs[part]));
  }
  return gradients;
}

template <bool kReplaces>
Tensors update_gradient(const GradientContext& context) {
  const Tensor& indices = context.inputs[1];
  const Tensor own = op("GatherNd", {context.gradient(), indices});
  Tensor rest = op("Identity", {context.gradient()});
  if (kReplaces) rest = op("TensorScatterUpdate", {rest, indices, zeros_like(context.inputs[2])});
  return {rest, Tensor(), own};
}

}  // namespace

void register_scattering_ops(OpRegistry& ops) {
  ops["ScatterNd"] = {[](const ShapeContext& context) {
                        return ValueInfos{checked_scatter(context.as_shape(2), context.shape(0), context.shape(1))};
                      },
                      [](const KernelContext& context) {
                        return Arrays{scattered<accumulate_run>(context.attrs, context.allocate(), context.inputs[0],
                                                                context.inputs[1])};
                      },
                      [](const GradientContext& context) {
                        return Tensors{Tensor(), op("GatherNd", {context.gradient(), context.inputs[0]})};
                      }};
  ops["TensorScatterUpdate"] = {update_shape, update_kernel<copy_run>, update_gradient<true>};
  ops["TensorScatterAdd"] = {update_shape, update_kernel<accumulate_run>, update_gradient<false>};
  ops["TensorScatterSub"] = {update_shape, update_kernel<combine_run<[](auto own, auto other) { return own - other; }>>,
                             [](const GradientContext& context) {
                               const Tensor own = -op("GatherNd", {context.gradient(), context.inputs[1]});
                               return Tensors{op("Identity", {context.gradient()}), Tensor(), own};
                             }};
  ops["TensorScatterMin"] = {update_shape,
                             update_kernel<combine_run<[](auto own, auto other) { return std::min(own, other); }>>};
  ops["TensorScatterMax"] = {update_shape,
                             update_kernel<combine_run<[](auto own, auto other) { return std::max(own, other); }>>};
  ops["DynamicStitch"] = {stitch_shape, stitch_kernel, stitch_gradient};
}

}  // namespace tracescope::inline engine
