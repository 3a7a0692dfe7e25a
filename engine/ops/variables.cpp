// Ops that create, read and change variables.

#include "engine/gradient_rule.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"
#include "engine/runtime.h"

namespace tracescope {
namespace {

ValueInfos handle_shape(const ShapeContext& context) {
  ValueInfo output = Shape();
  output.held = {context.attrs.get<DType>("dtype"), context.attrs.get<Shape>("shape")};
  return {output};
}

Arrays handle_kernel(const KernelContext& context) {
  const auto& name = context.attrs.get<std::string>("shared_name");
  Array& handle = context.runtime.named_variables[name];
  if (!handle.has_value()) handle = make_variable_handle({name, context.outputs[0].held, {}});
  return {handle};
}

Arrays is_initialized_kernel(const KernelContext& context) {
  return {Array::scalar(context.inputs[0].target<VariableState>()->value.has_value())};
}

Arrays read_kernel(const KernelContext& context) {
  return {variable_value(context.inputs[0], context.outputs[0].type.dtype)};
}

ValueInfos assign_shape(const ShapeContext& context) {
  const bool* validates = context.attrs.find_as<bool>("validate_shape");
  if (validates == nullptr || *validates) merge_shapes(context.held(0).shape, context.shape(1));
  return {};
}

Arrays assign_kernel(const KernelContext& context) {
  const auto variable = context.inputs[0].target<VariableState>();
  require(variable->type.dtype == context.inputs[1].dtype(), "the variable is {}", dtype_name(variable->type.dtype));
  variable->value = context.inputs[1];
  return {};
}

Arrays combine_and_assign(const KernelContext& context, std::string_view combining_op) {
  const Array& delta = context.inputs[1];
  const std::array operands = {variable_value(context.inputs[0], delta.dtype()), delta};
  std::array<ValueInfo, 1> output;
  output[0].type = delta.type();
  context.inputs[0].target<VariableState>()->value =
      find_op(combining_op)->kernel({context.attrs, operands, output, context.runtime, 0})[0];
  return {};
}

ValueInfos descent_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  merge_shapes(context.held(0).shape, context.shape(2));
  return {};
}

Arrays descent_kernel(const KernelContext& context) {
  const Array before = variable_value(context.inputs[0], context.inputs[2].dtype());
  Array after(before.dtype(), before.shape());
  visit_float_type(before.dtype(), [&]<typename T>() {
    const T rate = context.inputs[1].elements<T>()[0];
    broadcast_apply<T, T>(before, context.inputs[2], after, [=](T value, T slope) { return value - rate * slope; });
  });
  context.inputs[0].target<VariableState>()->value = after;
  return {};
}

}  // namespace

void register_variable_ops(OpRegistry& ops) {
  ops["VarHandleOp"] = {handle_shape, handle_kernel};
  ops["VarIsInitializedOp"] = {scalar_output, is_initialized_kernel};
  ops["ReadVariableOp"] = {[](const ShapeContext& context) -> ValueInfos { return {context.held(0).shape}; },
                           read_kernel, same_gradient};
  ops["ResourceApplyGradientDescent"] = {descent_shape, descent_kernel};
  ops["AssignVariableOp"] = {assign_shape, assign_kernel};
  ops["AssignAddVariableOp"] = {assign_shape,
                                [](const KernelContext& context) { return combine_and_assign(context, "AddV2"); }};
  ops["AssignSubVariableOp"] = {assign_shape,
                                [](const KernelContext& context) { return combine_and_assign(context, "Sub"); }};
}

}  // namespace tracescope
