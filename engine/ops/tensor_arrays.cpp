// TensorFlow 1's TensorArrays and stacks.

#include "engine/core/runtime.h"
#include "engine/kernels/list_items.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// Each item may be written once, and not after it was read.
struct TensorArrayState {
  static constexpr std::string_view kKind = "a TensorArray";

  void require_dtype(DType dtype) const {
    require(dtype == items.element.dtype, "the array holds {}, not {}", dtype_name(items.element.dtype),
            dtype_name(dtype));
  }

  bool was_read(int64_t index) const { return index < read_marks.size() && read_marks.at(index).has_value(); }

  void write(int64_t index, const Array& item) {
    require_dtype(item.dtype());
    if (may_grow && index >= items.size()) items.resize(index + 1);
    require(index < items.size(), "item {} cannot be written in an array of {}; pass dynamic_size=True to let it grow",
            index, items.size());
    const Array& earlier = items.at(checked_index(index, items.size()));
    require(items.element.shape.accepts(item.shape()), "an item of shape {} does not fit an array of shape {}",
            item.shape().to_string(), items.element.shape.to_string());
    require(!was_read(index), "item {} cannot be written after it was read", index);
    require(accumulates || !earlier.has_value(), "item {} was already written", index);
    if (has_one_shape) items.element.shape = item.shape();
    items.set(index, earlier.has_value() ? add_values(earlier, item) : item);
  }

  /// An item that was never written reads as zeros.
  Array read(int64_t index) {
    const Array& item = items.at(checked_index(index, items.size()));
    require(!clears_after_read || !was_read(index),
            "item {} was cleared by an earlier read; pass clear_after_read=False to keep it", index);
    require(item.has_value() || items.element.shape.is_fully_defined(),
            "item {} was never written, and its shape is not known; pass `element_shape`", index);
    read_marks.resize(items.size());
    read_marks.set(index, Array::scalar(true));
    return item.has_value() ? item : Array(items.element.dtype, items.element.shape);
  }

  TensorList items;
  TensorList read_marks;  ///< Has a value for each item that was read.
  bool may_grow = false;
  bool clears_after_read = true;
  bool has_one_shape = false;              ///< Whether the first item fixes the shape of all.
  bool accumulates = false;                ///< Whether writes add up.
  std::map<std::string, Array> gradients;  ///< The handles of its gradients' arrays, by their source.
};

struct StackState {
  static constexpr std::string_view kKind = "a stack";
  TensorList items;
};

TensorArrayState& array_input(const KernelContext& context) { return state_as<TensorArrayState>(context.inputs[0]); }

/// For an op whose first output is made of the array's items.
TensorArrayState& array_to_read(const KernelContext& context) {
  TensorArrayState& array = array_input(context);
  array.require_dtype(context.outputs[0].type.dtype);
  return array;
}

/// A value that means nothing, and only orders an array's ops.
Array array_flow() { return Array::scalar(0.0F); }

ValueInfos new_array_shape(const ShapeContext& context) {
  context.with_rank(0, 0);
  // TensorFlow declares the handle as a vector of two.
  ValueInfo handle = Shape{2};
  handle.held = {context.attrs.get<DType>("dtype"), context.attrs.get<Shape>("element_shape")};
  return {handle, Shape()};
}

Arrays new_array_kernel(const KernelContext& context) {
  TensorArrayState array;
  array.items.element = context.outputs[0].held;
  array.items.resize(scalar_input(context, 0));
  array.may_grow = context.attrs.get<bool>("dynamic_size");
  array.clears_after_read = context.attrs.get<bool>("clear_after_read");
  array.has_one_shape = context.attrs.get<bool>("identical_element_shapes");
  return {context.runtime.add_resource(std::move(array)), array_flow()};
}

/// An array's gradient starts as zeros, and what is written to it adds up. From then on neither may grow.
Arrays gradient_array_kernel(const KernelContext& context) {
  TensorArrayState& forward = array_input(context);
  forward.may_grow = false;
  Array& gradient = forward.gradients[context.attrs.get<std::string>("source")];
  if (!gradient.has_value()) {
    gradient = context.runtime.add_resource(TensorArrayState{
        .items = forward.items.mapped(zeroed), .has_one_shape = forward.has_one_shape, .accumulates = true});
  }
  return {gradient, array_flow()};
}

