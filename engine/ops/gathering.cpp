// Ops that pick elements by index.

#include "engine/autodiff/gradient_rule.h"
#include "engine/autodiff/slices.h"
#include "engine/core/context.h"
#include "engine/core/runtime.h"
#include "engine/kernels/placing.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

int64_t batch_rank(const Attrs& attrs, const Shape& indices) {
  const int64_t given = attrs.get<int64_t>("batch_dims");
  require(given >= -indices.rank() && given <= indices.rank(), "batch_dims {} exceeds the rank of the indices", given);
  return given < 0 ? given + indices.rank() : given;
}

Shape gathered_shape(const Attrs& attrs, const Shape& params, const Shape& indices, std::optional<int64_t> given_axis) {
  if (!params.has_rank() || !indices.has_rank()) return Shape::unknown();
  const int64_t batch = batch_rank(attrs, indices);
  require(batch < params.rank(), "the tensor to gather from must have more than {} axes", batch);
  if (!given_axis) return Shape::of_rank(params.rank() + indices.rank() - 1 - batch);
  const int64_t axis = resolve_axis(*given_axis, params.rank());
  require(batch <= axis, "batch_dims must not exceed the axis");
  for (int64_t shared = 0; shared < batch; ++shared) merge_dims(params.dim(shared), indices.dim(shared));
  return joined(joined(dims_between(params.dims(), 0, axis), dims_between(indices.dims(), batch, indices.rank())),
                dims_between(params.dims(), axis + 1, params.rank()));
}

Arrays gather_from(const KernelContext& context, const Array& params, int64_t given_axis) {
  Array result = context.allocate();
  if (result.size() == 0) return {result};
  const Dims indices = context.inputs[1].to_integers();
  const int64_t axis = resolve_axis(given_axis, params.rank());
  const int64_t batch = batch_rank(context.attrs, context.inputs[1].shape());
  const int64_t rows = count_between(params.dims(), 0, axis);
  const int64_t rows_per_batch = count_between(params.dims(), batch, axis);
  const int64_t picks = std::ssize(indices) / count_between(params.dims(), 0, batch);
  const int64_t size = params.dims()[axis];
  const int64_t inner = count_between(params.dims(), axis + 1, params.rank());
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t pick = 0; pick < picks; ++pick) {
      const int64_t index = checked_index(indices[row / rows_per_batch * picks + pick], size);
      copy_run(result, (row * picks + pick) * inner, params, (row * size + index) * inner, inner);
    }
  }
  return {result};
}

ValueInfos gather_shape(const ShapeContext& context) {
  context.with_rank(2, 0);
  return {gathered_shape(context.attrs, context.shape(0), context.shape(1), context.integer(2))};
}

Arrays gather_kernel(const KernelContext& context) {
  return gather_from(context, context.inputs[0], context.inputs[2].to_integers()[0]);
}

ValueInfos resource_gather_shape(const ShapeContext& context) {
  return {
      gathered_shape(context.attrs, context.held(0).shape, context.shape(1), context.attrs.get<int64_t>("batch_dims"))};
}

Arrays resource_gather_kernel(const KernelContext& context) {
  return gather_from(context, variable_value(context.inputs[0], context.outputs[0].type.dtype),
                     context.attrs.get<int64_t>("batch_dims"));
}

ValueInfos gather_nd_shape(const ShapeContext& context) {
  const Shape& params = context.shape(0);
  const Shape& indices = context.shape(1);
  require(indices.rank() != 0, "the indices must have at least one axis");
  require(params.rank() != 0, "the tensor to gather from must have at least one axis");
  const int64_t depth = indices.dim(-1);
  if (!params.has_rank() || depth == kNone) return {Shape::unknown()};
  require(depth <= params.rank(), "an index of length {} is too long for rank {}", depth, params.rank());
  return {Shape(
      joined(dims_between(indices.dims(), 0, indices.rank() - 1), dims_between(params.dims(), depth, params.rank())))};
}

