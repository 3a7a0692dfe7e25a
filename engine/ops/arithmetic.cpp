// Element-wise ops on two numbers.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/declared_types.h"
#include "engine/kernels/list_items.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

template <auto kCombine>
OpDef number_op(decltype(OpDef::gradient) gradient) {
  return {broadcast_of_inputs, number_pair_kernel<kCombine>, gradient};
}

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

constexpr auto kRemainder = []<typename T>(T x, T y) -> T {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(Wrapping<T>(x) - Wrapping<T>(kDivide(x, y)) * Wrapping<T>(y));
  } else {
    // In TensorFlow a subnormal divisor is no zero here. Nor is it as a long double.
    if (y != 0) return std::fmod(x, y);
    // Clang would otherwise see that the narrow function gives the same, which it does only without flushing.
    const volatile long double divisor = y;
    return static_cast<T>(std::fmod(static_cast<long double>(x), divisor));
  }
};

constexpr auto kFloorMod = []<typename T>(T x, T y) -> T {
  const T remainder = kRemainder(x, y);
  return remainder != 0 && (remainder > 0) != (y > 0) ? remainder + y : remainder;
};

constexpr auto kFloorDivide = []<typename T>(T x, T y) -> T {
  const bool rounds_up = kFloorMod(x, y) != 0 && (x > 0) != (y > 0);
  return kDivide(x, y) - (rounds_up ? 1 : 0);
};

/// A quotient of floats is rounded to their type before `kToWhole` sees it.
template <auto kDivideIntegers, auto kToWhole>
Arrays whole_quotient_kernel(const KernelContext& context) {
  if (!is_floating(context.inputs[0].dtype())) return number_pair_kernel<kDivideIntegers>(context);
  return float_steps_kernel<[]<typename T>(T x, T y) { return T(kToWhole(as_held(x / y))); }>(context);
}
constexpr auto kFloor = [](auto x) { return std::floor(x); };
constexpr auto kTruncate = [](auto x) { return std::trunc(x); };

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
constexpr auto kMaximum = []<typename T>(T x, T y) { return flushed(x > y || std::isnan(x) ? x : y); };
constexpr auto kMinimum = []<typename T>(T x, T y) { return flushed(x < y || std::isnan(x) ? x : y); };
constexpr auto kDivideNoNan = []<typename T>(T x, T y) -> T { return y == 0 ? 0 : kDivide(x, y); };
constexpr auto kMultiplyNoNan = []<typename T>(T x, T y) { return y == 0 ? 0 : kMultiply(x, y); };
constexpr auto kSquaredDifference = []<typename T>(T x, T y) { return kSubtract(x, y) * kSubtract(x, y); };

Arrays add_kernel(const KernelContext& context) {
  if (context.inputs[0].dtype() != DType::kString) return number_pair_kernel<kAdd>(context);
  Array result = context.allocate();
  broadcast_apply<std::string, std::string>(context.inputs[0], context.inputs[1], result, std::plus());
  return {result};
}

// Zero wherever `x` is, whatever `y` makes of it.
constexpr auto kXLogY = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x * T(std::log(flushed(as_held(y)))); };
constexpr auto kXLog1pY = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x * T(std::log1p(as_held(y))); };
constexpr auto kXOverY = []<typename T>(T x, T y) { return x == T(0) ? T(0) : x / y; };

// A NaN stays, but as a bound it is no bound.
constexpr auto kAtMost = [](auto x, auto bound) { return flushed(bound < x ? bound : x); };
constexpr auto kAtLeast = [](auto x, auto bound) { return flushed(bound > x ? bound : x); };

Arrays clip_kernel(const KernelContext& context) {
  Arrays operands = {context.inputs[0], context.inputs[2]};
  const KernelContext step{context.attrs, operands, context.outputs, context.runtime, 0};
  operands[0] = number_pair_kernel<kAtMost>(step)[0];
  operands[1] = context.inputs[1];
  return number_pair_kernel<kAtLeast>(step);
}

