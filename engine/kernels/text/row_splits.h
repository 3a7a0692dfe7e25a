#pragma once

// Rows of different lengths lie one after another in a flat tensor. Their "splits" are the positions at which they
// begin, followed by the end of the last. All of these throw EngineError.

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// The elements of `splits`, which must run from 0 to `value_count` and never fall.
Dims checked_splits(const Array& splits, int64_t value_count);

/// Splits as the output at `port`, which is int32 or int64.
Array splits_output(const KernelContext& context, size_t port, const Dims& splits);

/// The indices, values and dense shape of the sparse matrix that has these rows, each starting in column 0.
Arrays rows_as_sparse(const Array& values, const Dims& splits);
/// The shapes of those three, for a sparse tensor of this rank.
ValueInfos sparse_triple_shapes(int64_t rank, int64_t value_count = kNone);

}  // namespace tracescope::inline engine
