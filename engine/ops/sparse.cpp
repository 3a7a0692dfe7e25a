// Ops that move the entries of sparse tensors.

#include "engine/ops/sparse.h"

#include <numeric>

#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

void require_sparse_dims(const Dims& dims) {
  for (const int64_t dim : dims) require(dim >= 0, "a sparse tensor's dimension cannot be {}", dim);
}

ValueInfos sparse_to_dense_shape(const ShapeContext& context) {
  const Shape& indices = context.shape(0);
  require(indices.rank() <= 2 && context.shape(2).rank() <= 1, "the indices or the values have too many axes");
  const int64_t rank = context.with_rank(1, 1).dim(0);
  context.with_rank(3, 0);
  if (indices.has_rank()) {
    require(merge_dims(rank, indices.rank() == 2 ? indices.dim(1) : 1) != 0, "the output must have an axis");
    if (context.shape(2).rank() == 1) merge_dims(context.shape(2).dim(0), indices.rank() > 0 ? indices.dim(0) : 1);
  }
  return {context.as_shape(1)};
}

Arrays sparse_to_dense_kernel(const KernelContext& context) {
  Array result = filled_with(context.inputs[3], context.output_dims());
  const Dims indices = context.inputs[0].to_integers();
  const Array& values = context.inputs[2];
  const bool must_ascend = context.attrs.get<bool>("validate_indices");
  int64_t previous = -1;
  for (int64_t entry = 0; entry * result.rank() < std::ssize(indices); ++entry) {
    const int64_t offset = row_at(result.dims(), std::span(indices).subspan(entry * result.rank(), result.rank()));
    require(!must_ascend || offset > previous, "index {} is {}", entry,
            offset == previous ? "repeated" : "out of order; tf.sparse.reorder sorts them");
    copy_run(result, offset, values, values.rank() == 0 ? 0 : entry, 1);
    previous = offset;
  }
  return {result};
}

ValueInfos sparse_reshape_shape(const ShapeContext& context) {
  const Shape indices = context.with_rank(0, 2);
  merge_dims(indices.dim(1), context.with_rank(1, 1).dim(0));
  const Shape new_shape = context.with_rank(2, 1);
  return {Shape{indices.dim(0), new_shape.dim(0)}, new_shape};
}

Arrays sparse_reshape_kernel(const KernelContext& context) {
  const Dims from = context.inputs[1].to_integers();
  Dims to = context.inputs[2].to_integers();
  require_sparse_dims(from);
  const auto product = [](const Dims& dims) {
    return std::accumulate(dims.begin(), dims.end(), int64_t{1}, multiply_dims);
  };
  const auto open = std::ranges::find(to, kNone);
  if (open != to.end()) *open = 1;
  require_sparse_dims(to);
  if (open != to.end()) {
    require(product(to) > 0, "the missing size cannot be inferred beside a size of 0");
    *open = product(from) / product(to);
  }
  require(product(from) == product(to), "{} cannot be reshaped to {}", Shape(from).to_string(), Shape(to).to_string());
  if (from == to) return {context.inputs[0], context.inputs[1]};

  Array result = context.allocate();
  const auto indices = context.inputs[0].elements<int64_t>();
  const auto moved = result.elements<int64_t>();
  require(moved.empty() || product(to) > 0, "a tensor without elements cannot have entries");
  for (size_t entry = 0; entry * to.size() < moved.size(); ++entry) {
    // As in TensorFlow, coordinates outside the shape are carried along.
    int64_t offset = 0;
    for (size_t axis = 0; axis < from.size(); ++axis)
      offset = offset * from[axis] + indices[entry * from.size() + axis];
    for (size_t axis = to.size() - 1; axis > 0; offset /= to[axis--])
      moved[entry * to.size() + axis] = offset % to[axis];
    moved[entry * to.size()] = offset;
  }
  return {result, Array::of(to)};
}

ValueInfos sparse_reorder_shape(const ShapeContext& context) {
  const ValueInfos shapes = sparse_sizes(context).shapes();
  return {shapes[0], shapes[1]};
}

Arrays sparse_reorder_kernel(const KernelContext& context) {
  SparseEntries sparse(context);
  sparse.sort();
  const Arrays parts = sparse.arrays();
  return {parts[0], parts[1]};
}

ValueInfos sparse_fill_shape(const ShapeContext& context) {
  const auto [count, rank] = sparse_sizes(context);
  require(rank != 0, "the sparse tensor must have an axis");
  context.with_rank(3, 0);
  return {Shape{kNone, rank}, Shape{kNone}, Shape{context.as_shape(2).dim(0)}, Shape{count}};
}

Arrays sparse_fill_kernel(const KernelContext& context) {
  const SparseEntries sparse(context);
  const int64_t rows = sparse.dims[0];
  const int64_t rank = sparse.rank();
  // At first the number of entries in each row, and then the place of the row's next entry.
  Array per_row(DType::kInt64, {rows});
  const auto next = per_row.elements<int64_t>();
  for (int64_t entry = 0; entry < sparse.count(); ++entry) ++next[checked_index(sparse.at(entry)[0], rows)];

  const int64_t count = sparse.count() + std::ranges::count(next, 0);
  Array indices(DType::kInt64, {count, rank});
  Array values = filled_with(context.inputs[3], {count});
  Array was_empty = context.allocate(2);
  Array places = context.allocate(3);
  for (int64_t row = 0, start = 0; row < rows; ++row) {
    was_empty.elements<bool>()[row] = next[row] == 0;
    indices.elements<int64_t>()[start * rank] = row;
    start += std::max<int64_t>(std::exchange(next[row], start), 1);
  }
  for (int64_t entry = 0; entry < sparse.count(); ++entry) {
    const int64_t place = next[sparse.at(entry)[0]]++;
    places.elements<int64_t>()[entry] = place;
    copy_run(indices, place * rank, context.inputs[0], entry * rank, rank);
    copy_run(values, place, sparse.values, entry, 1);
  }
  return {indices, values, was_empty, places};
}

