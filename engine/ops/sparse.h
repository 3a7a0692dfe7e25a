#pragma once

// What the two files of sparse ops share. A sparse tensor is three inputs in a row: a matrix with the coordinates of
// each entry, a vector of their values, and the dense shape. All of this throws EngineError.

#include "engine/kernels/rules.h"

namespace tracescope::inline engine {

/// Either may be kNone.
struct SparseSizes {
  int64_t count;
  int64_t rank;

  /// Of the indices, the values and the dense shape.
  ValueInfos shapes() const { return {Shape{count, rank}, Shape{count}, Shape{rank}}; }
};

/// Checks that the three inputs fit together. They are `stride` apart.
SparseSizes sparse_sizes(const ShapeContext& context, size_t first = 0, size_t stride = 1);

/// A sparse tensor whose parts fit together. Its coordinates may be out of order, repeated or outside its shape.
struct SparseEntries {
  /// From inputs that `sparse_sizes` has checked.
  explicit SparseEntries(const KernelContext& context, size_t first = 0, size_t stride = 1);

  int64_t count() const { return values.size(); }
  int64_t rank() const { return std::ssize(dims); }
  std::span<int64_t> at(int64_t entry) { return {indices.data() + entry * rank(), dims.size()}; }
  std::span<const int64_t> at(int64_t entry) const { return {indices.data() + entry * rank(), dims.size()}; }
  /// The entry's place in the dense tensor, inside which it must lie.
  int64_t offset(int64_t entry) const { return row_at(dims, at(entry)); }

  /// Keeps these entries, in this order.
  void keep(const Dims& entries);
  /// Into row-major order. Entries with equal coordinates keep theirs.
  void sort();
  /// The indices, the values and the dense shape.
  Arrays arrays() const;

  Dims indices;
  Array values;
  Dims dims;
};

void register_sparse_arithmetic_ops(OpRegistry& ops);

}  // namespace tracescope::inline engine
