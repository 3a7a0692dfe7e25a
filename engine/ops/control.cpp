// Ops that order, check or call other ops. The executor itself runs those that have a body.

#include <chrono>

#include "engine/autodiff/gradient_rule.h"
#include "engine/building/control_ops.h"
#include "engine/core/runtime.h"
#include "engine/core/tensor_list.h"
#include "engine/kernels/printed_text.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/tracing/call.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// The shapes that the node declares, if it declares one for each output.
ValueInfos declared_shapes(const Attrs& attrs, std::string_view dtypes_attr) {
  const std::vector<Shape> shapes = attrs.list<Shape>("output_shapes");
  const size_t count = attrs.list<DType>(dtypes_attr).size();
  return shapes.size() == count ? ValueInfos(shapes.begin(), shapes.end()) : ValueInfos(count);
}

ValueInfos result_shapes(const ShapeContext& context) { return declared_shapes(context.attrs, "Tout"); }

Arrays assert_kernel(const KernelContext& context) {
  require(context.inputs[0].rank() == 0, "the condition must be a scalar");
  if (context.inputs[0].elements<bool>()[0]) return {};
  std::string shown;
  for (const Array& value : values_to_print(context, 1, "T"))
    shown += " [" + text_of_start(value, context.attrs.get<int64_t>("summarize")) + "]";
  fail(ErrorKind::kInvalidArgument, "assertion failed:{}", shown);
}

Arrays python_kernel(const KernelContext& context) {
  if (!context.runtime.call_python) {
    fail(ErrorKind::kFailedPrecondition, "it calls a Python function, which exists only while its script is running");
  }
  Arrays results = context.runtime.call_python(context.attrs.get<std::string>("token"), context.inputs);
  require(std::ranges::equal(results, context.outputs, {}, &Array::dtype,
                             [](const ValueInfo& output) { return output.type.dtype; }),
          "the Python function did not return what its `Tout` declares");
  return results;
}

/// The function's gradient is another Python function, which remembers the latest call.
Tensors python_gradient(const GradientContext& context) {
  Tensors arguments;
  std::ranges::copy_if(context.gradients, std::back_inserter(arguments),
                       [](const Tensor& gradient) { return gradient.exists() && is_floating(gradient.dtype()); });
  Attrs attrs;
  attrs.set("token", context.attrs.get<std::string>("token") + "_grad").set("Tout", context.attrs.list<DType>("Tin"));
  return apply_op("EagerPyFunc", {arguments}, std::move(attrs)).outputs;
}

Arrays wrap_kernel(const KernelContext& context) {
  TensorList components;
  for (const Array& value : context.inputs) components.push_back(value);
  return {components.to_variant()};
}

Arrays unwrap_kernel(const KernelContext& context) {
  const TensorList& components = TensorList::of(context.inputs[0]);
  require(components.size() == std::ssize(context.outputs), "the optional has no value");
  Arrays values;
  for (int64_t index = 0; index < components.size(); ++index) {
    const Array& value = values.emplace_back(components.at(index));
    const TensorType& declared = context.outputs[index].type;
    require(value.dtype() == declared.dtype && (!is_storable(value.dtype()) || declared.shape.accepts(value.shape())),
            "component {} is {}, not {}", index, value.type().to_string(), declared.to_string());
  }
  return values;
}

Tensors wrap_gradient(const GradientContext& context) {
  std::vector<Shape> shapes;
  for (const Tensor& input : context.inputs) shapes.push_back(input.shape());
  Attrs attrs;
  attrs.set("output_types", context.attrs.list<DType>("Toutput_types")).set("output_shapes", std::move(shapes));
  return apply_op("OptionalGetValue", {context.gradient()}, std::move(attrs)).outputs;
}

}  // namespace

void register_control_ops(OpRegistry& ops) {
  ops["NoOp"] = {no_outputs, [](const KernelContext& /*context*/) { return Arrays(); }};
  ops["Assert"] = {no_outputs, assert_kernel};
  ops["Timestamp"] = {
      scalar_output, [](const KernelContext& /*context*/) {
        return Arrays{
            Array::scalar(std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count())};
      }};
  ops["PartitionedCall"] = ops["StatefulPartitionedCall"] = {result_shapes, nullptr, call_gradient};
  ops["If"] = ops["StatelessIf"] = {result_shapes, nullptr, if_gradient};
  ops["Case"] = ops["StatelessCase"] = {result_shapes, nullptr};
  ops["While"] = ops["StatelessWhile"] = {
      [](const ShapeContext& context) { return declared_shapes(context.attrs, "T"); }, nullptr, while_gradient};
  ops["EagerPyFunc"] = {result_shapes, python_kernel, python_gradient};
  ops["PyFunc"] = {result_shapes, python_kernel};
  ops["OptionalNone"] = {scalar_output, wrap_kernel};
  ops["OptionalHasValue"] = {scalar_output, [](const KernelContext& context) {
                               return Arrays{Array::scalar(TensorList::of(context.inputs[0]).size() > 0)};
                             }};
  ops["OptionalFromValue"] = {scalar_output, wrap_kernel, wrap_gradient};
  ops["OptionalGetValue"] = {
      [](const ShapeContext& context) { return declared_shapes(context.attrs, "output_types"); }, unwrap_kernel,
      [](const GradientContext& context) { return Tensors{op("OptionalFromValue", {context.gradients})}; }};
}

}  // namespace tracescope::inline engine
