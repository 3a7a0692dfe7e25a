// Ops that combine the rows that have the same id.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/reducers.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// Passes over NaN.
template <bool kLargest>
struct SortedExtreme : reducers::Extreme<kLargest> {
  template <typename T>
  static T combine(T total, T x) {
    return SortedExtreme::beats(x, total) ? flushed(x) : total;
  }
};

/// Starts from a finite number, and keeps a NaN only until the next row.
template <bool kLargest>
struct UnsortedExtreme : reducers::Extreme<kLargest> {
  template <typename T>
  static T start() {
    return UnsortedExtreme::template worst<T>();
  }
  template <typename T>
  static T combine(T total, T x) {
    return UnsortedExtreme::beats(total, x) ? total : flushed(x);
  }
};

ValueInfos sorted_segments_shape(const ShapeContext& context) {
  const Shape& data = context.shape(0);
  require(data.rank() != 0, "the data must have at least one axis");
  merge_dims(data.dim(0), context.with_rank(1, 1).dim(0));
  return {data.has_rank() ? Shape(joined({kNone}, dims_between(data.dims(), 1, data.rank()))) : data};
}

template <typename Reducer, typename T>
void reduce_segment(const Held<T>* rows, int64_t count, std::span<Held<T>> result) {
  if (count == 1) {
    std::copy_n(rows, result.size(), result.begin());
    return;
  }
  std::vector<reducers::Total<Reducer, T>> totals(result.size());
  for (int64_t row = 0; row < count; ++row) {
    for (auto& total : totals) total.add(T(*rows++));
  }
  std::ranges::transform(totals, result.begin(), [&](const auto& total) {
    return as_held(std::is_same_v<Reducer, reducers::Mean> ? reducers::mean_of(total.value(), count) : total.value());
  });
}

/// An id that no row has gives 1 in a product, and otherwise 0.
template <typename Reducer>
Arrays sorted_segments_kernel(const KernelContext& context) {
  const Array& data = context.inputs[0];
  const Dims ids = context.inputs[1].to_integers();
  require(std::ranges::is_sorted(ids) && (ids.empty() || ids[0] >= 0),
          "the segment ids must be sorted, and not negative");
  Dims dims = data.dims();
  dims[0] = ids.empty() ? 0 : add_dims(ids.back(), 1);
  Array result(data.dtype(), dims);
  const int64_t size = count_between(dims, 1, data.rank());
  visit_declared_number(context, [&]<typename T>() {
    const auto out = result.elements<Held<T>>();
    if (std::is_same_v<Reducer, reducers::Product>) std::ranges::fill(out, Held<T>(1));
    for (auto first = ids.begin(); first != ids.end();) {
      const auto end = std::upper_bound(first, ids.end(), *first);
      reduce_segment<Reducer, T>(data.elements<Held<T>>().data() + (first - ids.begin()) * size, end - first,
                                 out.subspan(*first * size, size));
      first = end;
    }
  });
  return {result};
}

ValueInfos unsorted_segments_shape(const ShapeContext& context) {
  const Shape& data = context.shape(0);
  const Shape& ids = context.shape(1);
  const auto count = context.integer(2);
  require(count.value_or(0) >= 0, "the number of segments must not be negative");
  if (!data.has_rank() || !ids.has_rank()) return {Shape::unknown()};
  require(ids.rank() <= data.rank(), "the ids have more axes than the data");
  merge_shapes(ids, dims_between(data.dims(), 0, ids.rank()));
  return {Shape(joined({count.value_or(kNone)}, dims_between(data.dims(), ids.rank(), data.rank())))};
}

/// Rows with a negative id are dropped.
template <typename Reducer>
Arrays unsorted_segments_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Dims ids = context.inputs[1].to_integers();
  const int64_t size = count_between(result.dims(), 1, result.rank());
  visit_declared_number(context, [&]<typename T>() {
    const auto out = result.elements<Held<T>>();
    // The gradient of a large embedding is mostly zeros, whose pages need never be touched.
    if (!std::is_same_v<Reducer, reducers::Sum>) std::ranges::fill(out, as_held(Reducer::template start<T>()));
    for (int64_t row = 0; row < std::ssize(ids); ++row) {
      if (ids[row] < 0) continue;
      const auto totals = out.subspan(checked_index(ids[row], result.dims()[0]) * size, size);
      const Held<T>* value = context.inputs[0].elements<Held<T>>().data() + row * size;
      for (Held<T>& total : totals) total = as_held(Reducer::combine(T(total), T(*value++)));
    }
  });
  return {result};
}

/// A row with a negative id was dropped, so its gradient is zero.
Tensors unsorted_sum_gradient(const GradientContext& context) {
  const Tensor& ids = context.inputs[1];
  const Tensor rows = gather(context.gradient(), op("Maximum", {ids, zeros_like(ids)}));
  Tensor is_kept = op("GreaterEqual", {ids, 0});
  const Tensor id_dims = shape_of(is_kept);
  const Tensor rank = rank_of(rows);
  is_kept = reshape(is_kept, concat({id_dims, ones(Operand::list({rank - rank_of(is_kept)}), DType::kInt32)}, 0));
  is_kept = apply_operator(Operator::kAnd, is_kept, filled_with_ones(rows, DType::kBool));
  return {op("SelectV2", {is_kept, rows, zeros_like(rows)})};
}

}  // namespace

void register_segment_ops(OpRegistry& ops) {
  ops["SegmentSum"] = {
      sorted_segments_shape, sorted_segments_kernel<reducers::Sum>,
      [](const GradientContext& context) { return Tensors{gather(context.gradient(), context.inputs[1])}; }};
  ops["SegmentMean"] = {sorted_segments_shape, sorted_segments_kernel<reducers::Mean>};
  ops["SegmentProd"] = {sorted_segments_shape, sorted_segments_kernel<reducers::Product>};
  ops["SegmentMax"] = {sorted_segments_shape, sorted_segments_kernel<SortedExtreme<true>>};
  ops["SegmentMin"] = {sorted_segments_shape, sorted_segments_kernel<SortedExtreme<false>>};
  ops["UnsortedSegmentSum"] = {unsorted_segments_shape, unsorted_segments_kernel<reducers::Sum>, unsorted_sum_gradient};
  ops["UnsortedSegmentProd"] = {unsorted_segments_shape, unsorted_segments_kernel<reducers::Product>};
  ops["UnsortedSegmentMax"] = {unsorted_segments_shape, unsorted_segments_kernel<UnsortedExtreme<true>>};
  ops["UnsortedSegmentMin"] = {unsorted_segments_shape, unsorted_segments_kernel<UnsortedExtreme<false>>};
}

}  // namespace tracescope::inline engine
