// Element-wise ops on one input.

#include <bit>
#include <cmath>
#include <numbers>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/declared_types.h"
#include "engine/kernels/eigen_kernel.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

constexpr auto kNegate = []<typename T>(T x) { return -Wrapping<T>(x); };
constexpr auto kAbs = []<typename T>(T x) { return std::signbit(x) ? kNegate(x) : Wrapping<T>(x); };
constexpr auto kSquare = []<typename T>(T x) { return Wrapping<T>(x) * Wrapping<T>(x); };
constexpr auto kSign = []<typename T>(T x) -> T { return std::isnan(x) ? x : T((x > 0) - (x < 0)); };
constexpr auto kRound = []<typename T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else {
    // Halves go to the even neighbour.
    return std::nearbyint(x);
  }
};

ValueInfos cast_shape(const ShapeContext& context) {
  ValueInfo output = context.shape(0);
  const DType target = context.attrs.get<DType>("DstT");
  if (!context.is_running() && (target == DType::kInt32 || target == DType::kInt64))
    output.partial = context.partial(0);
  return {output};
}

/// How many bits at the end of the mantissa `Truncate` clears. TensorFlow heeds it only between these types.
int truncated_bits(DType from, DType to) {
  if (from == DType::kFloat64 && to == DType::kFloat32) return 52 - 23;
  if (from == DType::kFloat64 && to == DType::kFloat16) return 52 - 10;
  if (from == DType::kFloat32 && to == DType::kFloat16) return 23 - 10;
  if (from == DType::kFloat32 && to == DType::kBFloat16) return 23 - 7;
  return 0;
}

Array without_last_bits(const Array& values, int count) {
  if (count == 0) return values;
  Array result = Array::uninitialized(values.dtype(), values.shape());
  visit_float_type(values.dtype(), [&]<typename T>() {
    using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    map_elements<T, T>(values, result, [=](T x) {
      return std::isnan(x) ? x : std::bit_cast<T>(std::bit_cast<Bits>(x) >> count << count);
    });
  });
  return result;
}

/// Array::converted takes a uint64 through int64, which is right only between integers.
Array cast_array(const Array& values, DType target) {
  if (values.dtype() == DType::kUInt64 && is_floating(wide_type(target))) {
    Array result = Array::uninitialized(wide_type(target), values.shape());
    visit_float_type(result.dtype(), [&]<typename T>() { map_elements<uint64_t, T>(values, result, std::identity()); });
    return result.converted(target);
  }
  if (target != DType::kUInt64 || !is_floating(wide_type(values.dtype()))) return values.converted(target);
  Array result = Array::uninitialized(target, values.shape());
  map_elements<double, uint64_t>(values.converted(DType::kFloat64), result, [](double x) -> uint64_t {
    // Out of range, a plain cast is undefined. This gives what x86 gives TensorFlow.
    if (x >= 0) return x < 0x1p64 ? static_cast<uint64_t>(x) : 0;
    return x >= -0x1p63 ? static_cast<int64_t>(x) : std::numeric_limits<int64_t>::min();
  });
  return result;
}

Arrays cast_kernel(const KernelContext& context) {
  const Array& values = context.inputs[0];
  const DType target = context.outputs[0].type.dtype;
  const int cleared = context.attrs.get<bool>("Truncate") ? truncated_bits(values.dtype(), target) : 0;
  return {cast_array(without_last_bits(values, cleared), target)};
}

using Rule = decltype(OpDef::gradient);

template <auto kFormula>
OpDef eigen_op(Rule gradient) {
  return {same_as_first_input, eigen_kernel<kFormula>, gradient};
}
template <auto kMap>
OpDef unary_number_op(Rule gradient = nullptr) {
  return {same_as_first_input, number_map_kernel<kMap>, gradient};
}
template <auto kMap>
OpDef float_op(Rule gradient = nullptr) {
  return {same_as_first_input, float_kernel<kMap>, gradient};
}

/// `kChain(gradient, x, y)` is the gradient of the input `x`, where `y` is the output.
template <auto kChain>
Tensors chain(const GradientContext& context) {
  const AfterGradient after(context);
  return {kChain(context.gradient(), context.inputs[0], context.output())};
}

/// For an op whose derivative is `kSlope(x)`.
template <auto kSlope>
Tensors times_slope(const GradientContext& context) {
  const AfterGradient after(context);
  return {context.gradient() * kSlope(context.inputs[0])};
}

/// For an op whose derivative is minus `kSlope(x)`. TensorFlow negates before or after it computes that.
template <auto kSlope, bool kNegatesFirst>
Tensors against_slope(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor negated = kNegatesFirst ? -context.gradient() : Tensor();
  const Tensor slope = kSlope(context.inputs[0]);
  return {(kNegatesFirst ? negated : -context.gradient()) * slope};
}

