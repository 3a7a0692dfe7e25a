// The fused steps of optimisers. Each takes the variable, its slots, and then scalars and the gradient.

#include <cmath>

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// A tensor or scalar in an optimiser's formula. Every operation rounds to the variable's own type, and the rules keep
/// TensorFlow's order of operations, so that a step overflows and underflows where TensorFlow's does.
struct StepTerm {
  Array values;

  template <typename Combine>
  StepTerm with(const StepTerm& other, Combine combine) const {
    Array result = Array::uninitialized(wide_type(values.dtype()), (values.rank() > 0 ? values : other.values).shape());
    visit_float_type(result.dtype(), [&]<typename T>() {
      broadcast_apply<T, T>(widened(values), widened(other.values), result, combine);
    });
    return {result.converted(values.dtype())};
  }
  StepTerm operator+(const StepTerm& other) const { return with(other, std::plus<>()); }
  StepTerm operator-(const StepTerm& other) const { return with(other, std::minus<>()); }
  StepTerm operator*(const StepTerm& other) const { return with(other, std::multiplies<>()); }
  StepTerm operator/(const StepTerm& other) const { return with(other, std::divides<>()); }
  StepTerm root() const {
    return with(*this, [](auto value, auto /*same*/) { return std::sqrt(value); });
  }
  StepTerm inverse_root() const {
    return with(*this, [](auto value, auto /*same*/) { return 1 / std::sqrt(value); });
  }
  StepTerm from_one() const {
    return with(*this, [](auto value, auto /*same*/) { return 1 - value; });
  }
};

/// The op's inputs, in its order. A rule replaces those of the variables.
template <size_t kCount>
using StepTerms = std::array<StepTerm, kCount>;

void descend(StepTerms<3>& inputs, const Attrs& /*attrs*/) {
  auto& [value, rate, gradient] = inputs;
  value = value - gradient * rate;
}

void momentum(StepTerms<5>& inputs, const Attrs& attrs) {
  auto& [value, velocity, rate, gradient, decay] = inputs;
  velocity = velocity * decay + gradient;
  value = value - (attrs.get<bool>("use_nesterov") ? gradient * rate + velocity * decay * rate : velocity * rate);
}

void keras_momentum(StepTerms<5>& inputs, const Attrs& attrs) {
  auto& [value, velocity, rate, gradient, decay] = inputs;
  const StepTerm step = gradient * rate;
  velocity = velocity * decay - step;
  value = value + (attrs.get<bool>("use_nesterov") ? velocity * decay - step : velocity);
}

void adam(StepTerms<10>& inputs, const Attrs& attrs) {
  auto& [value, mean, square, beta1_power, beta2_power, rate, beta1, beta2, epsilon, gradient] = inputs;
  mean = mean + (gradient - mean) * beta1.from_one();
  square = square + (gradient * gradient - square) * beta2.from_one();
  const StepTerm corrected_rate = rate * beta2_power.from_one().root() / beta1_power.from_one();
  const StepTerm direction = attrs.get<bool>("use_nesterov") ? gradient * beta1.from_one() + beta1 * mean : mean;
  value = value - direction * corrected_rate / (square.root() + epsilon);
}

void adagrad(StepTerms<4>& inputs, const Attrs& attrs) {
  auto& [value, squares, rate, gradient] = inputs;
  if (attrs.get<bool>("update_slots")) squares = squares + gradient * gradient;
  value = value - gradient * rate * squares.inverse_root();
}

void adagrad_with_epsilon(StepTerms<5>& inputs, const Attrs& attrs) {
  auto& [value, squares, rate, epsilon, gradient] = inputs;
  if (attrs.get<bool>("update_slots")) squares = squares + gradient * gradient;
  value = value - gradient * rate / (squares.root() + epsilon);
}

void rms_prop(StepTerms<8>& inputs, const Attrs& /*attrs*/) {
  auto& [value, square, velocity, rate, rho, decay, epsilon, gradient] = inputs;
  square = square + (gradient * gradient - square) * rho.from_one();
  velocity = velocity * decay + gradient * rate / (square + epsilon).root();
  value = value - velocity;
}

/// Where the variables end and the gradient is among an op's inputs. All others are scalars.
struct StepInputs {
  uint8_t variable_count;
  uint8_t gradient;
};

template <size_t kCount>
Arrays take_step(const KernelContext& context, void (*rule)(StepTerms<kCount>&, const Attrs&), StepInputs places) {
  const DType dtype = context.attrs.get<DType>("T");
  StepTerms<kCount> terms;
  for (size_t input = 0; input < kCount; ++input) {
    const bool is_variable = input < places.variable_count;
    terms[input].values = is_variable ? variable_value(context.inputs[input], dtype) : context.inputs[input];
    const Shape& shape = terms[input].values.shape();
    if (is_variable || input == places.gradient) {
      require(shape == terms[0].values.shape(), "input {} does not have the variable's shape", input);
    } else {
      require(shape.rank() == 0, "input {} must be a scalar", input);
    }
  }
  rule(terms, context.attrs);
  for (size_t input = 0; input < places.variable_count; ++input)
    state_of(context.inputs[input]).value = terms[input].values;
  return variable_if_wanted(context);
}

template <auto kRule, StepInputs kPlaces>
void add_optimizer(OpRegistry& ops, const std::string& name, bool has_reference_form = true) {
  const auto kernel = [](const KernelContext& context) { return take_step(context, kRule, kPlaces); };
  ops["ResourceApply" + name] = {no_outputs, kernel};
  if (has_reference_form) ops["Apply" + name] = {same_variable, kernel, nullptr, kPlaces.variable_count};
}

}  // namespace

void register_optimizer_ops(OpRegistry& ops) {
  add_optimizer<descend, StepInputs{1, 2}>(ops, "GradientDescent");
  add_optimizer<momentum, StepInputs{2, 3}>(ops, "Momentum");
  add_optimizer<keras_momentum, StepInputs{2, 3}>(ops, "KerasMomentum", false);
  add_optimizer<adam, StepInputs{3, 9}>(ops, "Adam");
  add_optimizer<adagrad, StepInputs{2, 3}>(ops, "Adagrad");
  add_optimizer<adagrad_with_epsilon, StepInputs{2, 4}>(ops, "AdagradV2", false);
  add_optimizer<rms_prop, StepInputs{3, 7}>(ops, "RMSProp");
}

}  // namespace tracescope::inline engine
