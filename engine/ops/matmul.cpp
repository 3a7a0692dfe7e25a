// Matrix products.

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/matrix_product.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// MatMul and BatchMatMul name the same flags differently.
std::pair<bool, bool> transpositions(const Attrs& attrs) {
  if (attrs.find("adj_x") != nullptr) return {attrs.get<bool>("adj_x"), attrs.get<bool>("adj_y")};
  return {attrs.get<bool>("transpose_a"), attrs.get<bool>("transpose_b")};
}

Dims product_dims(const Attrs& attrs, const Shape& a, const Shape& b) {
  const auto [transpose_a, transpose_b] = transpositions(attrs);
  merge_dims(a.dim(transpose_a ? -2 : -1), b.dim(transpose_b ? -1 : -2));
  return {a.dim(transpose_a ? -1 : -2), b.dim(transpose_b ? -2 : -1)};
}

ValueInfos matmul_shape(const ShapeContext& context) {
  return {Shape(product_dims(context.attrs, context.with_rank(0, 2), context.with_rank(1, 2)))};
}

ValueInfos batch_matmul_shape(const ShapeContext& context) {
  const Shape& a = context.shape(0);
  const Shape& b = context.shape(1);
  require((!a.has_rank() || a.rank() >= 2) && (!b.has_rank() || b.rank() >= 2), "both inputs must have rank 2 or more");
  const Dims matrix = product_dims(context.attrs, a, b);
  if (!a.has_rank() || !b.has_rank()) return {Shape::unknown()};
  const Shape batch =
      broadcast_shapes(dims_between(a.dims(), 0, a.rank() - 2), dims_between(b.dims(), 0, b.rank() - 2));
  return {Shape(joined(batch.dims(), matrix))};
}

Arrays matmul_kernel(const KernelContext& context) {
  const auto [transpose_a, transpose_b] = transpositions(context.attrs);
  Array result = context.allocate();
  // BatchMatMulV3 multiplies small integers into a wider type.
  multiply_matrices(context.inputs[0].converted(result.dtype()), context.inputs[1].converted(result.dtype()),
                    transpose_a, transpose_b, result);
  return {result};
}

/// One factor of a product, and whether it is transposed.
struct Factor {
  const Tensor& matrix;
  bool is_transposed;
};

/// For C = A B, A's gradient is G B' and B's is A' G. A factor that was transposed gets the transpose of that.
std::pair<Factor, Factor> gradient_factors(const GradientContext& context, size_t input) {
  const auto [transpose_a, transpose_b] = transpositions(context.attrs);
  const Tensor& gradient = context.gradient();
  if (input == 0 && transpose_a) return {{context.inputs[1], transpose_b}, {gradient, true}};
  if (input == 0) return {{gradient, false}, {context.inputs[1], !transpose_b}};
  if (transpose_b) return {{gradient, true}, {context.inputs[0], transpose_a}};
  return {{context.inputs[0], !transpose_a}, {gradient, false}};
}

Tensors matmul_gradient(const GradientContext& context) {
  Tensors gradients(2);
  for (size_t input = 0; input < gradients.size(); ++input) {
    if (!context.wants(input)) continue;
    const auto [left, right] = gradient_factors(context, input);
    Attrs attrs;
    attrs.set("transpose_a", left.is_transposed).set("transpose_b", right.is_transposed);
    gradients[input] = op("MatMul", {left.matrix, right.matrix}, attrs.set(input == 0 ? "grad_a" : "grad_b", true));
  }
  return gradients;
}

Tensors batch_matmul_gradient(const GradientContext& context) {
  Tensors gradients;
  std::array<Shape, 2> batches;
  for (size_t input = 0; input < batches.size(); ++input) {
    const auto [left, right] = gradient_factors(context, input);
    gradients.push_back(matmul(left.matrix, right.matrix, left.is_transposed, right.is_transposed));
    const Shape shape = context.inputs[input].shape();
    batches[input] = shape.has_rank() ? Shape(dims_between(shape.dims(), 0, shape.rank() - 2)) : shape;
  }
  if (batches[0].is_fully_defined() && batches[0] == batches[1]) return gradients;
  const Tensors shapes = {shape_of(context.inputs[0]), shape_of(context.inputs[1])};
  const Tensors axes =
      apply_op("BroadcastGradientArgs", {elements(shapes[0], {}, -2), elements(shapes[1], {}, -2)}).outputs;
  return {reshape(reduce_sum(gradients[0], axes[0]), shapes[0]), reshape(reduce_sum(gradients[1], axes[1]), shapes[1])};
}

