// Ops that make tensors from little or nothing.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/list_items.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

// TensorFlow writes zeros and ones of fewer elements as one constant, and larger ones as a Fill.
constexpr int64_t kSmallestFill = 1000;

ValueInfos const_shape(const ShapeContext& context) {
  const auto& stored = context.attrs.get<StoredTensor>("value");
  require(stored.type().dtype == context.attrs.get<DType>("dtype"), "its value is not of its dtype");
  ValueInfo output = stored.type().shape;
  if (stored.encoded().empty()) output.constant = stored.load();
  return {output};
}

Arrays const_kernel(const KernelContext& context) { return {context.attrs.get<StoredTensor>("value").load()}; }

ValueInfos declared_shape(const ShapeContext& context) {
  if (context.size() > 0) merge_shapes(context.shape(0), context.attrs.get<Shape>("shape"));
  return {context.attrs.get<Shape>("shape")};
}

ValueInfos fill_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  return {context.as_shape(0)};
}

Arrays fill_kernel(const KernelContext& context) { return {filled_with(context.inputs[1], context.output_dims())}; }

ValueInfos range_shape(const ShapeContext& context) {
  std::array<double, 3> values{};
  for (size_t input = 0; input < values.size(); ++input) context.with_rank(input, 0);
  for (size_t input = 0; input < values.size(); ++input) {
    const Array* value = context.constant(input);
    if (value == nullptr) return {Shape{kNone}};
    values[input] = value->number_at(0);
  }
  const auto [start, limit, delta] = values;
  require(delta != 0, "delta must not be 0");
  require(delta > 0 ? start <= limit : start >= limit, "{} cannot be reached from {} in steps of {}", limit, start,
          delta);
  // Whether the last step reaches the limit depends on the precision in which it is worked out.
  const bool is_single = context.dtype(0) == DType::kFloat32;
  const double steps =
      is_single ? static_cast<float>(limit - start) / static_cast<float>(delta) : (limit - start) / delta;
  require(steps < 1e18, "the range is too long");
  return {Shape{static_cast<int64_t>(std::ceil(steps))}};
}

Arrays range_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    const Wrapping<T> start = context.inputs[0].elements<T>()[0];
    const Wrapping<T> delta = context.inputs[2].elements<T>()[0];
    for (int64_t index = 0; index < result.size(); ++index) {
      result.elements<T>()[index] = static_cast<T>(start + static_cast<Wrapping<T>>(index) * delta);
    }
  });
  return {result};
}

ValueInfos evenly_spaced_shape(const ShapeContext& context) {
  context.with_rank(0, 0);
  context.with_rank(1, 0);
  require(context.integer(2).value_or(1) > 0, "there must be at least one value");
  return {Shape{context.integer(2).value_or(kNone)}};
}

Arrays evenly_spaced_kernel(const KernelContext& context) {
  Array values(DType::kFloat64, context.output_dims());
  const auto last = static_cast<double>(std::max<int64_t>(values.size() - 1, 1));
  for (int64_t index = 0; index < values.size(); ++index)
    values.elements<double>()[index] =
        std::lerp(context.inputs[0].number_at(0), context.inputs[1].number_at(0), static_cast<double>(index) / last);
  return {values.converted(context.outputs[0].type.dtype)};
}

ValueInfos one_hot_shape(const ShapeContext& context) {
  for (size_t input = 1; input < 4; ++input) context.with_rank(input, 0);
  if (!context.shape(0).has_rank()) return {Shape::unknown()};
  const auto depth = context.integer(1);
  require(depth.value_or(0) >= 0, "the depth must not be negative");
  Dims dims = context.shape(0).dims();
  dims.insert(dims.begin() + resolve_axis(context.attrs.get<int64_t>("axis"), std::ssize(dims) + 1),
              depth.value_or(kNone));
  return {Shape(dims)};
}

Arrays one_hot_kernel(const KernelContext& context) {
  Array result = filled_with(context.inputs[3], context.output_dims());
  const Dims indices = context.inputs[0].to_integers();
  const int64_t axis = resolve_axis(context.attrs.get<int64_t>("axis"), result.rank());
  const int64_t depth = result.dims()[axis];
  const int64_t inner = count_between(result.dims(), axis + 1, result.rank());
  for (int64_t position = 0; position < std::ssize(indices); ++position) {
    if (indices[position] < 0 || indices[position] >= depth) continue;
    copy_run(result, (position / inner * depth + indices[position]) * inner + position % inner, context.inputs[2], 0,
             1);
  }
  return {result};
}

