// Ragged tensors, and counting into bins.

#include <cmath>
#include <numeric>

#include "engine/kernels/rules.h"
#include "engine/kernels/text/row_splits.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// The shape of one of a ragged tensor's flat values.
Shape ragged_item_shape(const Shape& values) {
  require(values.rank() != 0, "the values of a ragged tensor cannot be a scalar");
  return values.has_rank() ? Shape(dims_between(values.dims(), 1, values.rank())) : values;
}

/// Each level of splits divides the rows of the next, and the last divides `value_count` values.
std::vector<Dims> checked_nested_splits(std::span<const Array> levels, int64_t value_count) {
  std::vector<Dims> nested(levels.size());
  for (size_t level = levels.size(); level-- > 0;) {
    nested[level] = checked_splits(levels[level], value_count);
    value_count = levels[level].size() - 1;
  }
  return nested;
}

/// The row that each value is in.
Dims rows_of_values(const Dims& splits) {
  Dims rows;
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) rows.resize(splits[row + 1], row);
  return rows;
}

/// RaggedTensorToTensor's inputs from the fourth on, as the row that each item of each level is in.
struct RaggedPartitions {
  static constexpr size_t kFirstInput = 3;

  static size_t ragged_rank(const ShapeContext& context) {
    const auto kinds = context.attrs.list<std::string>("row_partition_types");
    require(kinds.size() == context.size() - kFirstInput && !kinds.empty(), "it needs a type for each row partition");
    const bool starts_with_size = kinds[0] == "FIRST_DIM_SIZE";
    for (size_t level = starts_with_size ? 1 : 0; level < kinds.size(); ++level) {
      if (kinds[level] != "ROW_SPLITS" && (kinds[level] != "VALUE_ROWIDS" || level == 0))
        fail(ErrorKind::kUnsupported, "RaggedTensorToTensor with these `row_partition_types`");
    }
    require(kinds.size() > 1 || !starts_with_size, "it has no row partition");
    return kinds.size() - (starts_with_size ? 1 : 0);
  }

  /// kNone if it is not known yet. The partition types must have passed `ragged_rank`.
  static int64_t outer_row_count(const ShapeContext& context) {
    if (context.attrs.list<std::string>("row_partition_types")[0] == "ROW_SPLITS")
      return std::max(context.with_rank(kFirstInput, 1).dim(0) - 1, kNone);
    return std::max(context.integer(kFirstInput).value_or(kNone), kNone);
  }

  /// The inputs' values must be known.
  explicit RaggedPartitions(const ShapeContext& context) : rows(ragged_rank(context)), extents(rows.size() + 1) {
    const auto kinds = context.attrs.list<std::string>("row_partition_types");
    const size_t skipped = kinds.size() - rows.size();
    const auto partition = [&](size_t level) { return *context.constant(kFirstInput + skipped + level); };
    const auto item_count = [&](size_t level) {
      if (level == rows.size()) return context.shape(1).dim(0);
      // The items of the level above are this level's rows, whose number only splits tell.
      return kinds[skipped + level] == "ROW_SPLITS" ? partition(level).size() - 1 : kNone;
    };
    extents[0] = outer_row_count(context);
    require(extents[0] >= 0, "the number of rows cannot be negative");
    int64_t row_count = extents[0];
    for (size_t level = 0; level < rows.size(); ++level) {
      const Array given = partition(level);
      const Dims numbers = given.to_integers();
      const int64_t items = item_count(level + 1);
      if (kinds[skipped + level] == "ROW_SPLITS") {
        const int64_t limit = items != kNone ? items : numbers.empty() ? 0 : numbers.back();
        // An Array, for its limit on size.
        const Array affordable(DType::kInt64, {limit});
        rows[level] = rows_of_values(checked_splits(given, limit));
      } else {
        require(given.rank() == 1 && std::ranges::is_sorted(numbers), "row ids must be a vector that does not fall");
        require(items == kNone || items == given.size(), "there are {} row ids for {} items", given.size(), items);
        rows[level] = numbers;
      }
      for (int64_t index = 0, position = 0; index < std::ssize(rows[level]); ++index) {
        checked_index(rows[level][index], row_count);
        position = index > 0 && rows[level][index] == rows[level][index - 1] ? position + 1 : 0;
        extents[level + 1] = std::max(extents[level + 1], position + 1);
      }
      row_count = std::ssize(rows[level]);
    }
  }

  std::vector<Dims> rows;
  Dims extents;  ///< The number of outermost rows, and then the longest row of each level.
};

