#pragma once

// Pieces that the shape rules and kernels of several op families share. All throw EngineError.

#include "engine/core/op_registry.h"
#include "engine/kernels/parallel.h"
#include "engine/kernels/strided.h"
#include "engine/kernels/vectorised.h"

namespace tracescope::inline engine {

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

/// An input that must hold one integer.
int64_t scalar_input(const KernelContext& context, size_t input);

ValueInfos same_as_first_input(const ShapeContext& context);
ValueInfos broadcast_of_inputs(const ShapeContext& context);
ValueInfos same_for_all_inputs(const ShapeContext& context);
ValueInfos no_outputs(const ShapeContext& context);
ValueInfos scalar_output(const ShapeContext& context);

/// An op that changes a TensorFlow 1 variable hands it on. Its twin for resource variables has no output.
ValueInfos same_variable(const ShapeContext& context);
Arrays variable_if_wanted(const KernelContext& context);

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

/// Calls `apply(offset in the result, length, offsets in x and y, strides in x and y)` for runs that cover a result to
/// which `x` and `y` broadcast. A stride is 0 or 1. With `in_parallel`, `apply` must not throw.
using BroadcastRun = std::function<void(int64_t, int64_t, std::array<int64_t, 2>, std::array<int64_t, 2>)>;
void for_each_broadcast_run(const Array& x, const Array& y, const Array& result, bool in_parallel,
                            const BroadcastRun& apply);

/// Whether `result` is rows, of which `x` has all and `y` is one, as for a bias. None of them is empty then.
bool repeats_one_row(const Array& x, const Array& y, const Array& result);

/// `combine(x, y)` for each pair of elements, broadcasting to the shape of `result`. For floats it must not throw.
template <typename In, typename Out, typename Combine>
void broadcast_apply(const Array& x, const Array& y, Array& result, Combine combine) {
  // Rows can be too short to repay a call each.
  if constexpr (std::is_same_v<In, float>) {
    const auto apply_rows = [&](int64_t begin, int64_t end) {
      vectorised<In>([&combine, begin, end, length = y.size(), left = x.elements<In>().data(),
                      right = y.elements<In>().data(), out = result.elements<Out>().data()] {
        for (int64_t start = begin * length; start < end * length; start += length)
          for (int64_t index = 0; index < length; ++index)
            out[start + index] = combine(left[start + index], right[index]);
      });
    };
    if (repeats_one_row(x, y, result))
      return parallel_for(result.size() / y.size(), kElementsPerTask / y.size(), std::cref(apply_rows));
  }
  const auto apply_run = [&](int64_t offset, int64_t length, std::array<int64_t, 2> starts,
                             std::array<int64_t, 2> strides) {
    Out* const out = result.elements<Out>().data() + offset;
    const In* const left = x.elements<In>().data() + starts[0];
    const In* const right = y.elements<In>().data() + starts[1];
    // The compiler can use vector instructions only where it knows the strides.
    if (std::is_same_v<In, float> && strides == std::array<int64_t, 2>{1, 1}) {
      for (int64_t index = 0; index < length; ++index) out[index] = combine(left[index], right[index]);
    } else if (std::is_same_v<In, float> && strides == std::array<int64_t, 2>{1, 0}) {
      std::transform(left, left + length, out,
                     [&combine, fixed = *right](const In& each) { return combine(each, fixed); });
    } else {
      for (int64_t index = 0; index < length; ++index)
        out[index] = combine(left[index * strides[0]], right[index * strides[1]]);
    }
  };
  for_each_broadcast_run(x, y, result, std::is_floating_point_v<In>, std::cref(apply_run));
}

/// `map(x)` for each element of the first input. It must not throw.
template <typename In, typename Out, typename Map>
void map_elements(const Array& x, Array& result, Map map) {
  const auto map_stretch = [&](int64_t begin, int64_t end) {
    vectorised<In>(
        [&map, count = end - begin, in = x.elements<In>().data() + begin, out = result.elements<Out>().data() + begin] {
          std::transform(in, in + count, out, [&](In each) { return static_cast<Out>(map(each)); });
        });
  };
  parallel_for(x.size(), kElementsPerTask, std::cref(map_stretch));
}

/// The kernel of an element-wise op on one float, whose result may be a bool.
template <auto kMap>
Arrays float_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_float_type(context.inputs[0].dtype(),
                   [&]<typename T>() { map_elements<T, decltype(kMap(T()))>(context.inputs[0], result, kMap); });
  return {result};
}

/// The kernel of an element-wise op on one number of any type.
template <auto kMap>
Arrays number_map_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_number_type(result.dtype(), [&]<typename T>() { map_elements<T, T>(context.inputs[0], result, kMap); });
  return {result};
}

/// Adds `count` elements of one numeric array to another's.
void add_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count);
/// The element-wise sum of two numeric arrays of one shape and dtype.
Array summed(const Array& x, const Array& y);

/// Signed overflow is undefined in C++, while TensorFlow's integers wrap. Compute in this type and cast back.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

}  // namespace tracescope::inline engine
