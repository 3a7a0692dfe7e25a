#include "engine/kernels/text/row_splits.h"

#include <limits>

namespace tracescope::inline engine {

Dims checked_splits(const Array& splits, int64_t value_count) {
  require(splits.rank() == 1 && splits.size() > 0, "row splits must be a vector with at least one element");
  Dims positions = splits.to_integers();
  require(positions.front() == 0, "row splits must start at 0, not {}", positions.front());
  require(std::ranges::is_sorted(positions), "row splits must not fall");
  require(positions.back() == value_count, "row splits must end at {}, not {}", value_count, positions.back());
  return positions;
}

Array splits_output(const KernelContext& context, size_t port, const Dims& splits) {
  const DType dtype = context.outputs[port].type.dtype;
  require(dtype == DType::kInt64 || (dtype == DType::kInt32 && splits.back() <= std::numeric_limits<int32_t>::max()),
          "the row splits do not fit in {}", dtype_name(dtype));
  return Array::of(splits).converted(dtype);
}

Arrays rows_as_sparse(const Array& values, const Dims& splits) {
  Array indices(DType::kInt64, {values.size(), 2});
  const auto cells = indices.elements<int64_t>();
  const int64_t rows = std::ssize(splits) - 1;
  int64_t longest = 0;
  for (int64_t row = 0; row < rows; ++row) {
    longest = std::max(longest, splits[row + 1] - splits[row]);
    for (int64_t index = splits[row]; index < splits[row + 1]; ++index) {
      cells[2 * index] = row;
      cells[2 * index + 1] = index - splits[row];
    }
  }
  return {indices, values, Array::of(Dims{rows, longest})};
}

ValueInfos sparse_triple_shapes(int64_t rank, int64_t value_count) {
  return {Shape{value_count, rank}, Shape{value_count}, Shape{rank}};
}

}  // namespace tracescope::inline engine
