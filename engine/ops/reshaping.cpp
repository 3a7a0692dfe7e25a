// Ops that report, change or repeat a tensor's shape.

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"

namespace tracescope {
namespace {

Arrays pass_through(const KernelContext& context) { return {context.inputs[0]}; }

ValueInfos identity_shape(const ShapeContext& context) {
  ValueInfo output = context.shape(0);
  output.held = context.held(0);
  if (!context.is_running()) output.partial = context.partial(0);
  return {output};
}

ValueInfos ensure_shape_shape(const ShapeContext& context) {
  return {merge_shapes(context.shape(0), context.attrs.get<Shape>("shape"))};
}

ValueInfos shape_shape(const ShapeContext& context) {
  ValueInfo output = Shape{context.shape(0).rank()};
  if (context.shape(0).has_rank()) output.partial = context.shape(0).dims();
  return {output};
}

ValueInfos known_scalar(int64_t value) {
  ValueInfo output = Shape();
  output.partial = {value};
  return {output};
}

/// For ops whose shape rule has already worked out the answer.
Arrays partial_kernel(const KernelContext& context) {
  const ValueInfo& output = context.outputs[0];
  return {Array::of(output.partial.value_or(Dims()), output.type.shape).converted(output.type.dtype)};
}

ValueInfos reshape_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const Shape wanted = context.as_shape(1);
  if (!wanted.has_rank() || !input.has_rank()) return {wanted};
  Dims dims = wanted.dims();
  const auto unknown_count = std::ranges::count(dims, kNone);
  require(unknown_count <= 1 || !context.is_running(), "only one dimension may be -1");
  const int64_t count = input.element_count();
  if (count == kNone || unknown_count > 1) return {wanted};

  int64_t known = 1;
  for (const int64_t dim : dims) known = multiply_dims(known, dim == kNone ? 1 : dim);
  const bool fits = unknown_count == 0 || known == 0 ? known == count : count % known == 0;
  if (!fits) fail(ErrorKind::kInvalidArgument, "cannot reshape {} elements to {}", count, wanted.to_string());
  std::ranges::replace(dims, kNone, known > 0 ? count / known : 0);
  return {Shape(dims)};
}

ValueInfos expand_dims_shape(const ShapeContext& context) {
  const auto axis = context.integer(1);
  if (!axis || !context.shape(0).has_rank()) return {Shape::unknown()};
  Dims dims = context.shape(0).dims();
  dims.insert(dims.begin() + resolve_axis(*axis, std::ssize(dims) + 1), 1);
  return {Shape(dims)};
}

ValueInfos squeeze_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  Dims axes = context.attrs.list<int64_t>("squeeze_dims");
  if (!input.has_rank() || (axes.empty() && !input.is_fully_defined())) return {Shape::unknown()};
  for (int64_t& axis : axes) axis = resolve_axis(axis, input.rank());
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t dim = input.dim(axis);
    const bool is_removed = axes.empty() ? dim == 1 : std::ranges::count(axes, axis) > 0;
    require(!is_removed || dim == 1 || dim == kNone, "cannot squeeze axis {}, whose size is {}", axis, dim);
    if (!is_removed) dims.push_back(dim);
  }
  return {Shape(dims)};
}

Dims resolve_permutation(Dims permutation) {
  std::vector<bool> seen(permutation.size());
  for (int64_t& axis : permutation) {
    axis = resolve_axis(axis, std::ssize(permutation));
    require(!seen[axis], "the permutation repeats axis {}", axis);
    seen[axis] = true;
  }
  return permutation;
}

ValueInfos transpose_shape(const ShapeContext& context) {
  const int64_t rank = merge_dims(context.shape(0).rank(), context.with_rank(1, 1).dim(0));
  const auto permutation = context.integers(1);
  if (rank == kNone) return {Shape::unknown()};
  if (!permutation) return {Shape::of_rank(rank)};
  Dims dims;
  for (const int64_t axis : resolve_permutation(*permutation)) dims.push_back(context.shape(0).dim(axis));
  return {Shape(dims)};
}

Arrays transpose_kernel(const KernelContext& context) {
  return {transposed(context.inputs[0], resolve_permutation(context.inputs[1].to_integers()))};
}

