// Reductions that are made of several ops.

#include <cmath>

#include "engine/core/context.h"
#include "engine/ops.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {

Tensor norm(const Operand& x, double order, const std::optional<Dims>& axes, bool keepdims, Name name) {
  const NameScope scope(name, "norm");
  const Tensor values = convert(x);
  const bool is_matrix = axes && axes->size() == 2;
  const Operand all = axes ? Operand(*axes) : Operand();
  const Operand first = axes ? Operand(axes->at(0)) : Operand();
  Tensor result = order == 2 ? op("Sqrt", {reduce("Sum", values * values, all, true)}) : op("Abs", {values});
  if (order == 1) {
    result = reduce("Sum", result, first, true);
    if (is_matrix) result = reduce("Max", result, axes->back(), true);
  } else if (std::isinf(order)) {
    if (is_matrix) result = reduce("Sum", result, axes->back(), true);
    result = reduce("Max", result, first, true);
  } else if (order != 2) {
    result = op("Pow", {reduce("Sum", op("Pow", {result, order}), all, true), 1 / order});
  }
  return keepdims ? result : op("Squeeze", {result}, Attrs().set("squeeze_dims", axes.value_or(Dims())));
}

Tensor reduce_variance(const Operand& x, const Operand& axis, bool keepdims, Name name) {
  const NameScope scope(name, "reduce_variance");
  const Tensor values = convert(x);
  if (!is_floating(wide_type(values.dtype())))
    fail(ErrorKind::kType, "A variance needs floats, not {}", dtype_name(values.dtype()));
  return reduce("Mean", op("Square", {values - reduce("Mean", values, axis, true)}), axis, keepdims);
}

Tensor reduce_std(const Operand& x, const Operand& axis, bool keepdims, Name name) {
  const NameScope scope(name, "reduce_std");
  return op("Sqrt", {reduce_variance(convert(x), axis, keepdims)});
}

Tensor reduce_logsumexp(const Operand& x, const Operand& axis, bool keepdims, Name name) {
  const NameScope scope(name, "ReduceLogSumExp");
  // Shifting by the largest value keeps the exponentials finite.
  const Tensor largest = reduce("Max", x, axis, true);
  Tensor shift = op("StopGradient", {op("SelectV2", {op("IsFinite", {largest}), largest, 0})});
  const Tensor shifted = op("Log", {reduce("Sum", op("Exp", {op("Sub", {x, shift})}), axis, keepdims)});
  if (!keepdims) shift = reshape(shift, op("Shape", {shifted}));
  Tensor result = add(shifted, shift, scope.name());
  if (!keepdims && !axis.exists()) result.refine_shape({});
  return result;
}

Tensor count_nonzero(const Operand& x, const Operand& axis, bool keepdims, DType dtype, Name name) {
  const NameScope scope(name, "count_nonzero");
  Tensor flags = convert(x, {.name = "input"});
  if (flags.dtype() != DType::kBool) flags = op("NotEqual", {flags, zeros(Dims(), flags.dtype())});
  return cast(reduce("Sum", cast(flags, DType::kInt64), axis, keepdims), dtype);
}

Tensor l2_normalize(const Operand& x, const Operand& axis, const Operand& epsilon, Name name) {
  const NameScope scope(name, "l2_normalize");
  const Tensor values = convert(x, {.name = "x"});
  const Tensor squares = reduce("Sum", op("Square", {values}), axis, true);
  return op("Mul", {values, op("Rsqrt", {op("Maximum", {squares, epsilon})})}, {}, scope.name());
}

Tensors moments(const Operand& x, const Dims& axes, bool keepdims, Name name) {
  const NameScope scope(name, "moments");
  const Tensor mean = reduce("Mean", x, axes, true, "mean");
  const Tensor deviations = op("SquaredDifference", {x, op("StopGradient", {mean})});
  Tensors both = {mean, reduce("Mean", deviations, axes, true, "variance")};
  for (Tensor& moment : both) {
    if (!keepdims) moment = op("Squeeze", {moment}, Attrs().set("squeeze_dims", axes));
  }
  return both;
}

}  // namespace tracescope::inline engine
