#include "engine/autodiff/gradient_rule.h"

#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

std::vector<NodeId> node_in_current_graph(const Tensor& tensor) {
  const bool is_here = tensor.is_symbolic() && tensor.graph() == current_graph();
  return is_here ? std::vector{tensor.endpoint().node} : std::vector<NodeId>();
}

Tensor summed_back(const Tensor& gradient, const Operand& axes, const Tensor& shape) {
  return gradient.exists() ? reshape(reduce("Sum", gradient, axes, true), shape) : gradient;
}

}  // namespace

bool carries_gradient(DType dtype) {
  return is_floating(wide_type(dtype)) || dtype == DType::kResource || dtype == DType::kVariant;
}

TensorType gradient_type(const Tensor& tensor) {
  return tensor.dtype() == DType::kResource ? input_info(tensor).held : tensor.type();
}

Tensor zero_gradient(const Tensor& tensor) {
  if (tensor.dtype() != DType::kResource) return zeros_like(tensor);
  const TensorType type = gradient_type(tensor);
  return type.shape.is_fully_defined() ? zeros(type.shape.dims(), type.dtype) : zeros_of_variable(tensor);
}

Tensor zeros_of_variable(const Tensor& handle) {
  return zeros(op("VariableShape", {handle}), gradient_type(handle).dtype);
}

AfterGradient::AfterGradient(const GradientContext& context)
    : ControlDependencies(node_in_current_graph(context.gradient())) {}

bool needs_no_broadcast(const GradientContext& context) {
  const Shape shape = context.gradient().shape();
  return shape.is_fully_defined() && context.inputs[0].shape() == shape && context.inputs[1].shape() == shape;
}

Tensors undo_broadcast(const Tensor& x, const Tensor& y, const Tensor& x_gradient, const Tensor& y_gradient) {
  if (!x_gradient.exists() && !y_gradient.exists()) return {};
  const Tensor x_shape = shape_of(x);
  const Tensor y_shape = shape_of(y);
  const auto axes = stretched_axes(x.shape(), y.shape());
  if (!axes) {
    const Tensors found = apply_op("BroadcastGradientArgs", {x_shape, y_shape}).outputs;
    return {summed_back(x_gradient, found[0], x_shape), summed_back(y_gradient, found[1], y_shape)};
  }
  const int rank = std::max(x.shape().rank(), y.shape().rank());
  const auto undo = [&](const Tensor& input, const Tensor& gradient, const Dims& own_axes, const Tensor& shape) {
    return own_axes.empty() && input.shape().rank() == rank ? gradient : summed_back(gradient, own_axes, shape);
  };
  return {undo(x, x_gradient, axes->first, x_shape), undo(y, y_gradient, axes->second, y_shape)};
}

Operand kept_shape(const Tensor& input_shape, const Tensor& axes) {
  if (input_shape.evident_value() != nullptr && axes.evident_value() != nullptr) {
    Dims dims = input_shape.evident_value()->to_integers();
    for (const int64_t axis : axes.evident_value()->to_integers()) dims[resolve_axis(axis, std::ssize(dims))] = 1;
    return Array::of(dims).converted(DType::kInt32);
  }
  const Tensor rank = size_of(input_shape, axes.dtype());
  const Tensor positive = (axes + rank) % rank;
  const Tensor count = shape_of(positive);
  return op("DynamicStitch",
            {Tensors{range(0, rank), positive}, Tensors{input_shape, ones(count, input_shape.dtype())}});
}

void require_end_of_gradient(const OpDef& def, const Tensors& inputs) {
  if (def.stops_gradient || std::ranges::none_of(inputs, carries_gradient, &Tensor::dtype)) return;
  const auto entry = std::ranges::find(op_registry(), &def, [](const auto& each) { return &each.second; });
  fail(ErrorKind::kUnsupported, "the gradient of the op {}", entry->first);
}

Tensors same_gradient(const GradientContext& context) { return {context.gradient()}; }

Tensors missing_gradient(const GradientContext& context) {
  const Tensor& output = context.output();
  fail(ErrorKind::kLookup, "No gradient is defined for {}",
       output.is_symbolic() ? "the op that makes '" + output.name() + "'" : "an op of this order of derivative");
}

}  // namespace tracescope::inline engine