Arrays gather_nd_kernel(const KernelContext& context) {
  const Array& params = context.inputs[0];
  const Dims indices = context.inputs[1].to_integers();
  const int64_t depth = context.inputs[1].shape().dim(-1);
  const int64_t inner = count_between(params.dims(), depth, params.rank());
  const bool is_lenient = ignores_bad_indices(context.attrs);
  require(params.size() > 0 || indices.empty(), "nothing can be gathered from an empty tensor");
  Array result = context.allocate();
  for (int64_t pick = 0; pick * inner < result.size(); ++pick) {
    const auto row = find_row(params.dims(), std::span(indices).subspan(pick * depth, depth), is_lenient);
    if (row) copy_run(result, pick * inner, params, *row * inner, inner);
  }
  return {result};
}

Tensor first_axis_gradient(const GradientContext& context, const Tensor& whole_shape, const Tensor& count) {
  const Tensor rows = reshape(context.gradient(), concat({count, elements(whole_shape, 1, {})}, 0));
  const Tensor indices = reshape(context.inputs[1], count);
  Tensor gradient = op("UnsortedSegmentSum", {rows, indices, element(whole_shape, 0)});
  SliceLog::note(gradient, {{rows, indices}});
  return gradient;
}

/// Turns indices within each batch into indices among the rows of all batches.
Tensor indices_across_batches(const Tensor& whole_shape, const Tensor& indices, int64_t batch_rank) {
  const Tensor dims = cast(whole_shape, indices.dtype());
  Tensor rows_per_batch = ones(Dims(), indices.dtype());
  Tensor result = indices;
  for (int64_t axis = batch_rank; axis > 0; --axis) {
    const Tensor size = element(dims, axis - 1);
    rows_per_batch = rows_per_batch * element(dims, axis);
    const Tensor start = zeros(Dims(), indices.dtype());
    const Tensor offsets = range(start, size, ones(Dims(), indices.dtype())) * rows_per_batch;
    const Tensor before = op("Tile", {Dims{1}, Dims{axis - 1}});
    const Tensor after = op("Tile", {Dims{1}, Operand::list({rank_of(indices) - axis})});
    result = result + reshape(offsets, concat({before, Operand::list({size}), after}, 0));
  }
  return result;
}

/// `rows` has the batch axes first and the gathered one next.
Tensor batched_row_sums(const Tensor& whole_shape, Tensor rows, Tensor indices, int64_t batch_rank, Tensor row_count) {
  const Tensor count = op("ExpandDims", {size_of(indices), 0});
  if (batch_rank == 0) return op("UnsortedSegmentSum", {rows, reshape(indices, count), row_count});
  const Tensor dims = shape_of(rows);
  const Tensor outer = elements(dims, {}, batch_rank);
  const Tensor inner = elements(elements(dims, batch_rank, {}), 1, {});
  const Tensor batches = op("Prod", {outer, Dims{0}});
  const Tensor flat_shape = concat({Dims{-1}, inner}, 0);
  row_count = row_count * batches;
  indices = indices_across_batches(whole_shape, indices, batch_rank);
  rows = reshape(rows, flat_shape);
  const Tensor sums = op("UnsortedSegmentSum", {rows, reshape(indices, count), row_count});
  return reshape(sums, concat({outer, flat_shape}, 0));
}

Tensors gather_gradient(const GradientContext& context) {
  const Tensor whole_shape = shape_of(context.inputs[0]);
  const Tensor& indices = context.inputs[1];
  const Tensor& axis = context.inputs[2];
  const Tensor count = op("ExpandDims", {size_of(indices), 0});
  if (axis.evident_value() != nullptr && axis.evident_value()->to_integers() == Dims{0}) {
    return {first_axis_gradient(context, whole_shape, count)};
  }

  // Move the gathered axis to the front, behind any batch axes, sum the rows there, and move it back.
  const int64_t batch = indices.shape().has_rank() ? batch_rank(context.attrs, indices.shape()) : 0;
  const Tensor outer = elements(whole_shape, {}, axis);
  const Tensor inner = elements(elements(whole_shape, axis, {}), 1, {});
  const Tensor merged_shape = concat({outer, Dims{-1}, inner}, 0);
  const Tensor rank = size_of(merged_shape);
  const Tensor place = size_of(outer);
  const Tensor batch_axes = range(0, batch);
  const Tensor passed_axes = range(batch, place);
  const Tensor inner_axes = range(place + 1, rank);
  const Tensor merged = reshape(context.gradient(), merged_shape);
  const Tensor there = concat({batch_axes, Operand::list({place}), passed_axes, inner_axes}, 0);
  const Tensor rows = transpose(merged, there);
  const Tensor moved_shape = gather(whole_shape, there);
  const Tensor sums = batched_row_sums(moved_shape, rows, indices, batch, element(whole_shape, axis));
  const Tensor restored = transpose(sums, concat({batch_axes, passed_axes + 1, Dims{batch}, inner_axes}, 0));
  return {reshape(restored, shape_of(context.inputs[0]))};
}