/// One side of a tensordot as a matrix, with the sizes of the axes that are not summed over.
struct Flattened {
  Tensor matrix;
  Dims free_dims;
  Tensor free_sizes;  ///< Only if they are not all known.
};

Flattened flattened(const Tensor& x, Dims axes, bool summed_first) {
  const Shape shape = x.shape();
  if (!shape.has_rank()) fail(ErrorKind::kUnsupported, "tf.tensordot on a tensor of unknown rank");
  Dims summed_dims;
  for (int64_t& axis : axes) summed_dims.push_back(shape.dim(axis = resolve_axis(axis, shape.rank())));
  Flattened result;
  Dims free_axes;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (std::ranges::count(axes, axis) > 0) continue;
    free_axes.push_back(axis);
    result.free_dims.push_back(shape.dim(axis));
  }
  const auto ordered = [&](auto free, auto summed) {
    return summed_first ? std::vector{summed, free} : std::vector{free, summed};
  };

  if (shape.is_fully_defined()) {
    const Dims permutation = summed_first ? joined(axes, free_axes) : joined(free_axes, axes);
    const Dims sizes = ordered(Shape(result.free_dims).element_count(), Shape(summed_dims).element_count());
    result.matrix = std::ranges::is_sorted(permutation) ? x : transpose(x, permutation);
    if (result.matrix.shape() != Shape(sizes)) result.matrix = reshape(result.matrix, sizes);
    return result;
  }
  const Tensor summed = convert(axes, {.dtype = DType::kInt32, .name = "axes"});
  const Tensor free = convert(free_axes, {.dtype = DType::kInt32, .name = "free"});
  const Tensor sizes = shape_of(x);
  result.free_sizes = gather(sizes, free);
  const Tensor summed_sizes = gather(sizes, summed);
  const Tensor free_count = reduce("Prod", result.free_sizes);
  const Tensor summed_count = reduce("Prod", summed_sizes);
  const Tensor permutation = concat(ordered(Operand(free), Operand(summed)), 0);
  const Tensor matrix_shape = stack(ordered(free_count, summed_count));
  result.matrix = reshape(transpose(x, permutation), matrix_shape);
  return result;
}

}  // namespace

void register_matmul_ops(OpRegistry& ops) {
  ops["MatMul"] = {matmul_shape, matmul_kernel, matmul_gradient};
  ops["BatchMatMulV2"] = {batch_matmul_shape, matmul_kernel, batch_matmul_gradient};
}

Tensor matmul(const Operand& a, const Operand& b, bool transpose_a, bool transpose_b, Name name) {
  const NameScope scope(name, "MatMul");
  const Tensor left = convert(a, {.name = "a"});
  const Tensor right = convert(b, {.hint = left.dtype(), .name = "b"});
  const auto may_be_batched = [](const Tensor& x) { return !x.shape().has_rank() || x.shape().rank() > 2; };
  if (may_be_batched(left) || may_be_batched(right)) {
    return op("BatchMatMulV2", {left, right}, Attrs().set("adj_x", transpose_a).set("adj_y", transpose_b),
              scope.name());
  }
  return op("MatMul", {left, right}, Attrs().set("transpose_a", transpose_a).set("transpose_b", transpose_b),
            scope.name());
}

Tensor matvec(const Operand& a, const Operand& b, bool transpose_a, Name name) {
  const NameScope scope(name, "MatVec");
  const Tensor product = matmul(a, op("ExpandDims", {b, -1}), transpose_a);
  return op("Squeeze", {product}, Attrs().set("squeeze_dims", Dims{-1}));
}

Tensor tensordot(const Operand& a, const Operand& b, const Dims& a_axes, const Dims& b_axes, Name name) {
  const NameScope scope(name, "Tensordot");
  const Tensors inputs = {convert(a, {.name = "a"}), convert(b, {.name = "b"})};
  const Flattened left = flattened(inputs[0], a_axes, false);
  const Flattened right = flattened(inputs[1], b_axes, true);
  Tensor product = matmul(left.matrix, right.matrix);
  const Dims dims = joined(left.free_dims, right.free_dims);
  if (!left.free_sizes.exists() && !right.free_sizes.exists()) {
    return product.shape() == Shape(dims) ? product : reshape(product, dims, scope.name());
  }
  const auto sizes = [](const Flattened& side) {
    return side.free_sizes.exists() ? side.free_sizes : convert(side.free_dims, {.dtype = DType::kInt32});
  };
  product = reshape(product, concat({sizes(left), sizes(right)}, 0), scope.name());
  product.refine_shape(dims);
  return product;
}

}  // namespace tracescope::inline engine
