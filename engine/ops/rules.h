#pragma once

// Pieces that the shape rules and kernels of several op families share. All throw EngineError.

#include "engine/op_registry.h"
#include "engine/ops/strided.h"

namespace tracescope {

/// A possibly negative axis as an index below `rank`.
int64_t resolve_axis(int64_t axis, int64_t rank);
/// The index, which must lie in [0, size).
int64_t checked_index(int64_t index, int64_t size);
/// Which of the boxes that lie inside the leading axes has these coordinates.
int64_t row_at(const Dims& dims, std::span<const int64_t> coordinates);
/// Two descriptions of what must be one dimension, or one shape.
int64_t merge_dims(int64_t first, int64_t second);
Shape merge_shapes(const Shape& first, const Shape& second);
Shape broadcast_shapes(const Shape& first, const Shape& second);
/// The axes of the broadcast result along which each of the two is repeated, if their shapes tell.
std::optional<std::pair<Dims, Dims>> stretched_axes(const Shape& first, const Shape& second);
/// kNone if either is.
int64_t add_dims(int64_t first, int64_t second);
int64_t multiply_dims(int64_t first, int64_t second);
/// `dims[begin:end]`, and its number of elements.
Dims dims_between(const Dims& dims, int64_t begin, int64_t end);
int64_t count_between(const Dims& dims, int64_t begin, int64_t end);
Dims joined(Dims first, const Dims& second);
void require_channels_last(const Attrs& attrs);

ValueInfos same_as_first_input(const ShapeContext& context);
ValueInfos broadcast_of_inputs(const ShapeContext& context);
ValueInfos same_for_all_inputs(const ShapeContext& context);
ValueInfos no_outputs(const ShapeContext& context);
ValueInfos scalar_output(const ShapeContext& context);

/// The first input, unchanged.
Arrays pass_through(const KernelContext& context);
/// The first input's elements under the output's shape.
Arrays reshape_kernel(const KernelContext& context);

template <typename Visitor>
decltype(auto) visit_float_type(DType dtype, Visitor&& visit) {
  if (dtype == DType::kFloat64) return visit.template operator()<double>();
  if (dtype != DType::kFloat32) throw_unsupported_dtype(dtype);
  return visit.template operator()<float>();
}

/// `combine(x, y)` for each pair of elements, broadcasting to the shape of `result`.
template <typename In, typename Out, typename Combine>
void broadcast_apply(const Array& x, const Array& y, Array& result, Combine combine) {
  const size_t rank = result.dims().size();
  Out* out = result.elements<Out>().data();
  const auto apply_run = [&](const In* left, int64_t left_stride, const In* right, int64_t right_stride,
                             int64_t length) {
    for (int64_t index = 0; index < length; ++index)
      out[index] = combine(left[index * left_stride], right[index * right_stride]);
    out += length;
  };
  const auto is_simple = [&](const Array& input) { return input.size() == result.size() || input.size() == 1; };
  if (is_simple(x) && is_simple(y)) {
    return apply_run(x.elements<In>().data(), x.size() == 1 ? 0 : 1, y.elements<In>().data(), y.size() == 1 ? 0 : 1,
                     result.size());
  }
  for (Runs run(result.dims(), {broadcast_view(x.dims(), rank), broadcast_view(y.dims(), rank)}); run; run.next()) {
    apply_run(x.elements<In>().data() + run.offset(0), run.stride(0), y.elements<In>().data() + run.offset(1),
              run.stride(1), run.length());
  }
}

/// The kernel of an element-wise op on two floats of one shape.
template <auto kCombine>
Arrays paired_float_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), context.inputs[1].elements<T>(),
                           result.elements<T>().begin(), [](T x, T y) { return static_cast<T>(kCombine(x, y)); });
  });
  return {result};
}

/// The kernel of an element-wise op on one float, whose result may be a bool.
template <auto kMap>
Arrays float_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(context.inputs[0].dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<decltype(kMap(T()))>().begin(), kMap);
  });
  return {result};
}

/// The kernel of an element-wise op on one number of any type.
template <auto kMap>
Arrays number_map_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<T>().begin(),
                           [](T x) { return static_cast<T>(kMap(x)); });
  });
  return {result};
}

/// The element-wise sum of two numeric arrays of one shape and dtype.
Array summed(const Array& x, const Array& y);

/// Signed overflow is undefined in C++, while TensorFlow's integers wrap. Compute in this type and cast back.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

}  // namespace tracescope