Tensors resource_gather_gradient(const GradientContext& context) {
  const Shape held = gradient_type(context.inputs[0]).shape;
  const Tensor whole_shape =
      held.is_fully_defined() ? constant(held.dims(), DType::kInt32) : op("VariableShape", {context.inputs[0]});
  return {first_axis_gradient(context, whole_shape, op("ExpandDims", {size_of(context.inputs[1]), 0}))};
}

Tensors gather_nd_gradient(const GradientContext& context) {
  const Tensor& indices = context.inputs[1];
  return {op("ScatterNd", {indices, context.gradient(), shape_of(context.inputs[0], indices.dtype())})};
}

}  // namespace

void register_gathering_ops(OpRegistry& ops) {
  ops["GatherV2"] = {gather_shape, gather_kernel, gather_gradient};
  ops["ResourceGather"] = {resource_gather_shape, resource_gather_kernel, resource_gather_gradient};
  ops["GatherNd"] = {gather_nd_shape, gather_nd_kernel, gather_nd_gradient};
}

Tensor gather(const Operand& params, const Operand& indices, const Operand& axis, int64_t batch_dims, Name name) {
  const Operand chosen_axis = axis.exists() ? axis : batch_dims;
  const bool is_first_axis = chosen_axis.is_literal() && chosen_axis.literal().to_integers() == Dims{0};
  if (const Variable* variable = params.variable(); variable != nullptr && is_first_axis) {
    return op("ResourceGather", {variable->handle(), indices}, Attrs().set("dtype", variable->type().dtype),
              name.empty() ? "Gather" : name);
  }
  return op("GatherV2", {params, indices, chosen_axis}, Attrs().set("batch_dims", is_first_axis ? 0 : batch_dims),
            name);
}

Tensor boolean_mask(const Operand& x, const Operand& mask, int64_t axis, Name name) {
  const NameScope scope(name, "boolean_mask");
  const Tensor values = convert(x, {.name = "tensor"});
  const Tensor flags = convert(mask, {.name = "mask"});
  const Shape shape = values.shape();
  const int64_t end = axis + flags.shape().rank();
  if (flags.shape().rank() <= 0) fail(ErrorKind::kValue, "The mask must have a known rank of at least 1");
  if (shape.has_rank() &&
      (axis < 0 || end > shape.rank() || !flags.shape().merged_with(dims_between(shape.dims(), axis, end)))) {
    fail(ErrorKind::kValue, "The mask's shape {} does not fit the shape {}", flags.shape().to_string(),
         shape.to_string());
  }

  const auto some_dims = [&](const Operand& start, const Operand& stop) {
    return elements(shape_of(values), start, stop);
  };
  const Tensor masked_size = op("Prod", {some_dims(axis, end), Dims{0}});
  const Tensor flat =
      reshape(values, concat({some_dims({}, axis), Operand::list({masked_size}), some_dims(end, {})}, 0));
  if (shape.has_rank()) {
    const Dims front = joined(dims_between(shape.dims(), 0, axis), {count_between(shape.dims(), axis, end)});
    flat.refine_shape(joined(front, dims_between(shape.dims(), end, shape.rank())));
  }
  const Tensor positions = op("Where", {reshape(flags, Dims{-1})});
  return gather(flat, op("Squeeze", {positions}, Attrs().set("squeeze_dims", Dims{1})), axis);
}

}  // namespace tracescope::inline engine
