// Element-wise ops on two numbers, and Python's operators.

#include <cmath>

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"

namespace tracescope {
namespace {

template <auto kCombine>
Arrays number_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    broadcast_apply<T, T>(context.inputs[0], context.inputs[1], result,
                          [](T x, T y) { return static_cast<T>(kCombine(x, y)); });
  });
  return {result};
}

template <auto kCombine>
constexpr OpDef kNumberOp = {broadcast_of_inputs, number_kernel<kCombine>};

constexpr auto kAdd = []<typename T>(T x, T y) { return Wrapping<T>(x) + Wrapping<T>(y); };
constexpr auto kSubtract = []<typename T>(T x, T y) { return Wrapping<T>(x) - Wrapping<T>(y); };
constexpr auto kMultiply = []<typename T>(T x, T y) { return Wrapping<T>(x) * Wrapping<T>(y); };

constexpr auto kDivide = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    require(y != 0, "integer division by zero");
    // The lowest integer divided by -1 would trap.
    if (std::is_signed_v<T> && y == static_cast<T>(-1)) return static_cast<T>(0 - Wrapping<T>(x));
  }
  return x / y;
};

constexpr auto kFloorMod = []<typename T>(T x, T y) -> T {
  T remainder = 0;
  if constexpr (std::is_integral_v<T>) {
    remainder = static_cast<T>(Wrapping<T>(x) - Wrapping<T>(kDivide(x, y)) * Wrapping<T>(y));
  } else {
    remainder = std::fmod(x, y);
  }
  return remainder != 0 && (remainder > 0) != (y > 0) ? remainder + y : remainder;
};

constexpr auto kFloorDivide = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    const bool rounds_up = kFloorMod(x, y) != 0 && (x > 0) != (y > 0);
    return kDivide(x, y) - (rounds_up ? 1 : 0);
  } else {
    return std::floor(x / y);
  }
};

constexpr auto kPower = []<typename T>(T base, T exponent) -> T {
  if constexpr (std::is_integral_v<T>) {
    require(static_cast<int64_t>(exponent) >= 0, "integers to negative integer powers are not allowed");
    uint64_t result = 1;
    for (uint64_t square = base, rest = exponent; rest > 0; rest /= 2, square *= square)
      result *= rest % 2 == 1 ? square : 1;
    return static_cast<T>(result);
  } else {
    return std::pow(base, exponent);
  }
};

// A NaN on either side wins.
constexpr auto kMaximum = []<typename T>(T x, T y) { return x > y || std::isnan(x) ? x : y; };
constexpr auto kMinimum = []<typename T>(T x, T y) { return x < y || std::isnan(x) ? x : y; };
constexpr auto kDivideNoNan = []<typename T>(T x, T y) -> T { return y == 0 ? 0 : kDivide(x, y); };
constexpr auto kSquaredDifference = []<typename T>(T x, T y) { return kSubtract(x, y) * kSubtract(x, y); };

Arrays add_kernel(const KernelContext& context) {
  if (context.inputs[0].dtype() != DType::kString) return number_kernel<kAdd>(context);
  Array result = context.allocate();
  broadcast_apply<std::string, std::string>(context.inputs[0], context.inputs[1], result, std::plus());
  return {result};
}

ValueInfos add_n_shape(const ShapeContext& context) {
  Shape shape = context.shape(0);
  for (size_t input = 1; input < context.size(); ++input) shape = merge_shapes(shape, context.shape(input));
  return {shape};
}

Arrays add_n_kernel(const KernelContext& context) {
  Array sum = context.allocate();
  visit_number_type(sum.dtype(), [&]<typename T>() {
    for (const Array& term : context.inputs)
      broadcast_apply<T, T>(sum, term, sum, [](T x, T y) { return static_cast<T>(kAdd(x, y)); });
  });
  return {sum};
}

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

void register_arithmetic_ops(OpRegistry& ops) {
  ops["Add"] = {broadcast_of_inputs, add_kernel};
  ops["AddV2"] = kNumberOp<kAdd>;
  ops["Sub"] = kNumberOp<kSubtract>;
  ops["Mul"] = kNumberOp<kMultiply>;
  ops["RealDiv"] = kNumberOp<kDivide>;
  ops["DivNoNan"] = kNumberOp<kDivideNoNan>;
  ops["FloorDiv"] = kNumberOp<kFloorDivide>;
  ops["FloorMod"] = kNumberOp<kFloorMod>;
  ops["Pow"] = kNumberOp<kPower>;
  ops["Maximum"] = kNumberOp<kMaximum>;
  ops["Minimum"] = kNumberOp<kMinimum>;
  ops["SquaredDifference"] = kNumberOp<kSquaredDifference>;
  ops["AddN"] = {add_n_shape, add_n_kernel};
}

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
  if (dtype != denominator.dtype() || !(is_floating(dtype) || is_integer(dtype))) {
    fail(ErrorKind::kType, "`x` and `y` must be numbers of the same dtype, but are {} and {}", dtype_name(dtype),
         dtype_name(denominator.dtype()));
  }
  if (is_integer(dtype)) {
    const DType wide = dtype == DType::kUInt8 ? DType::kFloat32 : DType::kFloat64;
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

}  // namespace tracescope
