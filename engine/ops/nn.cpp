// Softmax, biases and dropout.

#include <cmath>
#include <numeric>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/layouts.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

ValueInfos softmax_shape(const ShapeContext& context) {
  require(context.shape(0).rank() != 0, "the logits must have at least one axis");
  return {context.shape(0)};
}

template <bool kLogarithm>
Arrays softmax_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const int64_t classes = result.shape().dim(-1);
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t start = 0; start < result.size(); start += classes) {
      const auto logits = context.inputs[0].elements<T>().subspan(start, classes);
      // Shifting by the largest logit keeps the exponentials finite.
      const T peak = *std::ranges::max_element(logits);
      const auto out = result.elements<T>().subspan(start, classes);
      std::ranges::transform(logits, out.begin(), [&](T logit) { return std::exp(logit - peak); });
      // Added in double, so as not to drift. Rounded, so that a sure class has the logarithm 0, as in TensorFlow.
      const auto total = static_cast<T>(std::accumulate(out.begin(), out.end(), 0.0));
      if constexpr (kLogarithm) {
        std::ranges::transform(logits, out.begin(),
                               [&, shift = std::log(total)](T logit) { return logit - peak - shift; });
      } else {
        for (T& share : out) share /= total;
      }
    }
  });
  return {result};
}

ValueInfos bias_add_shape(const ShapeContext& context) {
  require_channels_last(context.attrs);
  const int64_t channels = context.with_rank(1, 1).dim(0);
  if (!context.shape(0).has_rank()) return {Shape::unknown()};
  Dims dims = context.shape(0).dims();
  require(dims.size() >= 2, "the input must have at least two axes");
  dims.back() = merge_dims(dims.back(), channels);
  return {Shape(dims)};
}

Arrays bias_add_kernel(const KernelContext& context) { return find_op("AddV2")->kernel(context); }

Tensor swap_with_last_axis(const Tensor& x, const Operand& axis, const Tensor& last, Name name) {
  const Tensor before = range(0, axis);
  const Tensor between =
      range(axis.is_literal() ? Operand(axis.literal().to_integers()[0] + 1) : Operand(axis.tensor() + 1), last);
  const Operand moved = axis.is_literal() ? Operand(axis.literal().to_integers()) : Operand::list({axis});
  return transpose(x, concat({before, Operand::list({last}), between, moved}, 0), name);
}

int channel_axis(const Attrs& attrs) {
  if (attrs.get<std::string>("data_format") == "NCHW") return 1;
  require_channels_last(attrs);
  return -1;
}

ValueInfos bias_sum_shape(const ShapeContext& context) {
  require(!context.shape(0).has_rank() || context.shape(0).rank() >= 2, "the input must have at least two axes");
  return {Shape{context.shape(0).dim(channel_axis(context.attrs))}};
}

Arrays bias_sum_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  Dims axes(input.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase(axes, resolve_axis(channel_axis(context.attrs), input.rank()));
  // Without the attribute `T`, halves are added as float32, which is what TensorFlow does here.
  const Arrays inputs = {input, Array::of(axes)};
  return find_op("Sum")->kernel({Attrs(), inputs, context.outputs, context.runtime, context.node_id});
}

Tensors softmax_gradient(const GradientContext& context) {
  const Tensor expected = reduce("Sum", context.gradient() * context.output(), -1, true);
  return {(context.gradient() - expected) * context.output()};
}

Tensors log_softmax_gradient(const GradientContext& context) {
  const Tensor probabilities = op("Exp", {context.output()});
  return {context.gradient() - reduce("Sum", context.gradient(), -1, true) * probabilities};
}

Tensors bias_add_gradient(const GradientContext& context) {
  return {context.gradient(), op("BiasAddGrad", {context.gradient()},
                                 Attrs().set("data_format", context.attrs.get<std::string>("data_format")))};
}

Tensors bias_sum_gradient(const GradientContext& context) {
  require_channels_last(context.attrs);
  const Tensor dims = shape_of(context.inputs[0]);
  const Tensor bias_dims = shape_of(context.gradient());
  const Tensor row_dims = concat({filled_with_ones(elements(dims, {}, -1)), bias_dims}, 0);
  const Tensor repeats = concat({elements(dims, {}, -1), Dims{1}}, 0);
  return {op("Tile", {reshape(context.gradient(), row_dims), repeats})};
}

}  // namespace

void register_nn_ops(OpRegistry& ops) {
  ops["Softmax"] = {softmax_shape, softmax_kernel<false>, softmax_gradient};
  ops["LogSoftmax"] = {softmax_shape, softmax_kernel<true>, log_softmax_gradient};
  ops["BiasAdd"] = in_either_layout<bias_add_shape, bias_add_kernel>(bias_add_gradient);
  ops["BiasAddGrad"] = {bias_sum_shape, bias_sum_kernel, bias_sum_gradient};
}

Tensor softmax(const Operand& logits, int64_t axis, Name name, std::string_view type) {
  const Tensor x = convert(logits);
  const int rank = x.shape().rank();
  if (axis == -1 || axis == rank - 1) return op(type, {x}, {}, name);
  resolve_axis(axis, rank);

  // The op works on the last axis only. These are the nodes with which TensorFlow moves another one there and back.
  const Tensor first_rank = rank_of(x);
  const Tensor positive = axis < 0 ? axis + first_rank : Tensor();
  const Tensor second_rank = rank_of(x);
  const Operand moved = axis < 0 ? Operand(apply_operator(Operator::kMod, positive, rank)) : Operand(axis);
  const Tensor swapped = op(type, {swap_with_last_axis(x, moved, op("Sub", {second_rank, 1}), {})});
  Tensor result = swap_with_last_axis(swapped, moved, op("Sub", {second_rank, 1}), name);
  result.refine_shape(x.shape());
  return result;
}

Tensor bias_add(const Operand& x, const Operand& bias, Name name) {
  const NameScope scope(name, "BiasAdd");
  if (executing_eagerly()) return op("BiasAdd", {x, bias});
  const Tensor value = convert(x, {.name = "input"});
  return op("BiasAdd", {value, convert(bias, {.dtype = value.dtype(), .name = "bias"})}, {}, scope.name());
}

Tensor dropout(const Operand& x, const Operand& rate, const Operand& noise_shape, std::optional<int64_t> seed,
               Name name) {
  const NameScope scope(name, "dropout");
  const double fixed_rate = rate.is_literal() ? rate.literal().number_at(0) : 0;
  if (fixed_rate < 0 || fixed_rate >= 1)
    fail(ErrorKind::kValue, "The dropout rate must be in [0, 1), not {}", fixed_rate);
  Tensor values = convert(x, {.name = "x"});
  const DType dtype = values.dtype();
  if (!is_floating(wide_type(dtype))) fail(ErrorKind::kValue, "Dropout needs floats, not {}", dtype_name(dtype));
  if (rate.is_literal() && fixed_rate == 0) {
    // Later ops get the same seeds whatever the rate is.
    seed_attrs(seed);
    return values;
  }
  const Tensor scaled = rate.is_literal() ? op("Mul", {values, convert(1 / (1 - fixed_rate), {.dtype = dtype})})
                                          : op("RealDiv", {values, op("Sub", {constant(1, dtype), rate})});
  const Tensor noise = random_uniform(noise_shape.exists() ? noise_shape : shape_of(values), 0, 1, dtype, seed);
  Tensor kept = op("SelectV2", {op("GreaterEqual", {noise, rate}), scaled, constant(0, dtype)});
  kept.refine_shape(values.shape());
  return kept;
}

}  // namespace tracescope::inline engine