Tensor arcsine_slope(const Tensor& x) {
  const Tensor squared = op("Square", {x});
  return op("Reciprocal", {op("Sqrt", {op("Sub", {constant(1, x.dtype()), squared})})});
}

Tensor arctangent_slope(const Tensor& x) {
  const Tensor squared = op("Square", {x});
  return op("Reciprocal", {add(constant(1, x.dtype()), squared)});
}

Tensors square_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& x = context.inputs[0];
  return {op("Mul", {context.gradient(), op("Mul", {x, constant(2.0, x.dtype())})})};
}

template <int kSign>
Tensors error_function_gradient(const GradientContext& context) {
  const Tensor factor = constant(kSign * 2 * std::numbers::inv_sqrtpi, context.gradient().dtype());
  const AfterGradient after(context);
  const Tensor scaled = context.gradient() * factor;
  return {scaled * op("Exp", {-op("Square", {context.inputs[0]})})};
}

Tensors cast_gradient(const GradientContext& context) {
  const DType source = context.inputs[0].dtype();
  return is_floating(wide_type(source)) && is_floating(wide_type(context.output().dtype()))
             ? Tensors{cast(context.gradient(), source)}
             : Tensors();
}

// Each of the next ops takes the output `y` of a forward op and its gradient `dy`, and gives the input's gradient.

Tensors reciprocal_backward_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& y = context.inputs[0];
  return {context.gradient() * -2.0 * context.inputs[1] * y, op("ReciprocalGrad", {y, context.gradient()})};
}

Tensors root_backward_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor share = context.gradient() / context.inputs[0];
  return {-share * context.output(), 0.5 * share};
}

Tensors inverse_root_backward_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& y = context.inputs[0];
  const Tensor scaled = -1.5 * context.gradient() * context.inputs[1];
  return {scaled * op("Square", {y}), op("RsqrtGrad", {y, context.gradient()})};
}

constexpr auto kReciprocalBackward = []<typename T>(T y, T dy) { return -dy * (y * y); };
constexpr auto kRootBackward = []<typename T>(T y, T dy) { return T(0.5) * dy / y; };
constexpr auto kInverseRootBackward = []<typename T>(T y, T dy) { return T(-0.5) * (dy * y) * (y * y); };

/// A zero gradient stays zero even where the slope is infinite, so the norm of a masked row of zeros makes no NaN.
template <auto kBackward>
OpDef power_backward_op(Rule gradient) {
  return {same_for_all_inputs,
          float_steps_kernel<[]<typename T>(T y, T dy) { return dy == T(0) ? T(0) : kBackward(y, dy); }>, gradient};
}

/// Plain lgamma writes its sign to a global.
constexpr auto kLogGamma = []<typename T>(T x) {
  int sign = 0;
  if constexpr (std::is_same_v<T, float>) {
    return ::lgammaf_r(x, &sign);
  } else {
    return ::lgamma_r(x, &sign);
  }
};

void register_power_ops(OpRegistry& ops) {
  ops["Square"] = unary_number_op<kSquare>(square_gradient);
  ops["Reciprocal"] = eigen_op<[](const auto& x) { return x.inverse(); }>([](const GradientContext& context) {
    return Tensors{op("ReciprocalGrad", {context.output(), context.gradient()})};
  });
  ops["ReciprocalGrad"] = power_backward_op<kReciprocalBackward>(reciprocal_backward_gradient);
  // Eigen's vectorised exp never reaches zero and its sqrt is inexact, which would show in printed results.
  ops["Sqrt"] = float_op<[](auto x) { return std::sqrt(x); }>([](const GradientContext& context) {
    return Tensors{op("SqrtGrad", {context.output(), context.gradient()})};
  });
  ops["SqrtGrad"] = power_backward_op<kRootBackward>(root_backward_gradient);
  ops["Rsqrt"] = float_op<[](auto x) { return 1 / std::sqrt(x); }>([](const GradientContext& context) {
    return Tensors{op("RsqrtGrad", {context.output(), context.gradient()})};
  });
  ops["RsqrtGrad"] = power_backward_op<kInverseRootBackward>(inverse_root_backward_gradient);
  ops["Exp"] = float_op<[](auto x) { return std::exp(x); }>(
      chain<[](const Tensor& gradient, const Tensor& /*x*/, const Tensor& y) { return gradient * y; }>);
  ops["Expm1"] =
      float_op<[](auto x) { return std::expm1(x); }>(times_slope<[](const Tensor& x) { return op("Exp", {x}); }>);
  ops["Log"] = eigen_op<[](const auto& x) { return x.log(); }>(
      times_slope<[](const Tensor& x) { return op("Reciprocal", {x}); }>);
  ops["Log1p"] = float_op<[](auto x) { return std::log1p(x); }>(
      times_slope<[](const Tensor& x) { return op("Reciprocal", {1 + x}); }>);
}

