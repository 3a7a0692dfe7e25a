// Reductions over the rows that share an id.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

ValueInfos segment_sum_shape(const ShapeContext& context) {
  const Shape& data = context.shape(0);
  const Shape& ids = context.shape(1);
  const auto count = context.integer(2);
  require(count.value_or(0) >= 0, "the number of segments must not be negative");
  if (!data.has_rank() || !ids.has_rank()) return {Shape::unknown()};
  require(ids.rank() <= data.rank(), "the ids have more axes than the data");
  merge_shapes(ids, dims_between(data.dims(), 0, ids.rank()));
  return {Shape(joined({count.value_or(kNone)}, dims_between(data.dims(), ids.rank(), data.rank())))};
}

Arrays segment_sum_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const int64_t inner = count_between(result.dims(), 1, result.rank());
  for (int64_t row = 0; const int64_t id : context.inputs[1].to_integers()) {
    if (id >= 0) add_run(result, checked_index(id, result.dims()[0]) * inner, context.inputs[0], row * inner, inner);
    ++row;
  }
  return {result};
}

/// A row with a negative id was dropped, so its gradient is zero.
Tensors segment_sum_gradient(const GradientContext& context) {
  const Tensor& ids = context.inputs[1];
  const Tensor rows = gather(context.gradient(), op("Maximum", {ids, zeros_like(ids)}));
  Tensor is_kept = op("GreaterEqual", {ids, 0});
  const Tensor id_dims = shape_of(is_kept);
  const Tensor rank = rank_of(rows);
  is_kept = reshape(is_kept, concat({id_dims, ones(Operand::list({rank - rank_of(is_kept)}), DType::kInt32)}, 0));
  is_kept = apply_operator(Operator::kAnd, is_kept, filled_with_ones(rows, DType::kBool));
  return {op("SelectV2", {is_kept, rows, zeros_like(rows)})};
}

/// The first half of the inputs are indices, and the second the rows that go there.
ValueInfos segment_shape(const ShapeContext& context) {
  const Shape& data = context.shape(0);
  require(data.rank() != 0, "the data must have at least one axis");
  merge_dims(data.dim(0), context.with_rank(1, 1).dim(0));
  return {data.has_rank() ? Shape(joined({kNone}, dims_between(data.dims(), 1, data.rank()))) : data};
}

template <bool kAverages>
Arrays segment_kernel(const KernelContext& context) {
  const Dims ids = context.inputs[1].to_integers();
  require(std::ranges::is_sorted(ids) && (ids.empty() || ids[0] >= 0),
          "the segment ids must be sorted, and not negative");
  const Array data = context.inputs[0].converted(DType::kFloat64);
  Dims dims = data.dims();
  dims[0] = ids.empty() ? 0 : add_dims(ids.back(), 1);
  Array sums(DType::kFloat64, dims);
  const int64_t size = count_between(dims, 1, data.rank());
  for (int64_t row = 0; row < std::ssize(ids); ++row) add_run(sums, ids[row] * size, data, row * size, size);
  for (auto first = ids.begin(); kAverages && first != ids.end();) {
    const auto end = std::upper_bound(first, ids.end(), *first);
    for (double& sum : sums.elements<double>().subspan(*first * size, size)) sum /= static_cast<double>(end - first);
    first = end;
  }
  return {sums.converted(context.outputs[0].type.dtype)};
}

}  // namespace

void register_segment_ops(OpRegistry& ops) {
  ops["UnsortedSegmentSum"] = {segment_sum_shape, segment_sum_kernel, segment_sum_gradient};
  ops["SegmentSum"] = {segment_shape, segment_kernel<false>};
  ops["SegmentMean"] = {segment_shape, segment_kernel<true>};
}

}  // namespace tracescope
