// Sums and products of sparse tensors, and of rows chosen from a dense one.

#include <cmath>

#include "engine/ops/sparse.h"

namespace tracescope::inline engine {
namespace {

enum class RowCombiner { kSum, kMean, kSqrtN };

ValueInfos sparse_segment_shape(const ShapeContext& context) {
  merge_shapes(context.with_rank(1, 1), context.with_rank(2, 1));
  const Shape& data = context.shape(0);
  require(data.rank() != 0, "the data must have an axis");
  std::optional<int64_t> segments;
  if (context.size() > 3) {
    context.with_rank(3, 0);
    segments = context.integer(3);
  } else if (const auto ids = context.integers(2)) {
    segments = ids->empty() ? 0 : ids->back() + 1;
  }
  require(segments.value_or(0) >= 0, "there cannot be {} segments", segments.value_or(0));
  if (!data.has_rank()) return {data};
  return {Shape(joined({segments.value_or(kNone)}, dims_between(data.dims(), 1, data.rank())))};
}

/// `sparse_gradient` chooses only how TensorFlow differentiates the op.
template <RowCombiner kCombiner>
Arrays sparse_segment_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Array& data = context.inputs[0];
  const Dims rows = context.inputs[1].to_integers();
  const Dims ids = context.inputs[2].to_integers();
  require(std::ranges::is_sorted(ids), "the segment ids must be in ascending order");
  const int64_t width = count_between(data.dims(), 1, data.rank());
  for (size_t first = 0, end = 0; first < ids.size(); first = end) {
    const int64_t start = checked_index(ids[first], result.dims()[0]) * width;
    for (; end < ids.size() && ids[end] == ids[first]; ++end)
      add_run(result, start, data, checked_index(rows[end], data.dims()[0]) * width, width);
    if (kCombiner == RowCombiner::kSum) continue;
    visit_float_type(result.dtype(), [&]<typename T>() {
      const auto count = static_cast<T>(end - first);
      const T divisor = kCombiner == RowCombiner::kMean ? count : std::sqrt(count);
      for (T& sum : result.elements<T>().subspan(start, width)) sum /= divisor;
    });
  }
  return {result};
}

ValueInfos sparse_product_shape(const ShapeContext& context) {
  merge_dims(sparse_sizes(context).rank, 2);
  const Shape a = merge_shapes(context.as_shape(2), Shape::of_rank(2));
  const Shape b = context.with_rank(3, 2);
  const int a_depth = context.attrs.get<bool>("adjoint_a") ? 0 : 1;
  const int b_depth = context.attrs.get<bool>("adjoint_b") ? 1 : 0;
  merge_dims(a.dim(a_depth), b.dim(b_depth));
  return {Shape{a.dim(1 - a_depth), b.dim(1 - b_depth)}};
}

Arrays sparse_product_kernel(const KernelContext& context) {
  const SparseEntries a(context);
  const Array b = context.attrs.get<bool>("adjoint_b") ? transposed(context.inputs[3], {1, 0}) : context.inputs[3];
  const int depth_axis = context.attrs.get<bool>("adjoint_a") ? 0 : 1;
  Array result = context.allocate();
  const int64_t width = result.dims()[1];
  visit_number_type(result.dtype(), [&]<typename T>() {
    for (int64_t entry = 0; entry < a.count(); ++entry) {
      const Wrapping<T> factor = a.values.elements<T>()[entry];
      const T* row = b.elements<T>().data() + checked_index(a.at(entry)[depth_axis], b.dims()[0]) * width;
      T* sums = result.elements<T>().data() + checked_index(a.at(entry)[1 - depth_axis], result.dims()[0]) * width;
      for (int64_t column = 0; column < width; ++column)
        sums[column] = static_cast<T>(sums[column] + factor * row[column]);
    }
  });
  return {result};
}

ValueInfos sparse_plus_dense_shape(const ShapeContext& context) {
  sparse_sizes(context);
  return {merge_shapes(context.as_shape(2), context.shape(3))};
}

Arrays sparse_plus_dense_kernel(const KernelContext& context) {
  const SparseEntries sparse(context);
  Array result = copied(context.inputs[3]);
  for (int64_t entry = 0; entry < sparse.count(); ++entry)
    add_run(result, sparse.offset(entry), sparse.values, entry, 1);
  return {result};
}

ValueInfos sparse_add_shape(const ShapeContext& context) {
  context.with_rank(6, 0);
  return SparseSizes{kNone, merge_dims(sparse_sizes(context).rank, sparse_sizes(context, 3).rank)}.shapes();
}

/// Merges two sorted lists of entries. Only a sum is held against the threshold, and a NaN does not reach it.
Arrays sparse_add_kernel(const KernelContext& context) {
  const SparseEntries a(context);
  const SparseEntries b(context, 3);
  require(a.dims == b.dims, "the sparse tensors must have the same shape");
  SparseEntries both = a;
  both.indices = joined(a.indices, b.indices);
  both.values = Array(a.values.dtype(), {a.count() + b.count()});
  copy_run(both.values, 0, a.values, 0, a.count());
  copy_run(both.values, a.count(), b.values, 0, b.count());
  const auto precedes = [&](int64_t x, int64_t y) {
    return std::ranges::lexicographical_compare(both.at(x), both.at(y));
  };
  Dims kept;
  for (int64_t left = 0, right = a.count(); left < a.count() || right < both.count();) {
    if (right == both.count() || (left < a.count() && precedes(left, right))) {
      kept.push_back(left++);
    } else if (left == a.count() || precedes(right, left)) {
      kept.push_back(right++);
    } else {
      add_run(both.values, left, both.values, right++, 1);
      if (std::abs(both.values.number_at(left)) >= context.inputs[6].number_at(0)) kept.push_back(left);
      ++left;
    }
  }
  both.keep(kept);
  return both.arrays();
}

/// The dense shape with 1 for each reduced axis, or without those axes.
Dims sparse_reduced_dims(const Dims& dims, const Dims& axes, bool keeps_axes) {
  std::vector<bool> is_reduced(dims.size());
  for (const int64_t axis : axes) is_reduced[resolve_axis(axis, std::ssize(dims))] = true;
  Dims reduced;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (keeps_axes || !is_reduced[axis]) reduced.push_back(is_reduced[axis] ? 1 : dims[axis]);
  }
  return reduced;
}