ValueInfos broadcast_to_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const Shape wanted = context.as_shape(1);
  if (!wanted.has_rank() || !input.has_rank()) return {wanted};
  require(input.rank() <= wanted.rank(), "cannot broadcast to a lower rank");
  Dims dims = wanted.dims();
  for (int from_end = 1; from_end <= input.rank(); ++from_end) {
    int64_t& dim = dims[dims.size() - from_end];
    require(dim != kNone || !context.is_running(), "a dimension cannot be -1");
    if (input.dim(-from_end) != 1) dim = merge_dims(dim, input.dim(-from_end));
  }
  return {Shape(dims)};
}

Arrays broadcast_to_kernel(const KernelContext& context) {
  const Dims& dims = context.output_dims();
  return {extract_box(context.inputs[0], broadcast_view(context.inputs[0].dims(), dims.size()), dims)};
}

ValueInfos tile_shape(const ShapeContext& context) {
  const Shape multiples = context.as_shape(1);
  const int64_t rank = merge_dims(context.shape(0).rank(), multiples.rank());
  if (rank == kNone) return {Shape::unknown()};
  Dims dims;
  for (int axis = 0; axis < rank; ++axis)
    dims.push_back(multiply_dims(context.shape(0).dim(axis), multiples.dim(axis)));
  return {Shape(dims)};
}

Arrays tile_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const Dims multiples = context.inputs[1].to_integers();
  const View whole = dense_view(input.dims());
  View view;
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    dims.insert(dims.end(), {multiples[axis], input.dims()[axis]});
    view.strides.insert(view.strides.end(), {0, whole.strides[axis]});
  }
  return {extract_box(input, view, dims).reshaped(context.output_dims())};
}

Arrays reverse_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  View view = dense_view(input.dims());
  for (const int64_t given : context.inputs[1].to_integers()) {
    const int64_t axis = resolve_axis(given, input.rank());
    require(view.strides[axis] >= 0, "axis {} is given twice", axis);
    view.offset += (input.dims()[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return {extract_box(input, view, input.dims())};
}

}  // namespace

void register_reshaping_ops(OpRegistry& ops) {
  ops["Identity"] = {identity_shape, pass_through};
  ops["StopGradient"] = {same_as_first_input, pass_through};
  ops["EnsureShape"] = {ensure_shape_shape, pass_through};
  ops["Shape"] = {shape_shape, partial_kernel};
  ops["Size"] = {[](const ShapeContext& context) { return known_scalar(context.shape(0).element_count()); },
                 partial_kernel};
  ops["Rank"] = {[](const ShapeContext& context) { return known_scalar(context.shape(0).rank()); }, partial_kernel};
  ops["Reshape"] = {reshape_shape, reshape_kernel};
  ops["ExpandDims"] = {expand_dims_shape, reshape_kernel};
  ops["Squeeze"] = {squeeze_shape, reshape_kernel};
  ops["Transpose"] = {transpose_shape, transpose_kernel};
  ops["BroadcastTo"] = {broadcast_to_shape, broadcast_to_kernel};
  ops["Tile"] = {tile_shape, tile_kernel};
  ops["ReverseV2"] = {same_as_first_input, reverse_kernel};
}

Tensor shape_of(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "Shape");
  const Tensor input = convert(x);
  if (input.shape().is_fully_defined()) return constant(input.shape().dims(), dtype, {}, scope.name());
  return op("Shape", {input}, Attrs().set("out_type", dtype), scope.name());
}

Tensor size_of(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "Size");
  const Tensor input = convert(x);
  const Shape shape = input.shape();
  const int64_t count = std::ranges::count(shape.dims(), 0) > 0 ? 0 : shape.element_count();
  if (count != kNone) return constant(count, dtype, {}, scope.name());
  return op("Size", {input}, Attrs().set("out_type", dtype), scope.name());
}

Tensor rank_of(const Operand& x, Name name) {
  const NameScope scope(name, "Rank");
  const Tensor input = convert(x);
  if (input.shape().has_rank()) return constant(input.shape().rank(), DType::kInt32, {}, scope.name());
  return op("Rank", {input}, {}, scope.name());
}

Tensor transpose(const Operand& x, const Operand& permutation, Name name) {
  const NameScope scope(name, "transpose");
  const Operand input = x.is_literal() || x.is_list() ? convert(x, {.name = "a"}) : x;
  if (permutation.exists()) return op("Transpose", {input, permutation}, {}, scope.name());
  if (!input.shape().has_rank()) {
    return op("Transpose", {input, op("Range", {op("Rank", {input}) - 1, -1, -1})}, {}, scope.name());
  }
  Dims reversed;
  for (int axis = input.shape().rank(); axis-- > 0;) reversed.push_back(axis);
  return op("Transpose", {input, reversed}, {}, scope.name());
}

}  // namespace tracescope