ValueInfos sparse_slice_shape(const ShapeContext& context) {
  const int64_t rank = merge_dims(context.with_rank(3, 1).dim(0), context.with_rank(4, 1).dim(0));
  return SparseSizes{kNone, merge_dims(rank, sparse_sizes(context).rank)}.shapes();
}

Arrays sparse_slice_kernel(const KernelContext& context) {
  SparseEntries sparse(context);
  const Dims starts = context.inputs[3].to_integers();
  const Dims sizes = context.inputs[4].to_integers();
  require_sparse_dims(sizes);
  Dims inside;
  for (int64_t entry = 0; entry < sparse.count(); ++entry) {
    std::ranges::transform(sparse.at(entry), starts, sparse.at(entry).begin(), std::minus());
    if (std::ranges::equal(sparse.at(entry), sizes,
                           [](int64_t index, int64_t size) { return index >= 0 && index < size; }))
      inside.push_back(entry);
  }
  sparse.keep(inside);
  for (int64_t axis = 0; axis < sparse.rank(); ++axis)
    sparse.dims[axis] = std::clamp<int64_t>(sparse.dims[axis] - starts[axis], 0, sizes[axis]);
  return sparse.arrays();
}

ValueInfos sparse_concat_shape(const ShapeContext& context) {
  const size_t parts = context.size() / 3;
  require(parts > 0, "there is nothing to join");
  SparseSizes all{0, kNone};
  for (size_t part = 0; part < parts; ++part) {
    const auto [count, rank] = sparse_sizes(context, part, parts);
    all = {add_dims(all.count, count), merge_dims(all.rank, rank)};
  }
  return all.shapes();
}

Arrays sparse_concat_kernel(const KernelContext& context) {
  const size_t parts = context.inputs.size() / 3;
  SparseEntries all(context, 0, parts);
  const int64_t axis = resolve_axis(context.attrs.get<int64_t>("concat_dim"), all.rank());
  all.indices.clear();
  all.values = context.allocate(1);
  all.dims[axis] = 0;
  int64_t filled = 0;
  for (size_t index = 0; index < parts; ++index) {
    SparseEntries part(context, index, parts);
    for (int64_t entry = 0; entry < part.count(); ++entry) part.at(entry)[axis] += all.dims[axis];
    all.dims[axis] = part.dims[axis] = add_dims(all.dims[axis], part.dims[axis]);
    require(all.dims == part.dims, "the shapes may differ only along axis {}", axis);
    all.indices.insert(all.indices.end(), part.indices.begin(), part.indices.end());
    copy_run(all.values, filled, part.values, 0, part.count());
    filled += part.count();
  }
  all.sort();
  return all.arrays();
}

}  // namespace

SparseSizes sparse_sizes(const ShapeContext& context, size_t first, size_t stride) {
  const Shape indices = context.with_rank(first, 2);
  return {merge_dims(indices.dim(0), context.with_rank(first + stride, 1).dim(0)),
          merge_dims(indices.dim(1), context.with_rank(first + 2 * stride, 1).dim(0))};
}

SparseEntries::SparseEntries(const KernelContext& context, size_t first, size_t stride)
    : indices(context.inputs[first].to_integers()),
      values(context.inputs[first + stride]),
      dims(context.inputs[first + 2 * stride].to_integers()) {
  require_sparse_dims(dims);
}

void SparseEntries::keep(const Dims& entries) {
  Dims kept_indices;
  Array kept_values(values.dtype(), {std::ssize(entries)});
  for (int64_t place = 0; place < std::ssize(entries); ++place) {
    std::ranges::copy(at(entries[place]), std::back_inserter(kept_indices));
    copy_run(kept_values, place, values, entries[place], 1);
  }
  indices = std::move(kept_indices);
  values = std::move(kept_values);
}

void SparseEntries::sort() {
  Dims order(count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](int64_t a, int64_t b) {
    const auto [left, right] = std::ranges::mismatch(at(a), at(b));
    return left == at(a).end() ? a < b : *left < *right;
  });
  keep(order);
}

Arrays SparseEntries::arrays() const { return {Array::of(indices, {count(), rank()}), values, Array::of(dims)}; }

void register_sparse_ops(OpRegistry& ops) {
  ops["SparseToDense"] = {sparse_to_dense_shape, sparse_to_dense_kernel};
  ops["SparseReshape"] = {sparse_reshape_shape, sparse_reshape_kernel};
  ops["SparseReorder"] = {sparse_reorder_shape, sparse_reorder_kernel};
  ops["SparseFillEmptyRows"] = {sparse_fill_shape, sparse_fill_kernel};
  ops["SparseSlice"] = {sparse_slice_shape, sparse_slice_kernel};
  ops["SparseConcat"] = {sparse_concat_shape, sparse_concat_kernel};
  register_sparse_arithmetic_ops(ops);
}

}  // namespace tracescope::inline engine
