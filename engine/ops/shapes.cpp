// Ops that report shapes, or compute with them.

#include <limits>

#include "engine/core/context.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfo sizes_of(const Shape& shape) {
  ValueInfo output = Shape{shape.rank()};
  if (shape.has_rank()) output.partial = shape.dims();
  return output;
}

ValueInfos shapes_shape(const ShapeContext& context) {
  ValueInfos outputs;
  for (size_t input = 0; input < context.size(); ++input) outputs.push_back(sizes_of(context.shape(input)));
  return outputs;
}

ValueInfos known_scalar(int64_t value) {
  ValueInfo output = Shape();
  output.partial = {value};
  return {output};
}

/// For ops whose shape rule has already worked out the answer.
Arrays partial_kernel(const KernelContext& context) {
  Arrays results;
  for (const ValueInfo& output : context.outputs) {
    require(output.partial.has_value(), "the shape is not known");
    for (const int64_t size : *output.partial) {
      require(output.type.dtype != DType::kInt32 || size <= std::numeric_limits<int32_t>::max(),
              "{} does not fit an int32; pass out_type=tf.int64", size);
    }
    results.push_back(Array::of(*output.partial, output.type.shape).converted(output.type.dtype));
  }
  return results;
}

ValueInfos broadcast_shape(const ShapeContext& context) {
  const int64_t first = context.with_rank(0, 1).dim(0);
  const int64_t second = context.with_rank(1, 1).dim(0);
  if (!context.is_running()) return {Shape{std::min(first, second) == kNone ? kNone : std::max(first, second)}};
  return {sizes_of(broadcast_shapes(context.as_shape(0), context.as_shape(1)))};
}

/// The axes over which the gradient of each of two broadcast inputs must be summed.
Arrays stretched_axes_kernel(const KernelContext& context) {
  const std::array<Shape, 2> shapes = {context.inputs[0].to_integers(), context.inputs[1].to_integers()};
  const int rank = broadcast_shapes(shapes[0], shapes[1]).rank();
  Arrays results;
  for (const Shape& shape : shapes) {
    Dims axes;
    for (int axis = 0; axis < rank && shapes[0] != shapes[1]; ++axis) {
      if (rank - axis > shape.rank() || shape.dim(axis - rank) == 1) axes.push_back(axis);
    }
    results.push_back(Array::of(axes).converted(context.inputs[0].dtype()));
  }
  return results;
}

}  // namespace

void register_shape_ops(OpRegistry& ops) {
  ops["Shape"] = ops["ShapeN"] = {shapes_shape, partial_kernel};
  ops["VariableShape"] = {[](const ShapeContext& context) { return ValueInfos{sizes_of(context.held(0).shape)}; },
                          partial_kernel};
  ops["Size"] = {[](const ShapeContext& context) { return known_scalar(context.shape(0).element_count()); },
                 partial_kernel};
  ops["Rank"] = {[](const ShapeContext& context) { return known_scalar(context.shape(0).rank()); }, partial_kernel};
  ops["BroadcastArgs"] = {broadcast_shape, partial_kernel};
  ops["BroadcastGradientArgs"] = {[](const ShapeContext& /*context*/) { return ValueInfos(2, Shape{kNone}); },
                                  stretched_axes_kernel};
}

Tensor shape_of(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "Shape");
  const Tensor input = convert(x);
  if (input.shape().is_fully_defined()) return constant(input.shape().dims(), dtype, {}, scope.name());
  return op("Shape", {input}, Attrs().set("out_type", dtype), scope.name());
}

Tensor size_of(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "Size");
  const Tensor input = convert(x);
  const Shape shape = input.shape();
  const int64_t count = std::ranges::count(shape.dims(), 0) > 0 ? 0 : shape.element_count();
  if (count != kNone) return constant(count, dtype, {}, scope.name());
  return op("Size", {input}, Attrs().set("out_type", dtype), scope.name());
}

Tensor rank_of(const Operand& x, Name name) {
  const NameScope scope(name, "Rank");
  const Tensor input = convert(x);
  if (input.shape().has_rank()) return constant(input.shape().rank(), DType::kInt32, {}, scope.name());
  return op("Rank", {input}, {}, scope.name());
}

}  // namespace tracescope::inline engine