ValueInfos diagonal_shape(const ShapeContext& context) {
  const Shape& diagonal = context.shape(0);
  require(diagonal.rank() != 0, "the diagonal must have at least one axis");
  if (context.integer(1).value_or(0) != 0 || context.integer(2).value_or(-1) != -1 ||
      context.integer(3).value_or(-1) != -1) {
    fail(ErrorKind::kUnsupported, "MatrixDiagV3 other than for the main diagonal of a square");
  }
  context.with_rank(4, 0);
  return {diagonal.has_rank() ? Shape(joined(diagonal.dims(), {diagonal.dim(-1)})) : diagonal};
}

Arrays diagonal_kernel(const KernelContext& context) {
  const Array& diagonal = context.inputs[0];
  Array result = filled_with(context.inputs[4], context.output_dims());
  const int64_t size = diagonal.shape().dim(-1);
  for (int64_t index = 0; index < diagonal.size(); ++index)
    copy_run(result, index * size + index % size, diagonal, index, 1);
  return {result};
}

Array zero_or_one(bool is_one, DType dtype) {
  if (dtype == DType::kString && is_one) fail(ErrorKind::kType, "There is no string one");
  return is_one ? Array::scalar(true).converted(dtype) : Array(dtype, {});
}

Tensor uniform_tensor(bool is_one, const Operand& shape, DType dtype, Name name) {
  if (!is_element_type(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
  const NameScope scope(name, is_one ? "ones" : "zeros");
  const Array value = zero_or_one(is_one, dtype);
  const Array* known = shape.is_literal() ? &shape.literal() : nullptr;
  if (known != nullptr && known->size() > 0 && !is_integer(known->dtype()))
    fail(ErrorKind::kType, "A shape must hold integers");
  Tensor dims;
  if (known == nullptr) {
    dims = shape.is_tensor() ? shape.tensor() : convert(shape, {.dtype = DType::kInt32});
    if (dims.shape().rank() <= 0) dims = reshape(dims, Dims{-1});
  } else if (const int64_t count = Shape(known->to_integers()).element_count(); count >= 0 && count < kSmallestFill) {
    return constant(value, dtype, known->to_integers(), scope.name());
  } else {
    dims = constant(known->to_integers(), DType::kInt32, {}, "shape_as_tensor");
  }
  return op("Fill", {dims, constant(value)}, {}, scope.name());
}

ValueInfos diagonal_part_shape(const ShapeContext& context) {
  const Shape& matrix = context.shape(0);
  if (context.integer(1).value_or(0) != 0) fail(ErrorKind::kUnsupported, "diagonals other than the main one");
  if (!matrix.has_rank()) return {matrix};
  require(matrix.rank() >= 2, "the input must have at least two axes");
  return {Shape(joined(dims_between(matrix.dims(), 0, matrix.rank() - 2), {std::min(matrix.dim(-1), matrix.dim(-2))}))};
}

Arrays diagonal_part_kernel(const KernelContext& context) {
  View view = dense_view(context.inputs[0].dims());
  view.strides.pop_back();
  view.strides.back() += 1;
  return {extract_box(context.inputs[0], view, context.output_dims())};
}

Tensors diagonal_gradient(const GradientContext& context) {
  return {op("MatrixDiagPartV3", {context.gradient(), context.inputs[1], 0}, {}, "diag_part")};
}

Tensors diagonal_part_gradient(const GradientContext& context) {
  const Shape matrix = context.inputs[0].shape();
  if (matrix.dim(-1) == kNone || matrix.dim(-1) != matrix.dim(-2)) {
    fail(ErrorKind::kUnsupported, "the gradient of the diagonal of a matrix that may not be square");
  }
  return {op("MatrixDiagV3", {context.gradient(), context.inputs[1], -1, -1, 0}, {}, "diag")};
}

}  // namespace

void register_creation_ops(OpRegistry& ops) {
  ops["Const"] = {const_shape, const_kernel};
  ops["Placeholder"] = {declared_shape, nullptr};
  ops["PlaceholderWithDefault"] = {declared_shape, pass_through, same_gradient};
  ops["Fill"] = {fill_shape, fill_kernel, [](const GradientContext& context) {
                   return Tensors{Tensor(), reduce_sum(context.gradient())};
                 }};
  ops["ZerosLike"] = {[](const ShapeContext& context) -> ValueInfos { return {context.passed_on(0)}; },
                      [](const KernelContext& context) -> Arrays { return {zeroed(context.inputs[0])}; }};
  ops["OnesLike"] = {same_as_first_input, [](const KernelContext& context) -> Arrays {
                       return {filled_with(zero_or_one(true, context.inputs[0].dtype()), context.output_dims())};
                     }};
  ops["Range"] = {range_shape, range_kernel};
  ops["LinSpace"] = {evenly_spaced_shape, evenly_spaced_kernel};
  ops["OneHot"] = {one_hot_shape, one_hot_kernel};
  ops["MatrixDiagV3"] = {diagonal_shape, diagonal_kernel, diagonal_gradient};
  ops["MatrixDiagPartV3"] = {diagonal_part_shape, diagonal_part_kernel, diagonal_part_gradient};
}

Tensor constant(const Operand& value, DType dtype, const std::optional<Dims>& shape, Name name) {
  if (!value.exists()) fail(ErrorKind::kValue, "None cannot be converted to a tensor");
  const bool is_eager_value = value.is_tensor() ? !value.tensor().is_symbolic() : executing_eagerly();
  if (!value.is_literal() && !is_eager_value) {
    fail(ErrorKind::kType,
         "tf.constant needs values that are known now, not symbolic tensors; use tf.convert_to_tensor");
  }
  if (!value.is_literal() && dtype != DType::kInvalid && value.fixed_dtype() != dtype) {
    fail(ErrorKind::kType, "Expected a tensor of dtype {}, not {}", dtype_name(dtype), dtype_name(value.fixed_dtype()));
  }
  Array array =
      value.is_literal() ? literal_value(value, dtype) : (value.is_tensor() ? value.tensor() : convert(value)).value();
  if (shape) {
    const int64_t count = Shape(*shape).element_count();
    if (count == kNone || (array.size() != 1 && array.size() != count)) {
      fail(ErrorKind::kType, "{} values cannot take the shape {}", array.size(), Shape(*shape).to_string());
    }
    array = array.size() == count ? array.reshaped(*shape) : filled_with(array, *shape);
  }
  return convert(array, {.name = name});
}

Tensor placeholder(DType dtype, const Shape& shape, Name name) {
  if (executing_eagerly()) fail(ErrorKind::kRuntime, "tf.placeholder() is not compatible with eager execution.");
  return op("Placeholder", {}, Attrs().set("dtype", dtype).set("shape", shape), name);
}

Tensor zeros(const Operand& shape, DType dtype, Name name) { return uniform_tensor(false, shape, dtype, name); }

Tensor ones(const Operand& shape, DType dtype, Name name) { return uniform_tensor(true, shape, dtype, name); }

Tensor zeros_like(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "zeros_like");
  const Operand model = x.is_literal() || x.is_list() ? convert(x, {.name = "tensor"}) : x;
  if (dtype == DType::kInvalid) dtype = model.fixed_dtype();
  if (model.shape().is_fully_defined() && dtype != DType::kVariant)
    return zeros(model.shape().dims(), dtype, scope.name());
  if (dtype != model.fixed_dtype()) return zeros(shape_of(model), dtype, scope.name());
  return op("ZerosLike", {model}, {}, scope.name());
}

