// The fused steps of optimisers. Each takes the variable, its slots, and then scalars and the gradient.

#include <cmath>

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

/// One element of each input, in the op's order. A rule changes those of the variables.
using Elements = std::array<double, 10>;
using UpdateRule = void (*)(Elements&, bool uses_nesterov);

void descend(Elements& inputs, bool /*uses_nesterov*/) { inputs[0] -= inputs[1] * inputs[2]; }

void momentum(Elements& inputs, bool uses_nesterov) {
  const double rate = inputs[2];
  const double gradient = inputs[3];
  inputs[1] = inputs[1] * inputs[4] + gradient;
  inputs[0] -= rate * (uses_nesterov ? gradient + inputs[4] * inputs[1] : inputs[1]);
}

void keras_momentum(Elements& inputs, bool uses_nesterov) {
  const double step = inputs[2] * inputs[3];
  inputs[1] = inputs[1] * inputs[4] - step;
  inputs[0] += uses_nesterov ? inputs[1] * inputs[4] - step : inputs[1];
}

void adam(Elements& inputs, bool uses_nesterov) {
  auto& [value, mean, square, beta1_power, beta2_power, rate, beta1, beta2, epsilon, gradient] = inputs;
  mean += (gradient - mean) * (1 - beta1);
  square += (gradient * gradient - square) * (1 - beta2);
  const double direction = uses_nesterov ? gradient * (1 - beta1) + beta1 * mean : mean;
  value -= direction * rate * std::sqrt(1 - beta2_power) / (1 - beta1_power) / (std::sqrt(square) + epsilon);
}

template <bool kHasEpsilon>
void adagrad(Elements& inputs, bool /*uses_nesterov*/) {
  const double gradient = inputs[kHasEpsilon ? 4 : 3];
  inputs[1] += gradient * gradient;
  inputs[0] -= inputs[2] * gradient / (std::sqrt(inputs[1]) + (kHasEpsilon ? inputs[3] : 0));
}

void rms_prop(Elements& inputs, bool /*uses_nesterov*/) {
  const double gradient = inputs[7];
  inputs[1] += (gradient * gradient - inputs[1]) * (1 - inputs[4]);
  inputs[2] = inputs[2] * inputs[5] + inputs[3] * gradient / std::sqrt(inputs[1] + inputs[6]);
  inputs[0] -= inputs[2];
}

Arrays apply_rule(const KernelContext& context, UpdateRule rule, size_t variable_count) {
  const DType dtype = context.attrs.get<DType>("T");
  const bool* uses_nesterov = context.attrs.find_as<bool>("use_nesterov");
  const bool* updates_slots = context.attrs.find_as<bool>("update_slots");
  if (updates_slots != nullptr && !*updates_slots) fail(ErrorKind::kUnsupported, "update_slots=False");
  Arrays operands;
  for (const Array& input : context.inputs) {
    const bool is_variable = operands.size() < variable_count;
    const Array wide = (is_variable ? variable_value(input, dtype) : input).converted(DType::kFloat64);
    operands.push_back(is_variable ? copied(wide) : wide);
    require(wide.shape() == operands[0].shape() || (!is_variable && wide.rank() == 0),
            "input {} does not have the variable's shape", operands.size() - 1);
  }
  Elements elements{};
  for (int64_t index = 0; index < operands[0].size(); ++index) {
    for (size_t input = 0; input < operands.size(); ++input)
      elements[input] = operands[input].elements<double>()[operands[input].rank() > 0 ? index : 0];
    rule(elements, uses_nesterov != nullptr && *uses_nesterov);
    for (size_t input = 0; input < variable_count; ++input) operands[input].elements<double>()[index] = elements[input];
  }
  for (size_t input = 0; input < variable_count; ++input)
    state_of(context.inputs[input]).value = operands[input].converted(dtype);
  return variable_if_wanted(context);
}

template <UpdateRule kRule, uint8_t kVariableCount>
void add_optimizer(OpRegistry& ops, const std::string& name, bool has_reference_form = true) {
  const auto kernel = [](const KernelContext& context) { return apply_rule(context, kRule, kVariableCount); };
  ops["ResourceApply" + name] = {no_outputs, kernel};
  if (has_reference_form) ops["Apply" + name] = {same_variable, kernel, nullptr, kVariableCount};
}

}  // namespace

void register_optimizer_ops(OpRegistry& ops) {
  add_optimizer<descend, 1>(ops, "GradientDescent");
  add_optimizer<momentum, 2>(ops, "Momentum");
  add_optimizer<keras_momentum, 2>(ops, "KerasMomentum", false);
  add_optimizer<adam, 3>(ops, "Adam");
  add_optimizer<adagrad<false>, 2>(ops, "Adagrad");
  add_optimizer<adagrad<true>, 2>(ops, "AdagradV2", false);
  add_optimizer<rms_prop, 3>(ops, "RMSProp");
}

}  // namespace tracescope
