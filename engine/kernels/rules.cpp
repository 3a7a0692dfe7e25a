#include "engine/kernels/rules.h"

#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {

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
  if (is_narrow(x.dtype())) return narrowed(summed(widened(x), widened(y)), x.dtype());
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

int64_t scalar_input(const KernelContext& context, size_t input) {
  require(context.inputs[input].size() == 1, "input {} must be a single number", input);
  return context.inputs[input].to_integers()[0];
}

void add_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count) {
  visit_number_type(to.dtype(), [&]<typename T>() {
    T* target = to.elements<T>().data() + to_offset;
    const T* source = from.elements<T>().data() + from_offset;
    for (int64_t index = 0; index < count; ++index) {
      target[index] = static_cast<T>(Wrapping<T>(target[index]) + Wrapping<T>(source[index]));
    }
  });
}

ValueInfos same_variable(const ShapeContext& context) {
  ValueInfo output = context.held(0).shape;
  output.held = context.held(0);
  return {output};
}

Arrays variable_if_wanted(const KernelContext& context) {
  return context.outputs.empty() ? Arrays() : Arrays{context.inputs[0]};
}

bool repeats_one_row(const Array& x, const Array& y, const Array& result) {
  if (x.size() != result.size() || y.size() < 2 || y.size() >= x.size()) return false;
  const auto first = std::ranges::find_if(y.dims(), [](int64_t dim) { return dim > 1; });
  return std::equal(first, y.dims().end(), result.dims().end() - (y.dims().end() - first));
}

void for_each_broadcast_run(const Array& x, const Array& y, const Array& result, bool in_parallel,
                            const BroadcastRun& apply) {
  const auto is_simple = [&](const Array& input) { return input.size() == result.size() || input.size() == 1; };
  const std::array<int64_t, 2> steps = {x.size() == 1 ? 0 : 1, y.size() == 1 ? 0 : 1};
  const int64_t grain = in_parallel ? kElementsPerTask : result.size();
  if (result.size() == 0) return;
  if (is_simple(x) && is_simple(y)) {
    if (result.size() <= grain) return apply(0, result.size(), {0, 0}, steps);
    return parallel_for(result.size(), grain, [&](int64_t begin, int64_t end) {
      apply(begin, end - begin, {begin * steps[0], begin * steps[1]}, steps);
    });
  }
  // Threads share out the first axis that is longer than 1.
  const Dims& dims = result.dims();
  const auto axis = std::ranges::find_if(dims, [](int64_t dim) { return dim > 1; }) - dims.begin();
  const int64_t row_size = result.size() / dims[axis];
  const std::array whole = {broadcast_view(x.dims(), dims.size()), broadcast_view(y.dims(), dims.size())};
  parallel_for(dims[axis], grain / row_size, [&](int64_t begin, int64_t end) {
    std::array views = whole;
    for (View& view : views) view.offset = begin * view.strides[axis];
    Dims part = dims;
    part[axis] = end - begin;
    int64_t offset = begin * row_size;
    for (Runs run(part, {views[0], views[1]}); run; offset += run.length(), run.next())
      apply(offset, run.length(), {run.offset(0), run.offset(1)}, {run.stride(0), run.stride(1)});
  });
}

}  // namespace tracescope::inline engine