ValueInfos ragged_to_dense_shape(const ShapeContext& context) {
  const size_t ragged_rank = RaggedPartitions::ragged_rank(context);
  const Shape item = ragged_item_shape(context.shape(1));
  // A scalar stands for an unknown rank.
  Shape shape = context.shape(0).rank() == 1 ? context.as_shape(0) : Shape::unknown();
  require(context.shape(0).rank() <= 1, "the shape must be a vector");
  if (!item.has_rank()) return {shape};
  shape = merge_shapes(shape, joined(Dims(ragged_rank + 1, kNone), item.dims()));
  require(context.shape(2).rank() <= item.rank(), "the default value has more axes than one of the values");
  Dims dims = shape.dims();
  if (dims[0] == kNone) dims[0] = RaggedPartitions::outer_row_count(context);
  if (!context.is_running()) return {Shape(dims)};
  require(broadcast_shapes(context.shape(2), item) == item, "the default value does not fit one of the values");
  const Dims extents = RaggedPartitions(context).extents;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (dims[axis] == kNone) dims[axis] = extents[axis];
  }
  return {Shape(dims)};
}

Arrays ragged_to_dense_kernel(const KernelContext& context) {
  const Dims& dims = context.output_dims();
  const Array& fallback = context.inputs[2];
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  copy_box(result, dense_view(dims), fallback, broadcast_view(fallback.dims(), dims.size()), dims);
  const RaggedPartitions partitions(ShapeContext(context.attrs, context.inputs));
  // Where each item of a level goes among the result's boxes of that depth, or kNone if it is cut off.
  Dims places;
  for (size_t level = 0; level < partitions.rows.size(); ++level) {
    const Dims& rows = partitions.rows[level];
    Dims inner(rows.size());
    for (int64_t index = 0, position = 0; index < std::ssize(rows); ++index) {
      position = index > 0 && rows[index] == rows[index - 1] ? position + 1 : 0;
      const int64_t outer = level > 0 ? places[rows[index]] : rows[index] < dims[0] ? rows[index] : kNone;
      inner[index] = outer != kNone && position < dims[level + 1] ? outer * dims[level + 1] + position : kNone;
    }
    places = std::move(inner);
  }
  const int64_t width = count_between(dims, std::ssize(partitions.extents), std::ssize(dims));
  for (int64_t index = 0; index < std::ssize(places); ++index) {
    if (places[index] != kNone) copy_run(result, places[index] * width, context.inputs[1], index * width, width);
  }
  return {result};
}

ValueInfos ragged_to_sparse_shape(const ShapeContext& context) {
  const Shape& values = context.shape(context.size() - 1);
  const Shape item = ragged_item_shape(values);
  return sparse_triple_shapes(item.has_rank() ? static_cast<int64_t>(context.size()) + item.rank() : kNone,
                              values.element_count());
}

Arrays ragged_to_sparse_kernel(const KernelContext& context) {
  const Array& values = context.inputs.back();
  const auto nested = checked_nested_splits(context.inputs.first(context.inputs.size() - 1), values.dims()[0]);
  Dims dims = {std::ssize(nested[0]) - 1};
  for (const Dims& splits : nested) {
    Dims lengths(splits.size());
    std::adjacent_difference(splits.begin(), splits.end(), lengths.begin());
    dims.push_back(std::ranges::max(lengths));
  }
  dims = joined(dims, ragged_item_shape(values.shape()).dims());
  Array indices = context.allocate();
  for (int64_t element = 0; element < values.size(); ++element) {
    const auto index = indices.elements<int64_t>().subspan(element * dims.size(), dims.size());
    int64_t item = element;
    for (size_t axis = dims.size() - 1; axis > nested.size(); item /= dims[axis--]) index[axis] = item % dims[axis];
    for (size_t level = nested.size(); level-- > 0;) {
      const auto row = std::ranges::upper_bound(nested[level], item) - 1;
      index[level + 1] = item - *row;
      item = row - nested[level].begin();
    }
    index[0] = item;
  }
  return {indices, values.reshaped({values.size()}), Array::of(dims)};
}

