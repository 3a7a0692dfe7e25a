// Tensor lists, which TensorArrays and the gradients of loops are made of.

#include <numeric>
#include <set>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/tensor_list.h"
#include "engine/kernels/list_items.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

DType element_dtype(const Attrs& attrs) { return attrs.get<DType>("element_dtype"); }
Attrs of_dtype(DType dtype) { return Attrs().set("element_dtype", dtype); }

/// The shape that an `element_shape` input describes. A scalar -1 stands for an unknown rank.
Shape described_shape(const ShapeContext& context, size_t input) {
  require(context.shape(input).rank() != 0 || context.integer(input).value_or(kNone) == kNone,
          "`element_shape` must be a vector, or -1");
  return context.shape(input).rank() == 1 ? context.as_shape(input) : Shape::unknown();
}

ValueInfos list_of(const ShapeContext& context, Shape element) {
  ValueInfo output = Shape();
  output.held = {element_dtype(context.attrs), std::move(element)};
  return {output};
}

/// All that the list in input 0, and the `element_shape` in `input`, say about an item.
Shape item_shape(const ShapeContext& context, size_t input) {
  const Shape own = context.is_running() ? TensorList::of(*context.constant(0)).element.shape : context.held(0).shape;
  return merge_shapes(own, described_shape(context, input));
}

ValueInfos new_list_shape(const ShapeContext& context) { return list_of(context, described_shape(context, 0)); }
ValueInfos same_list(const ShapeContext& context) { return {context.passed_on(0)}; }

ValueInfos from_tensor_shape(const ShapeContext& context) {
  const Shape described = described_shape(context, 1);
  const Shape row = merge_shapes(without_leading(context.shape(0)), described);
  // The list may later take items of any shape that fits the description.
  return list_of(context, context.is_running() ? described : row);
}

ValueInfos element_shape_shape(const ShapeContext& context) {
  const Shape held = context.held(0).shape;
  return {held.has_rank() ? Shape{held.rank()} : held};
}

const TensorList& list_input(const KernelContext& context) {
  const TensorList& list = TensorList::of(context.inputs[0]);
  require(list.element.dtype == element_dtype(context.attrs), "the list holds {}, not {}",
          dtype_name(list.element.dtype), dtype_name(element_dtype(context.attrs)));
  return list;
}

TensorList new_list(const KernelContext& context, int64_t size) {
  TensorList list;
  list.element = context.outputs[0].held;
  list.resize(size);
  return list;
}

Arrays empty_list_kernel(const KernelContext& context) {
  TensorList list = new_list(context, 0);
  list.capacity = scalar_input(context, 1);
  return {list.to_variant()};
}

const Array& checked_item(const TensorList& list, const Array& item) {
  require(list.element.shape.accepts(item.shape()), "an item of shape {} does not fit a list of shape {}",
          item.shape().to_string(), list.element.shape.to_string());
  return item;
}

Arrays stack_of(const KernelContext& context, const Dims& indices, size_t shape_input) {
  return {stacked_items(list_input(context), indices,
                        item_shape(ShapeContext(context.attrs, context.inputs), shape_input))};
}

Arrays stack_kernel(const KernelContext& context) {
  Dims all(list_input(context).size());
  const int64_t promised = context.attrs.get<int64_t>("num_elements");
  require(promised < 0 || promised == std::ssize(all), "the list has {} items, not {}", all.size(), promised);
  std::iota(all.begin(), all.end(), 0);
  return stack_of(context, all, 1);
}

Arrays from_tensor_kernel(const KernelContext& context) {
  TensorList list = new_list(context, context.inputs[0].dims()[0]);
  for (int64_t row = 0; row < list.size(); ++row) list.set(row, row_of(context.inputs[0], row));
  return {list.to_variant()};
}

Arrays scatter_kernel(const KernelContext& context) {
  TensorList list = list_input(context);
  const Dims indices = context.inputs[2].to_integers();
  require(context.inputs[1].shape().dim(0) == std::ssize(indices), "there must be one row for each index");
  for (int64_t row = 0; row < std::ssize(indices); ++row) {
    list.resize(std::max(list.size(), indices[row] + 1));
    list.set(indices[row], checked_item(list, row_of(context.inputs[1], row)));
  }
  return {list.to_variant()};
}

Arrays scatter_into_new_kernel(const KernelContext& context) {
  const int64_t size = scalar_input(context, 3);
  require(size >= kNone, "a list cannot have {} items", size);
  if (size != kNone) {
    for (const int64_t index : context.inputs[1].to_integers()) checked_index(index, size);
  }
  const Arrays inputs = {new_list(context, std::max<int64_t>(size, 0)).to_variant(), context.inputs[0],
                         context.inputs[1]};
  return scatter_kernel({context.attrs, inputs, context.outputs, context.runtime, context.node_id});
}

