// Matrix products.

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/matrix_product.h"
#include "engine/ops/rules.h"

namespace tracescope {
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
  multiply_matrices(context.inputs[0], context.inputs[1], transpose_a, transpose_b, result);
  return {result};
}

}  // namespace

void register_matmul_ops(OpRegistry& ops) {
  ops["MatMul"] = {matmul_shape, matmul_kernel};
  ops["BatchMatMulV2"] = {batch_matmul_shape, matmul_kernel};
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

}  // namespace tracescope
