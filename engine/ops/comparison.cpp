// Comparisons, logic and selection.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/declared_types.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

template <typename Compare>
Arrays compare_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const auto compare = [&]<typename T>() {
    broadcast_apply<T, bool>(context.inputs[0], context.inputs[1], result, Compare());
  };
  holds_uint64(context) ? compare.template operator()<uint64_t>()
                        : visit_element_type(context.inputs[0].dtype(), compare);
  return {result};
}

template <typename Combine>
Arrays logic_kernel(const KernelContext& context) {
  Array result = context.allocate();
  broadcast_apply<bool, bool>(context.inputs[0], context.inputs[1], result, Combine());
  return {result};
}

bool can_broadcast(const Shape& first, const Shape& second) {
  for (int axis = -1; axis >= -std::min(first.rank(), second.rank()); --axis) {
    if (first.dim(axis) != second.dim(axis) && first.dim(axis) != 1 && second.dim(axis) != 1) return false;
  }
  return true;
}

/// Python's `==` tolerates shapes that do not broadcast, and then gives one bool.
ValueInfos equality_shape(const ShapeContext& context) {
  if (context.attrs.get<bool>("incompatible_shape_error")) return broadcast_of_inputs(context);
  const Shape& first = context.shape(0);
  const Shape& second = context.shape(1);
  if (&first == &second) return {first};
  for (int from_end = 1; from_end <= std::min(first.rank(), second.rank()); ++from_end) {
    const int64_t low = std::min(first.dim(-from_end), second.dim(-from_end));
    const int64_t high = std::max(first.dim(-from_end), second.dim(-from_end));
    if (low == kNone && high != 1) return {Shape::unknown()};
  }
  return can_broadcast(first, second) ? broadcast_of_inputs(context) : scalar_output(context);
}

template <typename Compare>
Arrays equality_kernel(const KernelContext& context) {
  if (!can_broadcast(context.inputs[0].shape(), context.inputs[1].shape())) return {Array::scalar(Compare()(0, 1))};
  return compare_kernel<Compare>(context);
}

Arrays not_kernel(const KernelContext& context) {
  Array result = context.allocate();
  std::ranges::transform(context.inputs[0].elements<bool>(), result.elements<bool>().begin(), std::logical_not());
  return {result};
}

Arrays select_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const auto view = [&](size_t input) { return broadcast_view(context.inputs[input].dims(), result.dims().size()); };
  const auto conditions = context.inputs[0].elements<bool>();
  visit_element_type(result.dtype(), [&]<typename T>() {
    T* out = result.elements<T>().data();
    for (Runs run(result.dims(), {view(0), view(1), view(2)}); run; run.next()) {
      for (int64_t index = 0; index < run.length(); ++index) {
        const size_t chosen = conditions[run.offset(0) + index * run.stride(0)] ? 1 : 2;
        *out++ = context.inputs[chosen].elements<T>()[run.offset(chosen) + index * run.stride(chosen)];
      }
    }
  });
  return {result};
}

Arrays where_kernel(const KernelContext& context) {
  const Array conditions = context.inputs[0].converted(DType::kBool);
  const Dims strides = dense_view(conditions.dims()).strides;
  Dims coordinates;
  int64_t count = 0;
  for (int64_t index = 0; index < conditions.size(); ++index) {
    if (!conditions.elements<bool>()[index]) continue;
    ++count;
    for (size_t axis = 0; axis < strides.size(); ++axis)
      coordinates.push_back(index / strides[axis] % conditions.dims()[axis]);
  }
  return {Array::of(coordinates, {count, conditions.rank()})};
}

/// TensorFlow 1's rule: the condition has the shape of the values, or picks whole rows, or is a scalar.
ValueInfos row_select_shape(const ShapeContext& context) {
  const Shape values = merge_shapes(context.shape(1), context.shape(2));
  const Shape& condition = context.shape(0);
  if (condition.rank() <= 0 || !values.has_rank()) return {values};
  if (condition.rank() > 1 || values.rank() <= 1) return {merge_shapes(values, condition)};
  merge_dims(values.dim(0), condition.dim(0));
  return {values};
}

Arrays row_select_kernel(const KernelContext& context) {
  Dims dims = context.inputs[0].dims();
  dims.resize(context.output_dims().size(), 1);
  const std::array inputs = {context.inputs[0].reshaped(dims), context.inputs[1], context.inputs[2]};
  return select_kernel({context.attrs, inputs, context.outputs, context.runtime, context.node_id});
}

Tensors row_select_gradient(const GradientContext& context) {
  const Tensor none = zeros_like(context.inputs[1]);
  return {Tensor(), op("Select", {context.inputs[0], context.gradient(), none}),
          op("Select", {context.inputs[0], none, context.gradient()})};
}

Tensors select_gradient(const GradientContext& context) {
  const Tensor none = zeros(Dims(), context.gradient().dtype());
  const Tensor if_true = op("SelectV2", {context.inputs[0], context.gradient(), none});
  const Tensor if_false = op("SelectV2", {context.inputs[0], none, context.gradient()});
  return {Tensor(), undo_broadcast(context.inputs[1], context.output(), if_true, {})[0],
          undo_broadcast(context.inputs[2], context.output(), if_false, {})[0]};
}

}  // namespace

void register_comparison_ops(OpRegistry& ops) {
  ops["Less"] = {broadcast_of_inputs, compare_kernel<std::less<>>};
  ops["LessEqual"] = {broadcast_of_inputs, compare_kernel<std::less_equal<>>};
  ops["Greater"] = {broadcast_of_inputs, compare_kernel<std::greater<>>};
  ops["GreaterEqual"] = {broadcast_of_inputs, compare_kernel<std::greater_equal<>>};
  ops["Equal"] = {equality_shape, equality_kernel<std::equal_to<>>};
  ops["NotEqual"] = {equality_shape, equality_kernel<std::not_equal_to<>>};
  ops["LogicalAnd"] = {broadcast_of_inputs, logic_kernel<std::logical_and<>>};
  ops["LogicalOr"] = {broadcast_of_inputs, logic_kernel<std::logical_or<>>};
  ops["LogicalNot"] = {same_as_first_input, not_kernel};
  ops["SelectV2"] = {broadcast_of_inputs, select_kernel, select_gradient};
  ops["Select"] = {row_select_shape, row_select_kernel, row_select_gradient};
  ops["Where"] = {[](const ShapeContext& context) -> ValueInfos {
                    return {Shape{kNone, context.shape(0).rank()}};
                  },
                  where_kernel};
}

Tensor logical_xor(const Operand& x, const Operand& y, Name name) {
  const Tensor either = op("LogicalOr", {x, y});
  return op("LogicalAnd", {either, op("LogicalNot", {op("LogicalAnd", {x, y})})}, {},
            name.empty() ? "LogicalXor" : name);
}

}  // namespace tracescope::inline engine
