// Ops that create, read and change variables.

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/runtime.h"
#include "engine/kernels/placing.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

constexpr const char* kDefaultContainer = "localhost";
// TensorFlow's mark for a variable that is shared with no other: each run of the op makes a new one.
constexpr std::string_view kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

ValueInfos handle_shape(const ShapeContext& context) {
  ValueInfo output = Shape();
  output.held = {context.attrs.get<DType>("dtype"), context.attrs.get<Shape>("shape")};
  return {output};
}

/// A TensorFlow 1 variable stands for its value.
ValueInfos reference_shape(const ShapeContext& context) {
  ValueInfos outputs = handle_shape(context);
  outputs[0].type.shape = outputs[0].held.shape;
  return outputs;
}

/// The variable that the node names, which is made on first use. One in the default container is filed under its bare
/// name, and so is one that a run was fed, whatever its container.
Array named_variable(const KernelContext& context) {
  const auto& name = context.attrs.get<std::string>("shared_name");
  const auto& given = context.attrs.get<std::string>("container");
  const std::string container = given.empty() ? kDefaultContainer : given;
  auto& named = context.runtime.named_resources;
  const auto key_in = [&](const std::string& place) { return place + '\0' + name; };
  const bool was_fed = named.contains(name) && !named.contains(key_in(kDefaultContainer));
  Array& handle = named[container == kDefaultContainer || was_fed ? name : key_in(container)];
  if (!handle.has_value()) handle = context.runtime.add_variable({name, context.outputs[0].held, {}});
  if (container == kDefaultContainer) named[key_in(container)] = handle;
  return handle;
}

Arrays handle_kernel(const KernelContext& context) {
  if (context.attrs.get<std::string>("shared_name") != kAnonymousName) return {named_variable(context)};
  return {context.runtime.add_variable({context.attrs.get<std::string>("debug_name"), context.outputs[0].held, {}})};
}

Arrays reference_kernel(const KernelContext& context) {
  return {handle_to(named_variable(context).target<Resource>(), DType::kReference)};
}

Arrays is_initialized_kernel(const KernelContext& context) {
  return {Array::scalar(state_of(context.inputs[0]).value.has_value())};
}

Arrays read_variable_kernel(const KernelContext& context) {
  return {variable_value(context.inputs[0], context.outputs[0].type.dtype)};
}

ValueInfos assign_shape(const ShapeContext& context) {
  const bool* validates = context.attrs.find_as<bool>("validate_shape");
  if (validates == nullptr || *validates) merge_shapes(context.held(0).shape, context.shape(1));
  return {};
}

ValueInfos assign_reference_shape(const ShapeContext& context) {
  assign_shape(context);
  ValueInfos outputs = same_variable(context);
  outputs[0].type.shape = context.shape(1);
  return outputs;
}

Arrays assign_kernel(const KernelContext& context) {
  VariableState& variable = state_of(context.inputs[0]);
  require(variable.type.dtype == context.inputs[1].dtype(), "the variable is {}", dtype_name(variable.type.dtype));
  variable.value = context.inputs[1];
  return variable_if_wanted(context);
}

Array negated(const KernelContext& context, const Array& value) {
  const std::array operands = {widened(value)};
  ValueInfos outputs(1);
  outputs[0].type = operands[0].type();
  return narrowed(find_op("Neg")->kernel({context.attrs, operands, outputs, context.runtime, 0})[0], value.dtype());
}

template <bool kSubtracts>
Arrays add_to_kernel(const KernelContext& context) {
  const Array& delta = context.inputs[1];
  state_of(context.inputs[0]).value =
      summed(variable_value(context.inputs[0], delta.dtype()), kSubtracts ? negated(context, delta) : delta);
  return variable_if_wanted(context);
}

/// Replaces the given rows if `kSign` is 0, and otherwise adds to them or subtracts from them.
template <int kSign>
Arrays variable_scatter_kernel(const KernelContext& context) {
  const DType dtype = context.inputs[2].dtype();
  Array whole = copied(variable_value(context.inputs[0], dtype));
  require(whole.rank() > 0, "the variable is a scalar");
  const Dims row = dims_between(whole.dims(), 1, whole.rank());
  const Dims expected = joined(context.inputs[1].dims(), row);
  Array updates = kSign < 0 ? negated(context, context.inputs[2]) : context.inputs[2];
  if (updates.rank() == 0) updates = filled_with(updates, expected);
  merge_shapes(updates.shape(), expected);
  const int64_t size = Shape(row).element_count();
  for (int64_t source = 0; const int64_t index : context.inputs[1].to_integers())
    (kSign == 0 ? copy_run : accumulate_run)(whole, checked_index(index, whole.dims()[0]) * size, updates,
                                             source++ * size, size);
  state_of(context.inputs[0]).value = whole;
  return variable_if_wanted(context);
}

}  // namespace

void register_variable_ops(OpRegistry& ops) {
  ops["VarHandleOp"] = {handle_shape, handle_kernel};
  ops["VarIsInitializedOp"] = {scalar_output, is_initialized_kernel};
  ops["ReadVariableOp"] = {[](const ShapeContext& context) -> ValueInfos { return {context.held(0).shape}; },
                           read_variable_kernel, same_gradient};
  ops["AssignVariableOp"] = {assign_shape, assign_kernel};
  ops["AssignAddVariableOp"] = {assign_shape, add_to_kernel<false>};
  ops["AssignSubVariableOp"] = {assign_shape, add_to_kernel<true>};
  ops["DisableCopyOnRead"] = ops.at("NoOp");

  ops["VariableV2"] = {reference_shape, reference_kernel};
  ops["IsVariableInitialized"] = {scalar_output, is_initialized_kernel, nullptr, 1};
  ops["Assign"] = {assign_reference_shape, assign_kernel, nullptr, 1};
  ops["AssignAdd"] = {assign_reference_shape, add_to_kernel<false>, nullptr, 1};
  ops["AssignSub"] = {assign_reference_shape, add_to_kernel<true>, nullptr, 1};
  for (const auto& [name, kernel] : {std::pair(std::string("Update"), &variable_scatter_kernel<0>),
                                     {"Add", variable_scatter_kernel<1>},
                                     {"Sub", variable_scatter_kernel<-1>}}) {
    ops["ResourceScatter" + name] = {no_outputs, kernel};
    ops["Scatter" + name] = {same_variable, kernel, nullptr, 1};
  }
}

}  // namespace tracescope::inline engine