/// What RaggedGather picks: the splits of each level, and the positions of the flat values.
struct RaggedSelection {
  /// The inputs' values must be known.
  explicit RaggedSelection(const ShapeContext& context) {
    Arrays levels;
    for (size_t input = 0; input + 2 < context.size(); ++input) levels.push_back(*context.constant(input));
    const auto source = checked_nested_splits(levels, context.shape(levels.size()).dim(0));
    const Array& indices = *context.constant(context.size() - 1);
    for (int axis = 1; axis < indices.rank(); ++axis) {
      Array even(DType::kInt64, {add_dims(count_between(indices.dims(), 0, axis), 1)});
      for (int64_t row = 0; int64_t & split : even.elements<int64_t>()) split = row++ * indices.dims()[axis];
      splits.push_back(even.to_integers());
    }
    for (const int64_t index : indices.to_integers())
      stretches.emplace_back(checked_index(index, std::ssize(source[0]) - 1), index + 1);
    for (const Dims& level : source) {
      Dims& picked = splits.emplace_back(1, 0);
      for (auto& [begin, end] : stretches) {
        for (int64_t row = begin; row < end; ++row)
          picked.push_back(add_dims(picked.back(), level[row + 1] - level[row]));
        require(std::ssize(picked) <= kMaxArrayBytes / 8, "the result is larger than the limit for one tensor");
        begin = level[begin];
        end = level[end];
      }
    }
  }

  std::vector<Dims> splits;
  std::vector<std::pair<int64_t, int64_t>> stretches;
};

ValueInfos ragged_gather_shape(const ShapeContext& context) {
  constexpr int64_t kDeepest = 254;
  const int64_t source_rank = static_cast<int64_t>(context.size()) - 2;
  const int64_t rank = context.attrs.get<int64_t>("OUTPUT_RAGGED_RANK");
  require(rank >= source_rank && rank <= kDeepest, "`OUTPUT_RAGGED_RANK` cannot be {}", rank);
  context.with_rank(context.size() - 1, static_cast<int>(rank - source_rank + 1));
  const Shape item = ragged_item_shape(context.shape(source_rank));
  const int64_t count = context.is_running() ? RaggedSelection(context).splits.back().back() : kNone;
  ValueInfos outputs(rank, Shape{kNone});
  outputs.emplace_back(item.has_rank() ? Shape(joined({count}, item.dims())) : item);
  return outputs;
}

Arrays ragged_gather_kernel(const KernelContext& context) {
  const RaggedSelection selection(ShapeContext(context.attrs, context.inputs));
  Arrays results;
  for (const Dims& splits : selection.splits) results.push_back(splits_output(context, results.size(), splits));
  Array& values = results.emplace_back(context.allocate(results.size()));
  if (values.size() == 0) return results;
  const int64_t width = values.size() / values.dims()[0];
  for (int64_t row = 0; const auto& [begin, end] : selection.stretches) {
    copy_run(values, row * width, context.inputs[context.inputs.size() - 2], begin * width, (end - begin) * width);
    row += end - begin;
  }
  return results;
}

template <typename T>
T element_or_scalar(const Array& array, int64_t index) {
  return array.elements<T>()[array.rank() == 0 ? 0 : index];
}

template <typename T>
int64_t ragged_range_length(T start, T limit, T delta) {
  require(delta != 0, "a delta cannot be 0");
  if (delta > 0 ? limit < start : limit > start) return 0;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](int64_t from, int64_t to) {
      return static_cast<uint64_t>(std::max(from, to)) - std::min(from, to);
    };
    const uint64_t length = start == limit ? 0 : (distance(start, limit) - 1) / distance(0, delta) + 1;
    require(length <= kMaxArrayBytes, "a range is too long");
    return static_cast<int64_t>(length);
  } else {
    const T length = std::ceil(std::abs((limit - start) / delta));
    require(length <= static_cast<T>(kMaxArrayBytes), "a range is too long");
    return static_cast<int64_t>(length);
  }
}

Dims ragged_range_splits(const Array& starts, const Array& limits, const Array& deltas, int64_t rows) {
  if (!is_element_type(starts.dtype())) fail(ErrorKind::kUnsupported, "RaggedRange of {}", dtype_name(starts.dtype()));
  Dims splits = {0};
  visit_number_type(starts.dtype(), [&]<typename T>() {
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t length = ragged_range_length(element_or_scalar<T>(starts, row), element_or_scalar<T>(limits, row),
                                                 element_or_scalar<T>(deltas, row));
      splits.push_back(add_dims(splits.back(), length));
    }
  });
  return splits;
}

ValueInfos ragged_range_shape(const ShapeContext& context) {
  std::optional<int64_t> rows;
  for (size_t input = 0; input < context.size(); ++input) {
    if (context.shape(input).rank() != 0) rows = merge_dims(rows.value_or(kNone), context.with_rank(input, 1).dim(0));
  }
  const Shape splits = {add_dims(rows.value_or(1), 1)};
  if (!context.is_running()) return {splits, Shape{kNone}};
  return {splits,
          Shape{ragged_range_splits(*context.constant(0), *context.constant(1), *context.constant(2), rows.value_or(1))
                    .back()}};
}