Tensor ones_like(const Operand& x, DType dtype, Name name) {
  const NameScope scope(name, "ones_like");
  const Operand model = x.is_literal() || x.is_list() ? convert(x, {.name = "tensor"}) : x;
  if (dtype == DType::kInvalid) dtype = model.fixed_dtype();
  if (model.shape().is_fully_defined()) return ones(model.shape().dims(), dtype, scope.name());
  if (dtype != model.fixed_dtype()) return ones(shape_of(model), dtype, scope.name());
  return op("OnesLike", {model}, {}, scope.name());
}

Tensor filled_with_ones(const Tensor& x, DType dtype) {
  const NameScope scope({}, "ones_like");
  const Tensor dims = x.shape().is_fully_defined()
                          ? constant(x.shape().dims(), DType::kInt32, {}, "Shape/shape_as_tensor")
                          : shape_of(x);
  Tensor filled =
      op("Fill", {dims, constant(zero_or_one(true, dtype == DType::kInvalid ? x.dtype() : dtype))}, {}, scope.name());
  filled.refine_shape(x.shape());
  return filled;
}

Tensor range(const Operand& start, const Operand& limit, const Operand& delta, DType dtype, Name name) {
  const NameScope scope(name, "range");
  const auto to_tensor = [&](const Operand& value, Name role) {
    return value.is_tensor() ? value.tensor() : convert(value, {.dtype = dtype, .name = role});
  };
  const Tensors bounds = {to_tensor(start, "start"), to_tensor(limit, "limit"), to_tensor(delta, "delta")};
  DType widest = dtype;
  for (const DType candidate : {DType::kFloat64, DType::kFloat32, DType::kInt64, DType::kInt32}) {
    if (widest == DType::kInvalid && std::ranges::count(bounds, candidate, &Tensor::dtype) > 0) widest = candidate;
  }
  if (widest == DType::kInvalid) fail(ErrorKind::kType, "tf.range needs int32, int64 or float bounds");
  return op("Range", {cast(bounds[0], widest), cast(bounds[1], widest), cast(bounds[2], widest)}, {}, scope.name());
}