ValueInfos clip_shape(const ShapeContext& context) {
  return {merge_shapes(context.shape(0), broadcast_of_inputs(context)[0].type.shape)};
}

ValueInfos add_n_shape(const ShapeContext& context) {
  ValueInfos outputs = same_for_all_inputs(context);
  outputs[0].held = context.passed_on(0).held;
  return outputs;
}

Arrays add_n_kernel(const KernelContext& context) {
  Array sum = context.inputs[0];
  for (const Array& term : context.inputs.subspan(1)) sum = add_values(sum, term);
  return {sum};
}

/// `x * 2` and the like: only `x` needs a gradient, and nothing was broadcast over it.
bool is_by_plain_scalar(const GradientContext& context) {
  return !context.wants(1) && context.inputs[1].shape().rank() == 0;
}

/// Builds each wanted gradient, in order, and sums it back to its input's shape.
template <typename ForX, typename ForY>
Tensors both_gradients(const GradientContext& context, ForX for_x, ForY for_y) {
  const Tensor x_gradient = context.wants(0) ? for_x() : Tensor();
  const Tensor y_gradient = context.wants(1) ? for_y() : Tensor();
  return undo_broadcast(context.inputs[0], context.inputs[1], x_gradient, y_gradient);
}

template <bool kSubtracts>
Tensors sum_gradient(const GradientContext& context) {
  const Tensor& gradient = context.gradient();
  const auto for_y = [&] { return kSubtracts ? -gradient : gradient; };
  if (is_by_plain_scalar(context)) return {gradient};
  if (needs_no_broadcast(context)) return {gradient, for_y()};
  return both_gradients(
      context, [&] { return gradient; }, for_y);
}

Tensors product_gradient(const GradientContext& context) {
  const Tensor& gradient = context.gradient();
  const auto for_x = [&] { return op("Mul", {gradient, context.inputs[1]}); };
  if (is_by_plain_scalar(context)) return {for_x()};
  if (needs_no_broadcast(context) && gradient.dtype() == DType::kFloat32) {
    return {for_x(), op("Mul", {gradient, context.inputs[0]})};
  }
  return both_gradients(context, for_x, [&] { return op("Mul", {context.inputs[0], gradient}); });
}

Tensors product_no_nan_gradient(const GradientContext& context) {
  const Tensors both = {op("MulNoNan", {context.gradient(), context.inputs[1]}),
                        op("MulNoNan", {context.inputs[0], context.gradient()})};
  return needs_no_broadcast(context) ? both : undo_broadcast(context.inputs[0], context.inputs[1], both[0], both[1]);
}

template <bool kNoNan>
Tensors quotient_gradient(const GradientContext& context) {
  const Tensor& y = context.inputs[1];
  const auto over_y = [&](const Tensor& top) { return kNoNan ? divide_no_nan(top, y) : op("RealDiv", {top, y}); };
  const Tensor x_gradient = over_y(context.gradient());
  return undo_broadcast(context.inputs[0], y, x_gradient, context.gradient() * over_y(over_y(-context.inputs[0])));
}

Tensors remainder_gradient(const GradientContext& context) {
  const Tensor times = op("FloorDiv", {context.inputs[0], context.inputs[1]});
  return undo_broadcast(context.inputs[0], context.inputs[1], context.gradient(), context.gradient() * -times);
}

Tensors power_gradient(const GradientContext& context) {
  const Tensor& base = context.inputs[0];
  const Tensor& exponent = context.inputs[1];
  const auto for_base = [&] {
    const Tensor scaled = context.gradient() * exponent;
    return scaled * op("Pow", {base, exponent - 1});
  };
  if (is_by_plain_scalar(context)) return {for_base()};
  return both_gradients(context, for_base, [&] {
    // The logarithm of a base that is not positive counts as zero, and must not be taken even where it is unused.
    const Tensor is_positive = base > 0;
    const Tensor safe_base = op("Select", {is_positive, base, filled_with_ones(base)});
    const Tensor logarithm = op("Select", {is_positive, op("Log", {safe_base}), zeros_like(base)});
    return context.gradient() * context.output() * logarithm;
  });
}