Arrays ragged_range_kernel(const KernelContext& context) {
  const int64_t rows = context.output_dims()[0] - 1;
  const Dims splits = ragged_range_splits(context.inputs[0], context.inputs[1], context.inputs[2], rows);
  Array values = context.allocate(1);
  visit_number_type(values.dtype(), [&]<typename T>() {
    for (int64_t row = 0; row < rows; ++row) {
      // TensorFlow adds up the deltas, so rounding errors add up too.
      T value = element_or_scalar<T>(context.inputs[0], row);
      for (int64_t index = splits[row]; index < splits[row + 1]; ++index) {
        values.elements<T>()[index] = value;
        value += element_or_scalar<T>(context.inputs[2], row);
      }
    }
  });
  return {splits_output(context, 0, splits), values};
}

/// The weights are the last input of each op that counts. Without any, each value counts 1.
void count_into_places(const KernelContext& context, const Array& values, const Dims& places, Array& counts) {
  const Array& weights = context.inputs.back();
  require(weights.size() == 0 || weights.shape() == values.shape(),
          "the weights must be empty or shaped like the values");
  const bool* binary_output = context.attrs.find_as<bool>("binary_output");
  const bool is_binary = binary_output != nullptr && *binary_output;
  visit_number_type(counts.dtype(), [&]<typename T>() {
    for (size_t index = 0; index < places.size(); ++index) {
      if (places[index] == kNone) continue;
      T& count = counts.elements<T>()[places[index]];
      count = static_cast<T>(is_binary ? 1 : count + (weights.size() == 0 ? 1 : weights.elements<T>()[index]));
    }
  });
}

Dims countable_values(const Array& values) {
  Dims numbers = values.to_integers();
  for (const int64_t number : numbers) require(number >= 0, "the negative value {} cannot be counted", number);
  return numbers;
}

/// The row of each element of a matrix. Any other tensor is one row.
Dims rows_of_elements(const Array& values) {
  Dims rows(values.size());
  for (int64_t index = 0; values.rank() == 2 && index < values.size(); ++index) rows[index] = index / values.dims()[1];
  return rows;
}

/// Values beyond the last bin are left out.
Arrays counted_in_bins(const KernelContext& context, const Array& values, const Dims& rows) {
  Array counts = context.allocate();
  const int64_t bins = counts.dims().back();
  Dims places = countable_values(values);
  for (size_t index = 0; index < places.size(); ++index)
    places[index] = places[index] < bins ? rows[index] * bins + places[index] : kNone;
  count_into_places(context, values, places, counts);
  return {counts};
}

/// The size is the input before the weights.
int64_t bin_count(const ShapeContext& context) {
  context.with_rank(context.size() - 2, 0);
  const auto size = context.integer(context.size() - 2);
  require(size.value_or(0) >= 0, "the number of bins cannot be negative");
  return size.value_or(kNone);
}

ValueInfos bincount_shape(const ShapeContext& context) { return {Shape{bin_count(context)}}; }

Arrays bincount_kernel(const KernelContext& context) {
  return counted_in_bins(context, context.inputs[0], Dims(context.inputs[0].size()));
}

ValueInfos dense_bincount_shape(const ShapeContext& context) {
  const Shape& values = context.shape(0);
  require(values.rank() <= 2, "the values must have at most two axes");
  if (!values.has_rank()) return {values};
  return {values.rank() == 2 ? Shape{values.dim(0), bin_count(context)} : Shape{bin_count(context)}};
}

Arrays dense_bincount_kernel(const KernelContext& context) {
  return counted_in_bins(context, context.inputs[0], rows_of_elements(context.inputs[0]));
}

ValueInfos ragged_bincount_shape(const ShapeContext& context) {
  const int64_t splits = context.with_rank(0, 1).dim(0);
  require(splits != 0, "the row splits are empty");
  return {Shape{splits == kNone ? kNone : splits - 1, bin_count(context)}};
}

Arrays ragged_bincount_kernel(const KernelContext& context) {
  const Array& values = context.inputs[1];
  return counted_in_bins(context, values, rows_of_values(checked_splits(context.inputs[0], values.size())));
}

ValueInfos sparse_bincount_shape(const ShapeContext& context) {
  const int64_t rank = context.with_rank(2, 1).dim(0);
  if (rank == kNone) return {Shape::unknown()};
  require(rank == 1 || rank == 2, "the values must have one axis or two");
  merge_shapes(context.shape(0), {context.with_rank(1, 1).dim(0), rank});
  return {rank == 2 ? Shape{context.as_shape(2).dim(0), bin_count(context)} : Shape{bin_count(context)}};
}