Arrays split_kernel(const KernelContext& context) {
  const Array& whole = context.inputs[0];
  TensorList list = new_list(context, 0);
  const Shape row = merge_shapes(without_leading(whole.shape()), without_leading(list.element.shape));
  const Dims lengths = context.inputs[2].to_integers();
  int64_t total = 0;
  for (const int64_t length : lengths) total = add_dims(total, checked_index(length, whole.dims()[0] + 1));
  require(total == whole.dims()[0], "the lengths add up to {}, but the tensor has {} rows", total, whole.dims()[0]);
  for (int64_t offset = 0; const int64_t length : lengths) {
    Array item(whole.dtype(), with_leading(length, row));
    copy_run(item, 0, whole, std::exchange(offset, offset + item.size()), item.size());
    list.push_back(item);
  }
  return {list.to_variant()};
}

/// An item that was never written is zeros. Its length is in `leading_dims`, or failing those is that of all the
/// others.
Arrays list_concat_kernel(const KernelContext& context) {
  const TensorList& list = list_input(context);
  const Shape described = described_shape(ShapeContext(context.attrs, context.inputs), 1);
  Shape row = merge_shapes(without_leading(list.element.shape), without_leading(described));
  Arrays items;
  std::set<int64_t> lengths;
  for (int64_t index = 0; index < list.size(); ++index) {
    const Array& item = items.emplace_back(list.at(index));
    if (!item.has_value()) continue;
    row = merge_shapes(row, without_leading(item.shape()));
    lengths.insert(merge_dims(described.dim(0), item.dims()[0]));
  }
  const int64_t usual = lengths.size() == 1 ? *lengths.begin() : std::max(described.dim(0), list.element.shape.dim(0));
  const Dims leading = context.inputs[2].to_integers();
  for (size_t index = 0; index < items.size(); ++index) {
    if (items[index].has_value()) continue;
    const int64_t length = index < leading.size() ? leading[index] : (leading.empty() ? usual : kNone);
    require(length >= 0 && row.is_fully_defined(),
            "item {} was never written, and neither `element_shape` nor `leading_dims` gives its shape", index);
    items[index] = Array(list.element.dtype, with_leading(length, row));
  }
  return concatenated_items(items, list.element.dtype, row);
}

Arrays set_item_kernel(const KernelContext& context) {
  TensorList list = list_input(context);
  const int64_t index = scalar_input(context, 1);
  if (context.attrs.get<bool>("resize_if_index_out_of_bounds")) list.resize(std::max(list.size(), index + 1));
  require(index < list.size(), "item {} cannot be written in a list of {}; pass dynamic_size=True to let it grow",
          index, list.size());
  list.set(index, checked_item(list, context.inputs[2]));
  return {list.to_variant()};
}

Arrays push_kernel(const KernelContext& context) {
  TensorList list = list_input(context);
  list.push_back(checked_item(list, context.inputs[1]));
  return {list.to_variant()};
}

Arrays pop_kernel(const KernelContext& context) {
  TensorList list = list_input(context);
  require(list.size() > 0, "the list is empty");
  const Array last = read_item(list, list.size() - 1, context.outputs[1].type.shape);
  list.resize(list.size() - 1);
  return {list.to_variant(), last};
}

Arrays resize_kernel(const KernelContext& context) {
  TensorList list = TensorList::of(context.inputs[0]);
  list.resize(scalar_input(context, 1));
  return {list.to_variant()};
}

Arrays element_shape_kernel(const KernelContext& context) {
  const Shape& shape = TensorList::of(context.inputs[0]).element.shape;
  return {(shape.has_rank() ? Array::of(shape.dims()) : Array::scalar(kNone)).converted(context.outputs[0].type.dtype)};
}

Tensor element_shape_of(const Tensor& list) {
  return op("TensorListElementShape", {list}, Attrs().set("shape_type", DType::kInt32));
}

Tensor row_shape_of(const Tensor& whole) { return op("Slice", {shape_of(whole), Dims{1}, Dims{-1}}); }

Tensors push_gradient(const GradientContext& context) {
  return apply_op("TensorListPopBack", {context.gradient(), shape_of(context.inputs[1])},
                  of_dtype(element_dtype(context.attrs)))
      .outputs;
}

Tensors pop_gradient(const GradientContext& context) {
  const Tensor item = context.gradients[1].exists() ? context.gradients[1] : zeros_like(context.outputs[1]);
  return {op("TensorListPushBack", {context.gradient(), item})};
}

Tensors stack_gradient(const GradientContext& context) {
  const Shape row = without_leading(context.gradient().shape());
  return {op("TensorListFromTensor", {context.gradient(), element_shape(row)})};
}

Tensors from_tensor_gradient(const GradientContext& context) {
  const Tensor& whole = context.inputs[0];
  return {op("TensorListStack", {context.gradient(), row_shape_of(whole)},
             of_dtype(whole.dtype()).set("num_elements", whole.shape().dim(0)))};
}

