// Activation functions. Most have a second op, which computes the input's gradient.

#include <cmath>
#include <numbers>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/declared_types.h"
#include "engine/kernels/eigen_kernel.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluDepth = 1.7580993408473768;

// These are TensorFlow's formulas, even where a more exact one exists. Its float32 sigmoid is 1 from 16.64 on, and that
// is where log(1 - sigmoid(x)) becomes infinite.
constexpr auto kSigmoid = []<typename T>(T x) {
  if constexpr (std::is_same_v<T, float>) return 1 / (1 + branchless_exp(-x));
  return 1 / (1 + std::exp(-x));
};
constexpr auto kRelu = []<typename T>(T x) {
  return x < (std::is_integral_v<T> ? T(1) : std::numeric_limits<T>::min()) ? T(0) : x;
};
constexpr auto kRelu6 = []<typename T>(T x) { return x > 6 ? T(6) : kRelu(x); };
constexpr auto kElu = []<typename T>(T x) { return x < T(0) ? T(std::exp(as_held(x))) - T(1) : x; };
constexpr auto kSelu = []<typename T>(T x) { return T(x < T(0) ? kSeluDepth : kSeluScale) * kElu(x); };
constexpr auto kSoftplus = []<typename T>(T x) { return kRelu(x) + std::log1p(std::exp(-std::abs(x))); };

constexpr auto kReluBackward = []<typename T>(T dy, T y) { return flushed(dy) * T(y > 0); };
constexpr auto kRelu6Backward = []<typename T>(T dy, T y) { return flushed(dy) * T(y > 0 && y < 6); };
constexpr auto kEluBackward = []<typename T>(T dy, T y) { return y < T(0) ? dy * (y + T(1)) : dy; };
constexpr auto kSeluBackward = []<typename T>(T dy, T y) {
  return dy * (y < T(0) ? y + T(kSeluDepth) : T(kSeluScale));
};
constexpr auto kTanhBackward = []<typename T>(T y, T dy) { return dy * (T(1) - y * y); };
constexpr auto kSigmoidBackward = []<typename T>(T y, T dy) { return dy * y * (T(1) - y); };
constexpr auto kSoftplusBackward = []<typename T>(T dy, T x) { return dy / (T(std::exp(-as_held(x))) + T(1)); };
constexpr auto kSoftsignBackward = []<typename T>(T dy, T x) {
  const T divisor = T(1) + T(std::abs(as_held(x)));
  return dy / (divisor * divisor);
};

template <auto kMap>
Arrays rectifier_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_held_number(context, [&]<typename T>() { map_elements<T, T>(context.inputs[0], result, kMap); });
  return {result};
}

template <auto kMap>
Arrays exponential_unit_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_declared_float(context, [&]<typename T>() {
    map_elements<Held<T>, Held<T>>(context.inputs[0], result, [](Held<T> x) { return kMap(T(x)); });
  });
  return {result};
}

Arrays leaky_relu_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const T alpha = context.attrs.get<float>("alpha");
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<T>().begin(),
                           [=](T x) { return x > 0 ? x : alpha * x; });
  });
  return {result};
}

Arrays leaky_relu_backward_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const T alpha = context.attrs.get<float>("alpha");
    broadcast_apply<T, T>(context.inputs[0], context.inputs[1], result,
                          [=](T dy, T x) { return x > 0 ? dy : alpha * dy; });
  });
  return {result};
}

Attrs slope_of(const Attrs& attrs) {
  const AttrValue* alpha = attrs.find("alpha");
  return alpha != nullptr ? Attrs().set("alpha", *alpha) : Attrs();
}

/// A string that can be a template argument.
template <size_t kSize>
struct OpType {
  constexpr OpType(const char (&text)[kSize]) { std::copy_n(text, kSize, letters.begin()); }
  std::array<char, kSize> letters{};
};

/// The backward op takes the gradient, and then the forward op's input or output.
template <OpType kBackward, bool kTakesInput>
Tensors by_backward_op(const GradientContext& context) {
  return {op(kBackward.letters.data(), {context.gradient(), kTakesInput ? context.inputs[0] : context.output()},
             slope_of(context.attrs))};
}

/// For the backward op of a function made of straight pieces.
template <OpType kBackward>
Tensors straight_backward_gradient(const GradientContext& context) {
  const Tensor& x = context.inputs[1];
  return {op(kBackward.letters.data(), {context.gradient(), x}, slope_of(context.attrs)), zeros_like(x)};
}

