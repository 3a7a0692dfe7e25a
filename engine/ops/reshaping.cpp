// Ops that change or repeat a tensor's shape.

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos identity_shape(const ShapeContext& context) {
  ValueInfo output = context.passed_on(0);
  if (!context.is_running()) output.partial = context.partial(0);
  return {output};
}

ValueInfos ensure_shape_shape(const ShapeContext& context) {
  return {merge_shapes(context.shape(0), context.attrs.get<Shape>("shape"))};
}

/// What -1 stands for in a shape that also has a 0: the zeros on both sides are left out of the count.
int64_t size_beside_zeros(const Dims& input, const Dims& wanted) {
  const auto product = [](const Dims& dims) {
    int64_t total = 1;
    for (const int64_t dim : dims) total = multiply_dims(total, std::max<int64_t>(dim, 1));
    return total;
  };
  return std::ranges::count(wanted, kNone) > 0 ? product(input) / product(wanted) : 0;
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
  std::ranges::replace(dims, kNone, known > 0 ? count / known : size_beside_zeros(input.dims(), dims));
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
  context.with_rank(1, 1);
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
  if (input.rank() == 0 || input.size() == 0) return {input};
  require(context.inputs[1].rank() == 1, "the axes must be a vector");
  View view = dense_view(input.dims());
  for (const int64_t given : context.inputs[1].to_integers()) {
    const int64_t axis = resolve_axis(given, input.rank());
    require(view.strides[axis] >= 0, "axis {} is given twice", axis);
    view.offset += (input.dims()[axis] - 1) * view.strides[axis];
    view.strides[axis] *= -1;
  }
  return {extract_box(input, view, input.dims())};
}

ValueInfos identities_shape(const ShapeContext& context) {
  ValueInfos outputs;
  for (size_t input = 0; input < context.size(); ++input) outputs.push_back(context.passed_on(input));
  return outputs;
}

Arrays invert_permutation_kernel(const KernelContext& context) {
  const Dims permutation = context.inputs[0].to_integers();
  require(resolve_permutation(permutation) == permutation, "the permutation must not hold negative numbers");
  Dims inverse(permutation.size());
  for (int64_t place = 0; place < std::ssize(permutation); ++place) inverse[permutation[place]] = place;
  return {Array::of(inverse).converted(context.inputs[0].dtype())};
}

Tensors input_shaped_gradient(const GradientContext& context) {
  return {reshape(context.gradient(), shape_of(context.inputs[0]))};
}

Tensors reshape_gradient(const GradientContext& context) {
  const Dims dims = context.inputs[0].shape().dims();
  // One unknown size can be left for the op to work out, which spares keeping the input alive.
  const bool is_implied = std::ranges::count(dims, kNone) == 1 && std::ranges::count(dims, 0) == 0;
  return is_implied ? Tensors{reshape(context.gradient(), dims)} : input_shaped_gradient(context);
}

Tensors transpose_gradient(const GradientContext& context) {
  return {transpose(context.gradient(), op("InvertPermutation", {context.inputs[1]}))};
}

Tensors broadcast_to_gradient(const GradientContext& context) {
  Tensor wide_shape = context.inputs[1];
  const Tensor own_shape = shape_of(context.inputs[0], wide_shape.dtype());
  if (wide_shape.is_symbolic() && wide_shape.constant() != nullptr) wide_shape = constant(*wide_shape.constant());
  const Tensor axes = apply_op("BroadcastGradientArgs", {wide_shape, own_shape}).outputs[1];
  return {reshape(reduce("Sum", context.gradient(), axes, true), own_shape)};
}

/// Splits each axis into (copy, position), and sums over the copies.
Tensors tile_gradient(const GradientContext& context) {
  const Tensor own_shape = shape_of(context.inputs[0], context.inputs[1].dtype());
  const Tensor split_shape = reshape(transpose(stack(Tensors{context.inputs[1], own_shape})), Dims{-1});
  const Tensor copy_axes = range(0, size_of(split_shape), 2);
  const Tensor total = reduce_sum(reshape(context.gradient(), split_shape), copy_axes);
  total.refine_shape(context.inputs[0].shape());
  return {total};
}

}  // namespace

void register_reshaping_ops(OpRegistry& ops) {
  ops["Identity"] = {identity_shape, pass_through, same_gradient};
  ops["IdentityN"] = {identities_shape,
                      [](const KernelContext& context) { return Arrays(context.inputs.begin(), context.inputs.end()); },
                      [](const GradientContext& context) { return context.gradients; }};
  ops["StopGradient"] = {same_as_first_input, pass_through};
  ops["EnsureShape"] = {ensure_shape_shape, pass_through, same_gradient};
  ops["Reshape"] = {reshape_shape, reshape_kernel, reshape_gradient};
  ops["ExpandDims"] = {expand_dims_shape, reshape_kernel, input_shaped_gradient};
  ops["Squeeze"] = {squeeze_shape, reshape_kernel, input_shaped_gradient};
  ops["Transpose"] = {transpose_shape, transpose_kernel, transpose_gradient};
  ops["InvertPermutation"] = {[](const ShapeContext& context) { return ValueInfos{context.with_rank(0, 1)}; },
                              invert_permutation_kernel};
  ops["BroadcastTo"] = {broadcast_to_shape, broadcast_to_kernel, broadcast_to_gradient};
  ops["Tile"] = {tile_shape, tile_kernel, tile_gradient};
  ops["ReverseV2"] = {same_as_first_input, reverse_kernel, [](const GradientContext& context) {
                        return Tensors{op("ReverseV2", {context.gradient(), context.inputs[1]})};
                      }};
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

}  // namespace tracescope::inline engine
