// Element-wise ops on one input, activations included.

#include <Eigen/Core>

#include <cmath>

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"

namespace tracescope {
namespace {

template <typename T>
using Flat = Eigen::Array<T, Eigen::Dynamic, 1>;

/// `kFormula` maps an Eigen array to an expression, which Eigen vectorises.
template <auto kFormula>
Arrays eigen_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const Eigen::Map<const Flat<T>> x(context.inputs[0].elements<T>().data(), result.size());
    Eigen::Map<Flat<T>>(result.elements<T>().data(), result.size()) = kFormula(x);
  });
  return {result};
}

template <auto kMap>
Arrays number_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<T>().begin(),
                           [](T x) { return static_cast<T>(kMap(x)); });
  });
  return {result};
}

template <auto kMap>
Arrays float_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(context.inputs[0].dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<decltype(kMap(T()))>().begin(), kMap);
  });
  return {result};
}

template <auto kFormula>
constexpr OpDef kEigenOp = {same_as_first_input, eigen_kernel<kFormula>};
template <auto kMap>
constexpr OpDef kNumberOp = {same_as_first_input, number_kernel<kMap>};
template <auto kMap>
constexpr OpDef kFloatOp = {same_as_first_input, float_kernel<kMap>};

constexpr auto kNegate = []<typename T>(T x) { return -Wrapping<T>(x); };
constexpr auto kAbs = []<typename T>(T x) { return std::signbit(x) ? kNegate(x) : Wrapping<T>(x); };
constexpr auto kSquare = []<typename T>(T x) { return Wrapping<T>(x) * Wrapping<T>(x); };
constexpr auto kSign = []<typename T>(T x) -> T { return x == 0 || std::isnan(x) ? x : T(x > 0 ? 1 : -1); };
constexpr auto kRound = []<typename T>(T x) -> T {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else {
    // Halves go to the even neighbour, and a negative zero becomes plain zero.
    return std::nearbyint(x) + T(0);
  }
};
constexpr auto kRelu = []<typename T>(T x) { return x > 0 || std::isnan(x) ? x : T(0); };
constexpr auto kRelu6 = []<typename T>(T x) { return x > 6 ? T(6) : kRelu(x); };
constexpr auto kElu = [](auto x) { return x > 0 ? x : std::expm1(x); };
constexpr auto kSelu = []<typename T>(T x) {
  return x > 0 ? T(1.0507009873554805) * x : T(1.7580993408473768) * std::expm1(x);
};
constexpr auto kSoftplus = []<typename T>(T x) { return kRelu(x) + std::log1p(std::exp(-std::abs(x))); };

Arrays leaky_relu_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const T alpha = context.attrs.get<float>("alpha");
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<T>().begin(),
                           [=](T x) { return x > 0 ? x : alpha * x; });
  });
  return {result};
}

ValueInfos cast_shape(const ShapeContext& context) {
  ValueInfo output = context.shape(0);
  const DType target = context.attrs.get<DType>("DstT");
  if (!context.is_running() && (target == DType::kInt32 || target == DType::kInt64))
    output.partial = context.partial(0);
  return {output};
}

Arrays cast_kernel(const KernelContext& context) {
  return {context.inputs[0].converted(context.outputs[0].type.dtype)};
}

}  // namespace

void register_unary_ops(OpRegistry& ops) {
  ops["Neg"] = kNumberOp<kNegate>;
  ops["Abs"] = kNumberOp<kAbs>;
  ops["Square"] = kNumberOp<kSquare>;
  ops["Sign"] = kNumberOp<kSign>;
  ops["Round"] = kNumberOp<kRound>;
  ops["Relu"] = kNumberOp<kRelu>;
  ops["Relu6"] = kNumberOp<kRelu6>;
  ops["Tanh"] = kEigenOp<[](const auto& x) { return x.tanh(); }>;
  ops["Log"] = kEigenOp<[](const auto& x) { return x.log(); }>;
  ops["Reciprocal"] = kEigenOp<[](const auto& x) { return x.inverse(); }>;
  // Eigen's vectorised exp never reaches zero and its sqrt is inexact, which would show in printed results.
  ops["Exp"] = kFloatOp<[](auto x) { return std::exp(x); }>;
  ops["Sigmoid"] = kFloatOp<[](auto x) { return static_cast<decltype(x)>(1 / (1 + std::exp(-double{x}))); }>;
  ops["Sqrt"] = kFloatOp<[](auto x) { return std::sqrt(x); }>;
  ops["Rsqrt"] = kFloatOp<[](auto x) { return 1 / std::sqrt(x); }>;
  ops["Expm1"] = kFloatOp<[](auto x) { return std::expm1(x); }>;
  ops["Log1p"] = kFloatOp<[](auto x) { return std::log1p(x); }>;
  ops["Sin"] = kFloatOp<[](auto x) { return std::sin(x); }>;
  ops["Cos"] = kFloatOp<[](auto x) { return std::cos(x); }>;
  ops["Tan"] = kFloatOp<[](auto x) { return std::tan(x); }>;
  ops["Atan"] = kFloatOp<[](auto x) { return std::atan(x); }>;
  ops["Erf"] = kFloatOp<[](auto x) { return std::erf(x); }>;
  ops["Erfc"] = kFloatOp<[](auto x) { return std::erfc(x); }>;
  ops["Floor"] = kFloatOp<[](auto x) { return std::floor(x); }>;
  ops["Ceil"] = kFloatOp<[](auto x) { return std::ceil(x); }>;
  ops["IsNan"] = kFloatOp<[](auto x) { return std::isnan(x); }>;
  ops["IsInf"] = kFloatOp<[](auto x) { return std::isinf(x); }>;
  ops["IsFinite"] = kFloatOp<[](auto x) { return std::isfinite(x); }>;
  ops["Elu"] = kFloatOp<kElu>;
  ops["Selu"] = kFloatOp<kSelu>;
  ops["Softplus"] = kFloatOp<kSoftplus>;
  ops["Softsign"] = kFloatOp<[](auto x) { return x / (1 + std::abs(x)); }>;
  ops["LeakyRelu"] = {same_as_first_input, leaky_relu_kernel};
  ops["Cast"] = {cast_shape, cast_kernel};
}

Tensor cast(const Operand& x, DType dtype, Name name) {
  if (x.is_tensor() && x.fixed_dtype() == dtype) return x.tensor();
  if (!is_element_type(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
  const NameScope scope(name, "Cast");
  const Tensor source = convert(x, {.name = "x"});
  return source.dtype() == dtype ? source : op("Cast", {source}, Attrs().set("DstT", dtype), scope.name());
}

}  // namespace tracescope
