// TensorFlow 1's TensorArrays and stacks.

#include <numeric>

#include "engine/core/runtime.h"
#include "engine/kernels/list_items.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

struct TensorArrayState {
  static constexpr std::string_view kKind = "a TensorArray or a stack";

  TensorList items;
  bool accumulates = false;                ///< Whether writes add up.
  std::map<std::string, Array> gradients;  ///< The handles of its gradients' arrays, by their source.
};

TensorArrayState& tensor_array(const Array& handle) { return state_as<TensorArrayState>(handle); }

TensorList items_in(const Array& handle) { return tensor_array(handle).items; }

/// Returns the "flow" that orders an array's ops.
Arrays store(const Array& handle, const TensorList& list) {
  tensor_array(handle).items = list;
  return {Array::scalar(0.0F)};
}

Array new_array(const KernelContext& context, const TensorType& element, int64_t size) {
  TensorList list;
  list.element = element;
  list.resize(size);
  return context.runtime.add_resource(TensorArrayState{list});
}

ValueInfos new_array_shape(const ShapeContext& context) {
  context.with_rank(0, 0);
  // TensorFlow declares the handle as a vector of two.
  ValueInfo handle = Shape{2};
  handle.held = {context.attrs.get<DType>("dtype"), context.attrs.get<Shape>("element_shape")};
  return {handle, Shape()};
}

Arrays new_array_kernel(const KernelContext& context) {
  return {new_array(context, context.outputs[0].held, context.inputs[0].to_integers()[0]), Array::scalar(0.0F)};
}

/// An array's gradient starts as zeros, and what is written to it adds up.
Arrays gradient_array_kernel(const KernelContext& context) {
  Array& gradient = tensor_array(context.inputs[0]).gradients[context.attrs.get<std::string>("source")];
  if (!gradient.has_value()) {
    gradient = context.runtime.add_resource(TensorArrayState{items_in(context.inputs[0]).mapped(zeroed), true});
  }
  return {gradient, Array::scalar(0.0F)};
}

void write_item(const Array& handle, TensorList& list, int64_t index, const Array& item) {
  require(item.dtype() == list.element.dtype, "the array holds {}", dtype_name(list.element.dtype));
  list.resize(std::max(list.size(), index + 1));
  const Array& earlier = list.at(checked_index(index, list.size()));
  list.set(index, tensor_array(handle).accumulates && earlier.has_value() ? add_values(earlier, item) : item);
}

Arrays write_kernel(const KernelContext& context) {
  TensorList list = items_in(context.inputs[0]);
  write_item(context.inputs[0], list, scalar_input(context, 1), context.inputs[2]);
  return store(context.inputs[0], list);
}

Arrays array_scatter_kernel(const KernelContext& context) {
  TensorList list = items_in(context.inputs[0]);
  const Dims indices = context.inputs[1].to_integers();
  require(context.inputs[2].shape().dim(0) == std::ssize(indices), "there must be one row for each index");
  for (int64_t row = 0; row < std::ssize(indices); ++row)
    write_item(context.inputs[0], list, indices[row], row_of(context.inputs[2], row));
  return store(context.inputs[0], list);
}

Shape declared_item(const ShapeContext& context) {
  return context.is_running() ? Shape::unknown() : context.held(0).shape;
}

ValueInfos array_gather_shape(const ShapeContext& context) {
  return {with_leading(context.with_rank(1, 1).dim(0),
                       merge_shapes(declared_item(context), context.attrs.get<Shape>("element_shape")))};
}

Arrays array_gather_kernel(const KernelContext& context) {
  const TensorList list = items_in(context.inputs[0]);
  return {stacked_items(list, context.inputs[1].to_integers(),
                        merge_shapes(list.element.shape, context.attrs.get<Shape>("element_shape")))};
}

Arrays read_kernel(const KernelContext& context) {
  const TensorList list = items_in(context.inputs[0]);
  return {read_item(list, scalar_input(context, 1), list.element.shape)};
}

Arrays stack_push_kernel(const KernelContext& context) {
  TensorList stack = items_in(context.inputs[0]);
  stack.push_back(context.inputs[1]);
  store(context.inputs[0], stack);
  return {context.inputs[1]};
}

Arrays stack_pop_kernel(const KernelContext& context) {
  TensorList stack = items_in(context.inputs[0]);
  require(stack.size() > 0, "the stack is empty");
  const Array top = stack.at(stack.size() - 1);
  stack.resize(stack.size() - 1);
  store(context.inputs[0], stack);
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
  ops["TensorArrayConcatV3"] = {
      [](const ShapeContext& /*context*/) {
        return ValueInfos{Shape::unknown(), Shape{kNone}};
      },
      [](const KernelContext& context) { return concatenated_items(items_in(context.inputs[0])); }};
  ops["TensorArraySizeV3"] = {scalar_output, [](const KernelContext& context) {
                                return Arrays{Array::scalar(static_cast<int32_t>(items_in(context.inputs[0]).size()))};
                              }};
  ops["StackV2"] = {[](const ShapeContext& /*context*/) { return ValueInfos(1); },
                    [](const KernelContext& context) { return Arrays{new_array(context, {}, 0)}; }};
  ops["StackPushV2"] = {[](const ShapeContext& context) { return ValueInfos{context.shape(1)}; }, stack_push_kernel};
  ops["StackPopV2"] = {[](const ShapeContext& /*context*/) { return ValueInfos(1); }, stack_pop_kernel};
}

}  // namespace tracescope