Arrays sparse_bincount_kernel(const KernelContext& context) {
  Dims rows(context.inputs[1].size());
  for (size_t index = 0; context.output_dims().size() == 2 && index < rows.size(); ++index)
    rows[index] = checked_index(context.inputs[0].elements<int64_t>()[2 * index], context.output_dims()[0]);
  return counted_in_bins(context, context.inputs[1], rows);
}

/// The counts as a sparse matrix, or without a `row_count` as a sparse vector.
Arrays counted_sparsely(const KernelContext& context, const Array& values, const Dims& rows,
                        std::optional<int64_t> row_count) {
  const int64_t limit = context.attrs.get<int64_t>("maxlength");
  const Dims numbers = countable_values(values);
  std::map<std::pair<int64_t, int64_t>, int64_t> cells;
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (limit < 0 || numbers[index] < limit) cells[{rows[index], numbers[index]}];
  }
  int64_t width = std::max<int64_t>(context.attrs.get<int64_t>("minlength"), 1);
  Dims indices;
  for (int64_t count = 0; auto& [cell, place] : cells) {
    place = count++;
    width = std::max(width, add_dims(cell.second, 1));
    if (row_count) indices.push_back(cell.first);
    indices.push_back(cell.second);
  }
  Dims places;
  for (size_t index = 0; index < numbers.size(); ++index) {
    const auto cell = cells.find({rows[index], numbers[index]});
    places.push_back(cell != cells.end() ? cell->second : kNone);
  }
  Array counts(context.outputs[1].type.dtype, {std::ssize(cells)});
  count_into_places(context, values, places, counts);
  Dims dims = {limit < 0 ? width : limit};
  if (row_count) dims.insert(dims.begin(), *row_count);
  return {Array::of(indices, {counts.size(), std::ssize(dims)}), counts, Array::of(dims)};
}

ValueInfos dense_sparse_count_shape(const ShapeContext& context) {
  const int rank = context.shape(0).rank();
  require(rank != 0 && rank <= 2, "the values must have one axis or two");
  return sparse_triple_shapes(rank);
}

Arrays dense_sparse_count_kernel(const KernelContext& context) {
  const Array& values = context.inputs[0];
  return counted_sparsely(context, values, rows_of_elements(values),
                          values.rank() == 2 ? std::optional(values.dims()[0]) : std::nullopt);
}

ValueInfos ragged_sparse_count_shape(const ShapeContext& context) {
  context.with_rank(1, 1);
  return sparse_triple_shapes(2);
}

Arrays ragged_sparse_count_kernel(const KernelContext& context) {
  const Dims splits = checked_splits(context.inputs[0], context.inputs[1].size());
  return counted_sparsely(context, context.inputs[1], rows_of_values(splits), std::ssize(splits) - 1);
}

Arrays bucketize_kernel(const KernelContext& context) {
  const auto boundaries = context.attrs.list<float>("boundaries");
  require(std::ranges::is_sorted(boundaries), "`boundaries` must be sorted");
  Array result = context.allocate_unset();
  visit_number_type(context.inputs[0].dtype(), [&]<typename T>() {
    // As in TensorFlow, integers are compared as float32.
    using Compared = std::common_type_t<T, float>;
    map_elements<T, int32_t>(context.inputs[0], result, [&](T value) {
      return std::upper_bound(boundaries.begin(), boundaries.end(), static_cast<Compared>(value)) - boundaries.begin();
    });
  });
  return {result};
}

}  // namespace

void register_ragged_ops(OpRegistry& ops) {
  ops["RaggedTensorToTensor"] = {ragged_to_dense_shape, ragged_to_dense_kernel};
  ops["RaggedTensorToSparse"] = {ragged_to_sparse_shape, ragged_to_sparse_kernel};
  ops["RaggedGather"] = {ragged_gather_shape, ragged_gather_kernel};
  ops["RaggedRange"] = {ragged_range_shape, ragged_range_kernel};
  ops["Bincount"] = {bincount_shape, bincount_kernel};
  ops["DenseBincount"] = {dense_bincount_shape, dense_bincount_kernel};
  ops["RaggedBincount"] = {ragged_bincount_shape, ragged_bincount_kernel};
  ops["SparseBincount"] = {sparse_bincount_shape, sparse_bincount_kernel};
  ops["DenseCountSparseOutput"] = {dense_sparse_count_shape, dense_sparse_count_kernel};
  ops["RaggedCountSparseOutput"] = {ragged_sparse_count_shape, ragged_sparse_count_kernel};
  ops["Bucketize"] = {same_as_first_input, bucketize_kernel};
}

}  // namespace tracescope::inline engine