/// For the backward op of a function that is exponential below zero.
template <OpType kBackward>
Tensors exponential_backward_gradient(const GradientContext& context) {
  const Tensor& y = context.inputs[1];
  return {op(kBackward.letters.data(), {context.gradient(), y}),
          op("Select", {y < 0, context.gradient() * context.inputs[0], zeros_like(y)})};
}

template <OpType kBackward>
Tensors squashing_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  return {op(kBackward.letters.data(), {context.output(), context.gradient()})};
}

Tensors tanh_backward_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& y = context.inputs[0];
  return {context.gradient() * -2.0 * context.inputs[1] * y, op("TanhGrad", {y, context.gradient()})};
}

Tensors sigmoid_backward_gradient(const GradientContext& context) {
  const AfterGradient after(context);
  const Tensor& y = context.inputs[0];
  const Tensor both = context.gradient() * context.inputs[1];
  return {both - 2.0 * both * y, op("SigmoidGrad", {y, context.gradient()})};
}

template <auto kCombine>
OpDef backward_op(decltype(OpDef::gradient) gradient) {
  return {same_for_all_inputs, float_steps_kernel<kCombine>, gradient};
}

}  // namespace

void register_activation_ops(OpRegistry& ops) {
  ops["Relu"] = {same_as_first_input, rectifier_kernel<kRelu>, by_backward_op<"ReluGrad", false>};
  ops["ReluGrad"] = {same_for_all_inputs, number_pair_kernel<kReluBackward>, straight_backward_gradient<"ReluGrad">};
  ops["Relu6"] = {same_as_first_input, rectifier_kernel<kRelu6>, by_backward_op<"Relu6Grad", false>};
  ops["Relu6Grad"] = {same_for_all_inputs, number_pair_kernel<kRelu6Backward>, straight_backward_gradient<"Relu6Grad">};
  ops["LeakyRelu"] = {same_as_first_input, leaky_relu_kernel, by_backward_op<"LeakyReluGrad", true>};
  ops["LeakyReluGrad"] = {same_for_all_inputs, leaky_relu_backward_kernel, straight_backward_gradient<"LeakyReluGrad">};
  ops["Elu"] = {same_as_first_input, exponential_unit_kernel<kElu>, by_backward_op<"EluGrad", false>};
  ops["EluGrad"] = backward_op<kEluBackward>(exponential_backward_gradient<"EluGrad">);
  ops["Selu"] = {same_as_first_input, exponential_unit_kernel<kSelu>, by_backward_op<"SeluGrad", false>};
  ops["SeluGrad"] = backward_op<kSeluBackward>(exponential_backward_gradient<"SeluGrad">);
  ops["Tanh"] = {same_as_first_input, eigen_kernel<[](const auto& x) { return x.tanh(); }>,
                 squashing_gradient<"TanhGrad">};
  ops["TanhGrad"] = backward_op<kTanhBackward>(tanh_backward_gradient);
  ops["Sigmoid"] = {same_as_first_input, float_kernel<kSigmoid>, squashing_gradient<"SigmoidGrad">};
  ops["SigmoidGrad"] = backward_op<kSigmoidBackward>(sigmoid_backward_gradient);
  ops["Softplus"] = {same_as_first_input, float_kernel<kSoftplus>, [](const GradientContext& context) {
                       return Tensors{context.gradient() * op("Sigmoid", {context.inputs[0]})};
                     }};
  ops["SoftplusGrad"] = backward_op<kSoftplusBackward>(nullptr);
  ops["Softsign"] = {same_as_first_input, float_kernel<[](auto x) { return x / (1 + std::abs(x)); }>,
                     by_backward_op<"SoftsignGrad", true>};
  ops["SoftsignGrad"] = backward_op<kSoftsignBackward>(missing_gradient);
}

Tensor gelu(const Operand& features, bool approximate, Name name) {
  const NameScope scope(name, "Gelu");
  const Tensor x = convert(features, {.name = "features"});
  if (!is_floating(wide_type(x.dtype()))) fail(ErrorKind::kValue, "gelu needs floats, not {}", dtype_name(x.dtype()));
  if (!approximate) {
    const Tensor half = 0.5 * x;
    const Tensor negated = -x;
    return half * op("Erfc", {negated * cast(std::numbers::sqrt2 / 2, x.dtype())});
  }
  const Tensor cubic_weight = cast(0.044715, x.dtype());
  const Tensor half = 0.5 * x;
  return half * (1.0 + op("Tanh", {std::sqrt(2 / std::numbers::pi) * (x + cubic_weight * op("Pow", {x, 3}))}));
}

}  // namespace tracescope::inline engine