ValueInfos sparse_reduce_shape(const ShapeContext& context) {
  sparse_sizes(context);
  require(context.shape(3).rank() <= 1, "the axes must be a scalar or a vector");
  const Shape dense = context.as_shape(2);
  const auto axes = context.integers(3);
  if (!dense.has_rank() || !axes) return {Shape::unknown()};
  return {Shape(sparse_reduced_dims(dense.dims(), *axes, context.attrs.get<bool>("keep_dims")))};
}

/// Only the entries take part, so a maximum can be negative. Where there are none, the result is 0.
template <bool kTakesMaximum>
Arrays sparse_reduce_kernel(const KernelContext& context) {
  const SparseEntries sparse(context);
  const Dims reduced = sparse_reduced_dims(sparse.dims, context.inputs[3].to_integers(), true);
  Array result = context.allocate();
  std::vector<bool> is_begun(result.size());
  visit_number_type(result.dtype(), [&]<typename T>() {
    for (int64_t entry = 0; entry < sparse.count(); ++entry) {
      int64_t offset = 0;
      for (int64_t axis = 0; axis < sparse.rank(); ++axis)
        offset = offset * reduced[axis] + checked_index(sparse.at(entry)[axis], sparse.dims[axis]) % reduced[axis];
      T& total = result.elements<T>()[offset];
      const T value = sparse.values.elements<T>()[entry];
      if (kTakesMaximum) {
        total = is_begun[offset] ? std::max(value, total) : value;
      } else {
        total = static_cast<T>(Wrapping<T>(total) + Wrapping<T>(value));
      }
      is_begun[offset] = true;
    }
  });
  return {result};
}