Arrays write_kernel(const KernelContext& context) {
  array_input(context).write(scalar_input(context, 1), context.inputs[2]);
  return {array_flow()};
}

Arrays array_scatter_kernel(const KernelContext& context) {
  TensorArrayState& array = array_input(context);
  const Dims indices = context.inputs[1].to_integers();
  require(context.inputs[2].shape().dim(0) == std::ssize(indices), "there must be one row for each index");
  for (int64_t row = 0; row < std::ssize(indices); ++row) array.write(indices[row], row_of(context.inputs[2], row));
  return {array_flow()};
}

Shape declared_item(const ShapeContext& context) {
  return context.is_running() ? Shape::unknown() : context.held(0).shape;
}

ValueInfos array_gather_shape(const ShapeContext& context) {
  return {with_leading(context.with_rank(1, 1).dim(0),
                       merge_shapes(declared_item(context), context.attrs.get<Shape>("element_shape")))};
}

Arrays array_gather_kernel(const KernelContext& context) {
  TensorArrayState& array = array_to_read(context);
  Shape& shape = array.items.element.shape;
  shape = merge_shapes(shape, context.attrs.get<Shape>("element_shape"));
  const Dims indices = context.inputs[1].to_integers();
  for (const int64_t index : indices) array.read(index);
  return {stacked_items(array.items, indices, shape)};
}

Arrays read_kernel(const KernelContext& context) { return {array_to_read(context).read(scalar_input(context, 1))}; }

Arrays array_concat_kernel(const KernelContext& context) {
  TensorArrayState& array = array_to_read(context);
  Arrays items;
  for (int64_t index = 0; index < array.items.size(); ++index) items.push_back(array.read(index));
  return concatenated_items(items, array.items.element.dtype, context.attrs.get<Shape>("element_shape_except0"));
}

Arrays new_stack_kernel(const KernelContext& context) {
  StackState stack;
  stack.items.element.dtype = context.attrs.get<DType>("elem_type");
  stack.items.capacity = scalar_input(context, 0);
  return {context.runtime.add_resource(std::move(stack))};
}

/// For an op whose output is an item of the stack.
TensorList& stack_input(const KernelContext& context) {
  TensorList& items = state_as<StackState>(context.inputs[0]).items;
  require(items.element.dtype == context.outputs[0].type.dtype, "the stack holds {}", dtype_name(items.element.dtype));
  return items;
}

Arrays stack_push_kernel(const KernelContext& context) {
  stack_input(context).push_back(context.inputs[1]);
  return {context.inputs[1]};
}

Arrays stack_pop_kernel(const KernelContext& context) {
  TensorList& stack = stack_input(context);
  require(stack.size() > 0, "the stack is empty");
  const Array top = stack.at(stack.size() - 1);
  stack.resize(stack.size() - 1);
  return {top};
}

}  // namespace

void register_tensor_array_ops(OpRegistry& ops) {
  ops["TensorArrayV3"] = {new_array_shape, new_array_kernel};
  ops["TensorArrayGradV3"] = {[](const ShapeContext& context) {
                                return ValueInfos{context.passed_on(0), Shape()};
                              },
                              gradient_array_kernel};
  ops["TensorArrayWriteV3"] = {scalar_output, write_kernel};
  ops["TensorArrayScatterV3"] = {scalar_output, array_scatter_kernel};
  ops["TensorArrayGatherV3"] = {array_gather_shape, array_gather_kernel};
  ops["TensorArrayReadV3"] = {[](const ShapeContext& context) { return ValueInfos{declared_item(context)}; },
                              read_kernel};
  ops["TensorArrayConcatV3"] = {[](const ShapeContext& /*context*/) {
                                  return ValueInfos{Shape::unknown(), Shape{kNone}};
                                },
                                array_concat_kernel};
  ops["TensorArraySizeV3"] = {scalar_output, [](const KernelContext& context) {
                                return Arrays{Array::scalar(static_cast<int32_t>(array_input(context).items.size()))};
                              }};
  ops["StackV2"] = {[](const ShapeContext& /*context*/) { return ValueInfos(1); }, new_stack_kernel};
  ops["StackPushV2"] = {[](const ShapeContext& context) { return ValueInfos{context.shape(1)}; }, stack_push_kernel};
  ops["StackPopV2"] = {[](const ShapeContext& /*context*/) { return ValueInfos(1); }, stack_pop_kernel};
}

}  // namespace tracescope::inline engine