void register_angle_ops(OpRegistry& ops) {
  ops["Sin"] =
      float_op<[](auto x) { return std::sin(x); }>(times_slope<[](const Tensor& x) { return op("Cos", {x}); }>);
  ops["Cos"] =
      float_op<[](auto x) { return std::cos(x); }>(against_slope<[](const Tensor& x) { return op("Sin", {x}); }, true>);
  ops["Tan"] = float_op<[](auto x) { return std::tan(x); }>(
      chain<[](const Tensor& gradient, const Tensor& x, const Tensor& /*y*/) {
        return op("Square", {op("Reciprocal", {op("Cos", {x})})}) * gradient;
      }>);
  ops["Asin"] = float_op<[](auto x) { return std::asin(x); }>(times_slope<arcsine_slope>);
  ops["Acos"] = float_op<[](auto x) { return std::acos(x); }>(against_slope<arcsine_slope, false>);
  ops["Atan"] = float_op<[](auto x) { return std::atan(x); }>(times_slope<arctangent_slope>);
  ops["Sinh"] =
      float_op<[](auto x) { return std::sinh(x); }>(times_slope<[](const Tensor& x) { return op("Cosh", {x}); }>);
  ops["Cosh"] =
      float_op<[](auto x) { return std::cosh(x); }>(times_slope<[](const Tensor& x) { return op("Sinh", {x}); }>);
}

Arrays check_numerics_kernel(const KernelContext& context) {
  const Array& values = context.inputs[0];
  for (int64_t index = 0; index < values.size(); ++index) {
    const double value = values.number_at(index);
    require(std::isfinite(value), "{} : Tensor had {} values", context.attrs.get<std::string>("message"),
            std::isnan(value) ? "NaN" : "Inf");
  }
  return {values};
}

Tensors check_numerics_gradient(const GradientContext& context) {
  return {op("CheckNumerics", {context.gradient()},
             Attrs().set("message", "In the gradient of: " + context.attrs.get<std::string>("message")))};
}

}  // namespace

void register_unary_ops(OpRegistry& ops) {
  register_power_ops(ops);
  register_angle_ops(ops);
  ops["Neg"] = unary_number_op<kNegate>([](const GradientContext& context) { return Tensors{-context.gradient()}; });
  ops["Abs"] = unary_number_op<kAbs>(
      [](const GradientContext& context) { return Tensors{context.gradient() * op("Sign", {context.inputs[0]})}; });
  ops["Sign"] =
      unary_number_op<kSign>([](const GradientContext& context) { return Tensors{zeros_like(context.inputs[0])}; });
  ops["Round"] = unary_number_op<kRound>();
  ops["Floor"] = float_op<[](auto x) { return std::floor(x); }>();
  ops["Ceil"] = float_op<[](auto x) { return std::ceil(x); }>();
  ops["Asinh"] = float_op<[](auto x) { return std::asinh(x); }>(
      chain<[](const Tensor& gradient, const Tensor& /*x*/, const Tensor& y) { return gradient / op("Cosh", {y}); }>);
  ops["Acosh"] = float_op<[](auto x) { return std::acosh(x); }>(
      chain<[](const Tensor& gradient, const Tensor& /*x*/, const Tensor& y) { return gradient / op("Sinh", {y}); }>);
  ops["Atanh"] = float_op<[](auto x) { return std::atanh(x); }>(
      times_slope<[](const Tensor& x) { return op("Reciprocal", {1 - op("Square", {x})}); }>);
  ops["Lgamma"] = float_op<kLogGamma>();
  ops["Erf"] = float_op<[](auto x) { return std::erf(x); }>(error_function_gradient<1>);
  ops["Erfc"] = float_op<[](auto x) { return std::erfc(x); }>(error_function_gradient<-1>);
  ops["IsNan"] = float_op<[](auto x) { return std::isnan(x); }>();
  ops["IsInf"] = float_op<[](auto x) { return std::isinf(x); }>();
  ops["IsFinite"] = float_op<[](auto x) { return std::isfinite(x); }>();
  ops["CheckNumerics"] = {same_as_first_input, check_numerics_kernel, check_numerics_gradient};
  ops["Cast"] = {cast_shape, cast_kernel, cast_gradient};
}

Tensor cast(const Operand& x, DType dtype, Name name) {
  if (x.is_tensor() && x.fixed_dtype() == dtype) return x.tensor();
  if (!is_storable(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
  const NameScope scope(name, "Cast");
  const Tensor source = convert(x, {.name = "x"});
  return source.dtype() == dtype ? source : op("Cast", {source}, Attrs().set("DstT", dtype), scope.name());
}

}  // namespace tracescope::inline engine