Tensors get_item_gradient(const GradientContext& context) {
  const Tensor size = op("TensorListLength", {context.inputs[0]});
  const Tensor blank =
      op("TensorListReserve", {element_shape_of(context.inputs[0]), size}, of_dtype(context.gradient().dtype()));
  return {op("TensorListSetItem", {blank, context.inputs[1], context.gradient()})};
}

Tensors resize_gradient(const GradientContext& context, const Tensor& gradient) {
  return {op("TensorListResize", {gradient, op("TensorListLength", {context.inputs[0]})})};
}

Tensors set_item_gradient(const GradientContext& context) {
  const Tensor& index = context.inputs[1];
  const Tensor& item = context.inputs[2];
  Tensor rest = op("TensorListSetItem", {context.gradient(), index, zeros_like(item)});
  const Tensor own = op("TensorListGetItem", {context.gradient(), index, shape_of(item)}, of_dtype(item.dtype()));
  if (context.attrs.get<bool>("resize_if_index_out_of_bounds")) rest = resize_gradient(context, rest)[0];
  return {rest, Tensor(), own};
}

Tensors list_gather_gradient(const GradientContext& context) {
  const Tensor blank =
      op("TensorListReserve", {element_shape_of(context.inputs[0]), op("TensorListLength", {context.inputs[0]})},
         of_dtype(context.gradient().dtype()));
  return {op("TensorListScatterIntoExistingList", {blank, context.gradient(), context.inputs[1]})};
}

Tensors scatter_gradient(const GradientContext& context) {
  const Tensor& rows = context.inputs[1];
  const Tensor& indices = context.inputs[2];
  const Tensor own = op("TensorListGather", {context.gradient(), indices, row_shape_of(rows)}, of_dtype(rows.dtype()));
  return {op("TensorListScatterIntoExistingList", {context.gradient(), zeros_like(rows), indices}), own};
}

}  // namespace

void register_list_ops(OpRegistry& ops) {
  ops["EmptyTensorList"] = {new_list_shape, empty_list_kernel};
  ops["TensorListReserve"] = {new_list_shape, [](const KernelContext& context) {
                                return Arrays{new_list(context, scalar_input(context, 1)).to_variant()};
                              }};
  ops["TensorListFromTensor"] = {from_tensor_shape, from_tensor_kernel, from_tensor_gradient};
  ops["TensorListSetItem"] = {same_list, set_item_kernel, set_item_gradient};
  ops["TensorListPushBack"] = {same_list, push_kernel, push_gradient};
  ops["TensorListScatterIntoExistingList"] = {same_list, scatter_kernel, scatter_gradient};
  ops["TensorListResize"] = {same_list, resize_kernel, [](const GradientContext& context) {
                               return resize_gradient(context, context.gradient());
                             }};
  ops["TensorListGetItem"] = {
      [](const ShapeContext& context) { return ValueInfos{item_shape(context, 2)}; },
      [](const KernelContext& context) {
        return Arrays{read_item(list_input(context), scalar_input(context, 1), context.outputs[0].type.shape)};
      },
      get_item_gradient};
  ops["TensorListPopBack"] = {[](const ShapeContext& context) {
                                return ValueInfos{context.passed_on(0), item_shape(context, 1)};
                              },
                              pop_kernel, pop_gradient};
  ops["TensorListStack"] = {[](const ShapeContext& context) {
                              const int64_t count = std::max(context.attrs.get<int64_t>("num_elements"), kNone);
                              return ValueInfos{with_leading(count, item_shape(context, 1))};
                            },
                            stack_kernel, stack_gradient};
  ops["TensorListGather"] = {
      [](const ShapeContext& context) {
        return ValueInfos{with_leading(context.with_rank(1, 1).dim(0), item_shape(context, 2))};
      },
      [](const KernelContext& context) { return stack_of(context, context.inputs[1].to_integers(), 2); },
      list_gather_gradient};
  ops["TensorListScatterV2"] = {
      [](const ShapeContext& context) { return list_of(context, described_shape(context, 2)); },
      scatter_into_new_kernel};
  ops["TensorListSplit"] = {[](const ShapeContext& context) { return list_of(context, described_shape(context, 1)); },
                            split_kernel};
  ops["TensorListConcatV2"] = {[](const ShapeContext& /*context*/) {
                                 return ValueInfos{Shape::unknown(), Shape{kNone}};
                               },
                               list_concat_kernel};
  ops["TensorListLength"] = {
      scalar_output, [](const KernelContext& context) {
        return Arrays{Array::scalar(static_cast<int32_t>(TensorList::of(context.inputs[0]).size()))};
      }};
  ops["TensorListElementShape"] = {element_shape_shape, element_shape_kernel};
}

Operand element_shape(const Shape& shape) {
  if (!shape.has_rank()) return -1;
  // Alone among these, TensorFlow converts the empty shape before it enters the op's scope.
  return shape.rank() == 0 ? Operand(convert(Dims(), {.dtype = DType::kInt32})) : shape.dims();
}

}  // namespace tracescope::inline engine
