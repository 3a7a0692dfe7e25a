// Python's operators, and the arithmetic functions that are more than one op.

#include "engine/core/context.h"
#include "engine/ops.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// For `x + y`, where an eager `y` is left for the op itself to capture.
Tensor add_converted(const Tensor& x, const Operand& y, Name name) {
  const Tensor second = y.is_tensor() ? y.tensor() : convert(y, {.hint = x.dtype(), .name = "y"});
  return op(x.dtype() == DType::kString ? "Add" : "AddV2", {x, second}, {}, name);
}

Tensor logical(std::string_view type, const Tensor& x, const Operand& y, Name name) {
  if (x.dtype() != DType::kBool) fail(ErrorKind::kUnsupported, "bitwise operators on {}", dtype_name(x.dtype()));
  return type.empty() ? logical_xor(x, y, name) : op(type, {x, y}, {}, name);
}

}  // namespace

Tensor apply_operator(Operator which, const Operand& x, const Operand& y) {
  constexpr std::array kNames = {"add", "sub",    "mul", "truediv", "floordiv", "mod",
                                 "pow", "matmul", "and", "or",      "xor"};
  // The operator belongs to the left side if that is a tensor or variable, and otherwise to the right. A variable
  // that owns it is read first, outside the op's scope.
  const bool is_reflected = !x.is_tensor() && x.variable() == nullptr;
  const Operand& owner = is_reflected ? y : x;
  const Tensor own = owner.is_tensor() ? owner.tensor() : convert(owner);

  const NameScope scope({}, kNames[static_cast<size_t>(which)]);
  const Tensor left = is_reflected ? convert(x, {.dtype = own.dtype(), .name = "x"}) : own;
  const Operand right = is_reflected ? Operand(own) : y;
  switch (which) {
    case Operator::kAdd: return add_converted(left, right, scope.name());
    case Operator::kSub: return op("Sub", {left, right}, {}, scope.name());
    case Operator::kMul: return op("Mul", {left, right}, {}, scope.name());
    case Operator::kTrueDiv: return truediv(left, right, scope.name());
    case Operator::kFloorDiv: return op("FloorDiv", {left, right}, {}, scope.name());
    case Operator::kMod: return op("FloorMod", {left, right}, {}, scope.name());
    case Operator::kPow: return op("Pow", {left, right}, {}, scope.name());
    case Operator::kMatMul: return matmul(left, right, false, false, scope.name());
    case Operator::kAnd: return logical("LogicalAnd", left, right, scope.name());
    case Operator::kOr: return logical("LogicalOr", left, right, scope.name());
    default: return logical("", left, right, scope.name());
  }
}

Tensor add(const Operand& x, const Operand& y, Name name) {
  const NameScope scope(name, "Add");
  return add_converted(convert(x, {.name = "x"}), y, scope.name());
}

Tensor add_n(const std::vector<Operand>& terms, Name name) {
  if (terms.empty()) fail(ErrorKind::kValue, "add_n needs at least one tensor");
  Tensors converted;
  for (const Operand& term : terms) converted.push_back(convert(term));
  if (converted.size() > 1) return op("AddN", {converted}, {}, name);
  return name.empty() ? converted[0] : op("Identity", {converted[0]}, {}, name);
}

Tensor truediv(const Operand& x, const Operand& y, Name name) {
  const NameScope scope(name, "truediv");
  Tensor numerator = convert(x, {.name = "x"});
  Tensor denominator = convert(y, {.hint = numerator.dtype(), .name = "y"});
  const DType dtype = numerator.dtype();
  if (dtype != denominator.dtype() || !(is_floating(wide_type(dtype)) || is_integer(wide_type(dtype)))) {
    fail(ErrorKind::kType, "`x` and `y` must be numbers of the same dtype, but are {} and {}", dtype_name(dtype),
         dtype_name(denominator.dtype()));
  }
  if (is_integer(wide_type(dtype))) {
    const DType wide = dtype_size(dtype) <= 2 ? DType::kFloat32 : DType::kFloat64;
    numerator = cast(numerator, wide);
    denominator = cast(denominator, wide);
  }
  return op("RealDiv", {numerator, denominator}, {}, scope.name());
}

Tensor divide_no_nan(const Operand& x, const Operand& y, Name name) {
  const NameScope scope(name, "div_no_nan");
  const DType fixed = x.is_literal() ? y.fixed_dtype() : DType::kInvalid;
  Tensor numerator = convert(x, {.dtype = fixed, .name = "x"});
  Tensor denominator = convert(y, {.hint = numerator.dtype(), .name = "y"});
  if (is_integer(numerator.dtype()) && numerator.dtype() == denominator.dtype()) {
    numerator = cast(numerator, DType::kFloat64);
    denominator = cast(denominator, DType::kFloat64);
  }
  return op("DivNoNan", {numerator, denominator}, {}, scope.name());
}

Tensor clip_by_value(const Operand& x, const Operand& low, const Operand& high, Name name) {
  const NameScope scope(name, "clip_by_value");
  const Tensor values = convert(x, {.name = "t"});
  Tensor clipped = op("Maximum", {op("Minimum", {values, high}), low}, {}, scope.name());
  if (!values.shape().merged_with(clipped.shape())) fail(ErrorKind::kValue, "The bounds must not enlarge the tensor");
  return clipped;
}

Tensor multiply_no_nan(const Operand& x, const Operand& y, Name name) {
  const NameScope scope(name, "multiply_no_nan");
  const Tensor first = convert(x, {.name = "x"});
  return op("MulNoNan", {first, convert(y, {.dtype = first.dtype(), .name = "y"})}, {}, scope.name());
}

Tensor clip_by_norm(const Operand& x, const Operand& limit, const Operand& axes, Name name) {
  const NameScope scope(name, "clip_by_norm");
  const Tensor values = convert(x, {.name = "t"});
  Operand bound = limit;
  if (!limit.is_literal() || limit.literal().rank() > 0) {
    bound = cast(op("Maximum", {limit, 0}), values.dtype());
  } else if (limit.literal().number_at(0) < 0) {
    bound = 0;
  }
  const Tensor squares = reduce("Sum", values * values, axes, true);
  // The square root has no gradient at zero.
  const Tensor is_positive = squares > 0;
  const Tensor safe = op("Select", {is_positive, squares, filled_with_ones(squares)});
  const Tensor length = op("Select", {is_positive, op("Sqrt", {safe}), squares});
  const Tensor scaled = values * bound;
  return op("Identity", {scaled / op("Maximum", {length, bound})}, {}, scope.name());
}

}  // namespace tracescope::inline engine