template <bool kLargest>
Tensors extreme_gradient(const GradientContext& context) {
  const Tensor none = zeros_like(context.gradient());
  const Tensor is_x = op(kLargest ? "GreaterEqual" : "LessEqual", {context.inputs[0], context.inputs[1]});
  const auto for_x = [&] { return op("SelectV2", {is_x, context.gradient(), none}); };
  if (is_by_plain_scalar(context)) return {for_x()};
  return both_gradients(context, for_x, [&] { return op("SelectV2", {is_x, none, context.gradient()}); });
}

Tensors squared_difference_gradient(const GradientContext& context) {
  const Tensor slope = [&] {
    const AfterGradient after(context);
    const Tensor two = convert(2.0, {.dtype = context.gradient().dtype(), .name = "scalar"});
    const Tensor doubled = op("Mul", {two, context.gradient()});
    return doubled * (context.inputs[0] - context.inputs[1]);
  }();
  if (needs_no_broadcast(context)) return {slope, -slope};
  return both_gradients(
      context, [&] { return Tensor(slope); }, [&] { return -slope; });
}

Tensors angle_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& y = context.inputs[0];
  const Tensor& x = context.inputs[1];
  const Tensor y_squared = op("Square", {y});
  const Tensor scaled = context.gradient() / (y_squared + op("Square", {x}));
  const Tensor y_gradient = x * scaled;
  return undo_broadcast(y, x, y_gradient, -y * scaled);
}

}  // namespace

void register_arithmetic_ops(OpRegistry& ops) {
  ops["Add"] = {broadcast_of_inputs, add_kernel, sum_gradient<false>};
  ops["AddV2"] = number_op<kAdd>(sum_gradient<false>);
  ops["Sub"] = number_op<kSubtract>(sum_gradient<true>);
  ops["Mul"] = number_op<kMultiply>(product_gradient);
  ops["MulNoNan"] = number_op<kMultiplyNoNan>(product_no_nan_gradient);
  ops["RealDiv"] = number_op<kDivide>(quotient_gradient<false>);
  ops["DivNoNan"] = number_op<kDivideNoNan>(quotient_gradient<true>);
  ops["FloorDiv"] = {broadcast_of_inputs, whole_quotient_kernel<kFloorDivide, kFloor>};
  ops["FloorMod"] = number_op<kFloorMod>(remainder_gradient);
  ops["Mod"] = ops["TruncateMod"] = number_op<kRemainder>(nullptr);
  ops["TruncateDiv"] = {broadcast_of_inputs, whole_quotient_kernel<kDivide, kTruncate>};
  ops["Xlogy"] = {broadcast_of_inputs, float_steps_kernel<kXLogY>};
  ops["Xlog1py"] = {broadcast_of_inputs, float_steps_kernel<kXLog1pY>};
  ops["Xdivy"] = {broadcast_of_inputs, float_steps_kernel<kXOverY>};
  ops["ClipByValue"] = {clip_shape, clip_kernel};
  ops["Pow"] = number_op<kPower>(power_gradient);
  ops["Maximum"] = number_op<kMaximum>(extreme_gradient<true>);
  ops["Minimum"] = number_op<kMinimum>(extreme_gradient<false>);
  ops["SquaredDifference"] = number_op<kSquaredDifference>(squared_difference_gradient);
  ops["Atan2"] = number_op<[](auto y, auto x) { return std::atan2(y, x); }>(angle_gradient);
  ops["AddN"] = {add_n_shape, add_n_kernel,
                 [](const GradientContext& context) { return Tensors(context.inputs.size(), context.gradient()); }};
}

}  // namespace tracescope::inline engine
