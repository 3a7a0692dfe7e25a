// Ops that pick elements by index.

#include "engine/context.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "engine/ops/rules.h"
#include "engine/runtime.h"

namespace tracescope {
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

int64_t checked_index(int64_t index, int64_t size) {
  require(index >= 0 && index < size, "the index {} is not in [0, {})", index, size);
  return index;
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
  Array result = context.allocate();
  for (int64_t pick = 0; pick * inner < result.size(); ++pick) {
    int64_t row = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      row = row * params.dims()[axis] + checked_index(indices[pick * depth + axis], params.dims()[axis]);
    }
    copy_run(result, pick * inner, params, row * inner, inner);
  }
  return {result};
}

}  // namespace

void register_gathering_ops(OpRegistry& ops) {
  ops["GatherV2"] = {gather_shape, gather_kernel};
  ops["ResourceGather"] = {resource_gather_shape, resource_gather_kernel};
  ops["GatherNd"] = {gather_nd_shape, gather_nd_kernel};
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
    return subscript(shape_of(values), {{Index::Kind::kRange, start, stop, {}}});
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

}  // namespace tracescope