Tensor one_hot(const Operand& indices, const Operand& depth, const Operand& on_value, const Operand& off_value,
               int64_t axis, DType dtype, Name name) {
  const NameScope scope(name, "one_hot");
  Tensor on = on_value.exists() ? convert(on_value, {.hint = dtype}) : Tensor();
  Tensor off = off_value.exists() ? convert(off_value, {.hint = dtype}) : Tensor();
  if (dtype == DType::kInvalid) dtype = on.exists() ? on.dtype() : (off.exists() ? off.dtype() : DType::kFloat32);
  if (!on.exists()) on = convert(1, {.dtype = dtype, .name = "on_value"});
  if (!off.exists()) off = convert(0, {.dtype = dtype, .name = "off_value"});
  if (on.dtype() != dtype || off.dtype() != dtype)
    fail(ErrorKind::kType, "on_value and off_value must both be {}", dtype_name(dtype));
  return op("OneHot", {indices, depth, on, off}, Attrs().set("axis", axis), scope.name());
}

Tensor eye(int64_t size, DType dtype, Name name) {
  const NameScope scope(name, "eye");
  const Tensor diagonal = ones(Dims{size}, dtype);
  return op("MatrixDiagV3", {diagonal, 0, -1, -1, Array(dtype, {})}, {}, "diag");
}

Tensor linspace(const Operand& start, const Operand& stop, const Operand& count, int64_t axis, Name name) {
  const NameScope scope(name, "linspace");
  Tensor first = convert(start, {.name = "start"});
  Tensor last = convert(stop, {.dtype = first.dtype(), .name = "stop"});
  const Tensor total =
      op("Cast", {convert(count, {.hint = DType::kInt32, .name = "num"})}, Attrs().set("DstT", DType::kInt32));
  // This result goes unused in TensorFlow too, but its graphs have the node.
  cast(total, first.dtype());
  const Tensor common = op("BroadcastArgs", {shape_of(first), shape_of(last)});
  first = op("BroadcastTo", {first, common});
  last = op("BroadcastTo", {last, common});
  first = op("ExpandDims", {first, axis});
  last = op("ExpandDims", {last, axis});
  const Tensor dims = shape_of(first);
  const Tensor rank = element(shape_of(dims), 0);
  const Tensor place = op("SelectV2", {axis >= 0, axis, rank + axis});

  // The two ends are copied, and only the values between them computed, so that rounding cannot move the last one.
  const Tensor inner_count = op("Maximum", {total - 2, 0});
  const Tensor step_count = op("Maximum", {total - 1, 1});
  const Tensor distance = last - first;
  const Tensor step = distance / cast(step_count, last.dtype());
  first = cast(first, step.dtype());
  last = cast(last, step.dtype());
  const Tensor end = op("SelectV2", {op("GreaterEqual", {total, 0}), step_count, -1});
  const Tensor steps = cast(range(1, end, 1, DType::kInt64), step.dtype());
  const Tensor is_place = op("Equal", {place, range(0, rank)});
  const Tensor inner = first + step * reshape(steps, op("SelectV2", {is_place, inner_count, 1}));
  const Tensor all = concat({first, inner, last}, place);
  const Tensor origin = zeros_like(dims);
  const Tensor size = concat({elements(dims, 0, place), reshape(total, Dims{1}), elements(dims, place + 1, {})}, 0);
  return op("Slice", {all, origin, size});
}

}  // namespace tracescope
