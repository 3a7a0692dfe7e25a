// Ops that make tensors from little or nothing.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/list_items.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

// TensorFlow writes zeros and ones of fewer elements as one constant, and larger ones as a Fill.
constexpr int64_t kSmallestFill = 1000;
constexpr int64_t kMaxRangeSize = int64_t{1} << 60;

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

/// Some old ops still take a vector of one where they declare a scalar, though only when they run.
void require_single_value(const ShapeContext& context, size_t input) {
  if (!context.is_running() || context.shape(input) != Shape{1}) context.with_rank(input, 0);
}

ValueInfos fill_shape(const ShapeContext& context) {
  require_single_value(context, 1);
  return {context.as_shape(0)};
}

Arrays fill_kernel(const KernelContext& context) { return {filled_with(context.inputs[1], context.output_dims())}; }

template <typename T>
void require_reachable(T start, T limit, T delta) {
  require(delta != 0, "delta must not be 0");
  require(delta > 0 ? start <= limit : start >= limit, "{} cannot be reached from {} in steps of {}", limit, start,
          delta);
}

int64_t integer_range_size(int64_t start, int64_t limit, int64_t delta) {
  require_reachable(start, limit, delta);
  // Unsigned, since the ends may be further apart than the largest int64.
  const uint64_t distance =
      static_cast<uint64_t>(std::max(start, limit)) - static_cast<uint64_t>(std::min(start, limit));
  const uint64_t stride = delta > 0 ? static_cast<uint64_t>(delta) : -static_cast<uint64_t>(delta);
  const uint64_t count = distance == 0 ? 0 : (distance - 1) / stride + 1;
  require(count <= static_cast<uint64_t>(kMaxRangeSize), "the range is too long");
  return static_cast<int64_t>(count);
}

/// Whether the last step reaches the limit depends on the precision in which it is worked out.
int64_t float_range_size(double start, double limit, double delta, DType dtype) {
  require_reachable(start, limit, delta);
  const auto rounded = [&](double value) { return Array::scalar(value).converted(dtype).number_at(0); };
  const double steps = rounded(rounded(limit - start) / delta);
  require(steps <= static_cast<double>(kMaxRangeSize), "the range is too long");
  return static_cast<int64_t>(std::ceil(steps));
}

ValueInfos range_shape(const ShapeContext& context) {
  for (size_t input = 0; input < 3; ++input) require_single_value(context, input);
  const Array* start = context.constant(0);
  const Array* limit = context.constant(1);
  const Array* delta = context.constant(2);
  if (start == nullptr || limit == nullptr || delta == nullptr) return {Shape{kNone}};
  require(start->size() == 1 && limit->size() == 1 && delta->size() == 1, "each input must be a single number");
  if (is_floating(wide_type(start->dtype())))
    return {Shape{float_range_size(start->number_at(0), limit->number_at(0), delta->number_at(0), start->dtype())}};
  return {Shape{integer_range_size(start->to_integers()[0], limit->to_integers()[0], delta->to_integers()[0])}};
}

Arrays range_kernel(const KernelContext& context) {
  const DType declared = context.attrs.get<DType>("Tidx");
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    const Wrapping<T> start = context.inputs[0].elements<T>()[0];
    const Wrapping<T> delta = context.inputs[2].elements<T>()[0];
    // A half or a bfloat16 is rounded after each step.
    const auto each_becomes = [&](auto step) {
      for (int64_t index = 0; T & value : result.elements<T>())
        value = static_cast<T>(step(index++, Wrapping<T>(value)));
      result = widened(narrowed(result, declared));
    };
    each_becomes([](int64_t index, Wrapping<T> /*unset*/) { return index; });
    each_becomes([&](int64_t /*index*/, Wrapping<T> count) { return count * delta; });
    each_becomes([&](int64_t /*index*/, Wrapping<T> distance) { return start + distance; });
  });
  return {result};
}

ValueInfos evenly_spaced_shape(const ShapeContext& context) {
  for (size_t input = 0; input < 3; ++input) context.with_rank(input, 0);
  require(context.integer(2).value_or(1) > 0, "there must be at least one value");
  return {Shape{context.integer(2).value_or(kNone)}};
}

Arrays evenly_spaced_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const T start = context.inputs[0].elements<T>()[0];
    const T stop = context.inputs[1].elements<T>()[0];
    const std::span<T> values = result.elements<T>();
    const size_t last = values.size() - 1;
    for (size_t index = 1; index < last; ++index)
      values[index] = start + (stop - start) / static_cast<T>(last) * static_cast<T>(index);
    // The ends are copied, and a lone value is the start.
    values.back() = stop;
    values.front() = start;
  });
  return {result};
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

Array zero_or_one(bool is_one, DType dtype) {
  if (dtype == DType::kString && is_one) fail(ErrorKind::kType, "There is no string one");
  return is_one ? Array::scalar(true).converted(dtype) : Array(dtype, {});
}

Tensor uniform_tensor(bool is_one, const Operand& shape, DType dtype, Name name) {
  if (!is_storable(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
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

Attrs same_alignment(const GradientContext& context) {
  return Attrs().set("align", context.attrs.get<std::string>("align"));
}

Tensors diagonal_gradient(const GradientContext& context) {
  return {op("MatrixDiagPartV3", {context.gradient(), context.inputs[1], 0}, same_alignment(context), "diag_part")};
}

Tensors diagonal_part_gradient(const GradientContext& context) {
  const Shape matrix = context.inputs[0].shape();
  if (matrix.dim(-1) == kNone || matrix.dim(-2) == kNone)
    fail(ErrorKind::kUnsupported, "the gradient of the diagonal of a matrix of unknown size");
  return {op("MatrixDiagV3", {context.gradient(), context.inputs[1], matrix.dim(-2), matrix.dim(-1), 0},
             same_alignment(context), "diag")};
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
  // Their shape rules and kernels are in diagonals.cpp.
  ops["MatrixDiagV3"].gradient = diagonal_gradient;
  ops["MatrixDiagPartV3"].gradient = diagonal_part_gradient;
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

}  // namespace tracescope::inline engine
