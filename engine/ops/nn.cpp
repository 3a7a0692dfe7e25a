// Softmax and biases.

#include <cmath>

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"

namespace tracescope {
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
      double total = 0;
      for (const T logit : logits) total += std::exp(logit - peak);
      std::ranges::transform(logits, result.elements<T>().begin() + start, [&](T logit) {
        return static_cast<T>(kLogarithm ? logit - peak - std::log(total) : std::exp(logit - peak) / total);
      });
    }
  });
  return {result};
}

void require_channels_last(const Attrs& attrs) {
  if (attrs.get<std::string>("data_format") != "NHWC") fail(ErrorKind::kUnsupported, "data formats other than NHWC");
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

Tensor swap_with_last_axis(const Tensor& x, const Operand& axis, const Tensor& last, Name name) {
  const Tensor before = range(0, axis);
  const Tensor between =
      range(axis.is_literal() ? Operand(axis.literal().to_integers()[0] + 1) : Operand(axis.tensor() + 1), last);
  const Operand moved = axis.is_literal() ? Operand(axis.literal().to_integers()) : Operand::list({axis});
  return transpose(x, concat({before, Operand::list({last}), between, moved}, 0), name);
}

}  // namespace

void register_nn_ops(OpRegistry& ops) {
  ops["Softmax"] = {softmax_shape, softmax_kernel<false>};
  ops["LogSoftmax"] = {softmax_shape, softmax_kernel<true>};
  ops["BiasAdd"] = {bias_add_shape, ops.at("AddV2").kernel};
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

}  // namespace tracescope
