#include "engine/ops/rules.h"

namespace tracescope {

int64_t resolve_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

int64_t row_at(const Dims& dims, std::span<const int64_t> coordinates) {
  int64_t row = 0;
  for (size_t axis = 0; axis < coordinates.size(); ++axis)
    row = row * dims[axis] + checked_index(coordinates[axis], dims[axis]);
  return row;
}

int64_t merge_dims(int64_t first, int64_t second) {
  require(first < 0 || second < 0 || first == second, "dimensions must be equal, but are {} and {}", first, second);
  return std::max(first, second);
}

Shape merge_shapes(const Shape& first, const Shape& second) {
  auto merged = first.merged_with(second);
  if (!merged)
    fail(ErrorKind::kInvalidArgument, "shapes must be equal, but are {} and {}", first.to_string(), second.to_string());
  return *merged;
}

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  if (!first.has_rank() || !second.has_rank()) return Shape::unknown();
  Dims dims(std::max(first.rank(), second.rank()));
  for (int from_end = 1; from_end <= std::ssize(dims); ++from_end) {
    const int64_t left = from_end <= first.rank() ? first.dim(-from_end) : 1;
    const int64_t right = from_end <= second.rank() ? second.dim(-from_end) : 1;
    int64_t& dim = dims[dims.size() - from_end];
    if (left == 1 || right == 1) {
      dim = left == 1 ? right : left;
    } else if (left < 0 || right < 0) {
      dim = std::max(left, right) > 1 ? std::max(left, right) : kNone;
    } else {
      require(left == right, "incompatible shapes: the dimensions {} and {} cannot be broadcast", left, right);
      dim = left;
    }
  }
  return dims;
}

std::optional<std::pair<Dims, Dims>> stretched_axes(const Shape& first, const Shape& second) {
  if (!first.has_rank() || !second.has_rank()) return std::nullopt;
  const int rank = std::max(first.rank(), second.rank());
  std::pair<Dims, Dims> axes;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t left = rank - axis <= first.rank() ? first.dim(axis - rank) : 1;
    const int64_t right = rank - axis <= second.rank() ? second.dim(axis - rank) : 1;
    if ((left == 1) != (right == 1)) {
      (left == 1 ? axes.first : axes.second).push_back(axis);
    } else if (left == kNone || right == kNone) {
      return std::nullopt;
    }
  }
  return axes;
}

int64_t add_dims(int64_t first, int64_t second) {
  int64_t sum = kNone;
  require(first < 0 || second < 0 || !__builtin_add_overflow(first, second, &sum), "a dimension is too large");
  return sum;
}

int64_t multiply_dims(int64_t first, int64_t second) {
  if (first == 0 || second == 0) return 0;
  int64_t product = kNone;
  require(first < 0 || second < 0 || !__builtin_mul_overflow(first, second, &product), "a dimension is too large");
  return product;
}

Dims dims_between(const Dims& dims, int64_t begin, int64_t end) { return {dims.begin() + begin, dims.begin() + end}; }

int64_t count_between(const Dims& dims, int64_t begin, int64_t end) {
  return Shape(dims_between(dims, begin, end)).element_count();
}

Dims joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

ValueInfos same_as_first_input(const ShapeContext& context) { return {context.shape(0)}; }

ValueInfos broadcast_of_inputs(const ShapeContext& context) {
  Shape shape = context.shape(0);
  for (size_t input = 1; input < context.size(); ++input) shape = broadcast_shapes(shape, context.shape(input));
  return {shape};
}

ValueInfos same_for_all_inputs(const ShapeContext& context) {
  Shape shape = context.shape(0);
  for (size_t input = 1; input < context.size(); ++input) shape = merge_shapes(shape, context.shape(input));
  return {shape};
}

ValueInfos no_outputs(const ShapeContext& /*context*/) { return {}; }

ValueInfos scalar_output(const ShapeContext& /*context*/) { return {Shape()}; }

Arrays reshape_kernel(const KernelContext& context) { return {context.inputs[0].reshaped(context.output_dims())}; }

Arrays pass_through(const KernelContext& context) { return {context.inputs[0]}; }

Array summed(const Array& x, const Array& y) {
  require(x.type() == y.type(), "{} and {} cannot be added", x.type().to_string(), y.type().to_string());
  Array sum(x.dtype(), x.shape());
  visit_number_type(x.dtype(), [&]<typename T>() {
    broadcast_apply<T, T>(x, y, sum, [](T a, T b) { return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b)); });
  });
  return sum;
}

int64_t checked_index(int64_t index, int64_t size) {
  require(index >= 0 && index < size, "the index {} is not in [0, {})", index, size);
  return index;
}

void require_channels_last(const Attrs& attrs) {
  if (attrs.get<std::string>("data_format") != "NHWC") fail(ErrorKind::kUnsupported, "data formats other than NHWC");
}

}  // namespace tracescope