ValueInfos sparse_values_shape(const ShapeContext& context) { return {Shape{sparse_sizes(context).count}}; }

/// Applies a dense op to each entry and the element that the dense input, broadcast, has in its place.
Arrays combine_with_dense(const KernelContext& context, std::string_view dense_op) {
  const SparseEntries sparse(context);
  const Array& dense = context.inputs[3];
  require(broadcast_shapes(sparse.dims, dense.shape()) == Shape(sparse.dims),
          "only the dense tensor can be broadcast, not the sparse one");
  const View view = broadcast_view(dense.dims(), sparse.rank());
  Array partners = context.allocate();
  for (int64_t entry = 0; entry < sparse.count(); ++entry) {
    int64_t offset = 0;
    for (int64_t axis = 0; axis < sparse.rank(); ++axis)
      offset += checked_index(sparse.at(entry)[axis], sparse.dims[axis]) * view.strides[axis];
    copy_run(partners, entry, dense, offset, 1);
  }
  const Arrays operands = {sparse.values, partners};
  return find_op(dense_op)->kernel({context.attrs, operands, context.outputs, context.runtime, context.node_id});
}

/// Over the entries that differ only on the last axis. As in TensorFlow, the results come in row-major order.
Arrays sparse_softmax_kernel(const KernelContext& context) {
  SparseEntries sparse(context);
  require(sparse.rank() >= 2, "the sparse tensor must have at least two axes");
  sparse.sort();
  const auto row_of = [&](int64_t entry) { return sparse.at(entry).first(sparse.rank() - 1); };
  Array result = copied(sparse.values);
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t first = 0, end = 0; first < sparse.count(); first = end) {
      while (end < sparse.count() && std::ranges::equal(row_of(first), row_of(end))) ++end;
      const auto row = result.elements<T>().subspan(first, end - first);
      const T largest = std::ranges::max(row);
      T sum = 0;
      for (T& value : row) {
        value = std::exp(value - largest);
        sum += value;
      }
      for (T& value : row) value /= sum;
    }
  });
  return {result};
}

}  // namespace

void register_sparse_arithmetic_ops(OpRegistry& ops) {
  for (const std::string ending : {"", "WithNumSegments"}) {
    ops["SparseSegmentSum" + ending] = {sparse_segment_shape, sparse_segment_kernel<RowCombiner::kSum>};
    ops["SparseSegmentMean" + ending] = {sparse_segment_shape, sparse_segment_kernel<RowCombiner::kMean>};
    ops["SparseSegmentSqrtN" + ending] = {sparse_segment_shape, sparse_segment_kernel<RowCombiner::kSqrtN>};
  }
  ops["SparseTensorDenseMatMul"] = {sparse_product_shape, sparse_product_kernel};
  ops["SparseTensorDenseAdd"] = {sparse_plus_dense_shape, sparse_plus_dense_kernel};
  ops["SparseAdd"] = {sparse_add_shape, sparse_add_kernel};
  ops["SparseReduceSum"] = {sparse_reduce_shape, sparse_reduce_kernel<false>};
  ops["SparseReduceMax"] = {sparse_reduce_shape, sparse_reduce_kernel<true>};
  ops["SparseSoftmax"] = {sparse_values_shape, sparse_softmax_kernel};
  ops["SparseDenseCwiseAdd"] = {sparse_values_shape,
                                [](const KernelContext& context) { return combine_with_dense(context, "AddV2"); }};
  ops["SparseDenseCwiseMul"] = {sparse_values_shape,
                                [](const KernelContext& context) { return combine_with_dense(context, "Mul"); }};
  ops["SparseDenseCwiseDiv"] = {sparse_values_shape,
                                [](const KernelContext& context) { return combine_with_dense(context, "Div"); }};
}

}  // namespace tracescope::inline engine
