#pragma once

// A kernel gets half, bfloat16 and the rarer integers in a wider type. This is for those whose result depends on the
// type that the graph declares: on its range, its lack of a sign, or its rounding after each step. Slow to compile.

#include <Eigen/Core>

#include <cmath>
#include <limits>

#include "engine/kernels/rules.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {

/// How a kernel's arrays hold elements of the declared type. A uint64 has the same bits as the int64 that it became.
template <typename T>
struct HeldAs : std::type_identity<T> {};
template <>
struct HeldAs<Eigen::half> : std::type_identity<float> {};
template <>
struct HeldAs<Eigen::bfloat16> : std::type_identity<float> {};
template <>
struct HeldAs<int8_t> : std::type_identity<int32_t> {};
template <>
struct HeldAs<int16_t> : std::type_identity<int32_t> {};
template <>
struct HeldAs<uint16_t> : std::type_identity<int32_t> {};
template <>
struct HeldAs<uint32_t> : std::type_identity<int64_t> {};
template <typename T>
using Held = typename HeldAs<T>::type;

template <typename T>
Held<T> as_held(T x) {
  return static_cast<Held<T>>(x);
}

/// The type of the first input before it was widened, if the op calls that type `T`. Throws FormatError if the input
/// is still narrow, as it can be when one kernel calls another.
inline DType declared_type(const KernelContext& context) {
  const DType held = context.inputs[0].dtype();
  if (is_narrow(held)) throw_unsupported_dtype(held);
  const auto* declared = context.attrs.find_as<DType>("T");
  return declared != nullptr && wide_type(*declared) == held ? *declared : held;
}

/// These call `visit.template operator()<T>()` with the declared type, and throw FormatError if it is of another kind.
template <typename Visitor>
void visit_declared_float(const KernelContext& context, Visitor&& visit) {
  switch (declared_type(context)) {
    case DType::kFloat16: return visit.template operator()<Eigen::half>();
    case DType::kBFloat16: return visit.template operator()<Eigen::bfloat16>();
    default: return visit_float_type(context.inputs[0].dtype(), visit);
  }
}

template <typename Visitor>
void visit_declared_number(const KernelContext& context, Visitor&& visit) {
  switch (declared_type(context)) {
    case DType::kInt8: return visit.template operator()<int8_t>();
    case DType::kInt16: return visit.template operator()<int16_t>();
    case DType::kInt32: return visit.template operator()<int32_t>();
    case DType::kInt64: return visit.template operator()<int64_t>();
    case DType::kUInt8: return visit.template operator()<uint8_t>();
    case DType::kUInt16: return visit.template operator()<uint16_t>();
    case DType::kUInt32: return visit.template operator()<uint32_t>();
    case DType::kUInt64: return visit.template operator()<uint64_t>();
    default: return visit_declared_float(context, visit);
  }
}

inline bool holds_uint64(const KernelContext& context) {
  return context.inputs[0].dtype() == DType::kInt64 && declared_type(context) == DType::kUInt64;
}

/// With the wide type, in which every number but a uint64 keeps its value, or else with uint64.
template <typename Visitor>
void visit_held_number(const KernelContext& context, Visitor&& visit) {
  if (holds_uint64(context)) return visit.template operator()<uint64_t>();
  visit_number_type(context.inputs[0].dtype(), visit);
}

/// Zero for a subnormal. Arithmetic does this by itself in a kernel, but choosing between values or calling the C
/// library may not.
template <typename T>
T flushed(T x) {
  if constexpr (std::is_integral_v<T>) {
    return x;
  } else {
    const Held<T> held = as_held(x);
    return std::abs(held) < std::numeric_limits<Held<T>>::min() ? T(std::copysign(Held<T>(0), held)) : x;
  }
}

/// The kernel of an element-wise op on two numbers of any type.
template <auto kCombine>
Arrays number_pair_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_held_number(context, [&]<typename T>() {
    broadcast_apply<T, T>(context.inputs[0], context.inputs[1], result,
                          [](T x, T y) { return static_cast<T>(kCombine(x, y)); });
  });
  return {result};
}

/// The kernel of an element-wise op on two floats, whose formula has steps that round and overflow in the declared
/// type.
template <auto kCombine>
Arrays float_steps_kernel(const KernelContext& context) {
  Array result = context.allocate_unset();
  visit_declared_float(context, [&]<typename T>() {
    broadcast_apply<Held<T>, Held<T>>(context.inputs[0], context.inputs[1], result,
                                      [](Held<T> x, Held<T> y) { return as_held<T>(kCombine(T(x), T(y))); });
  });
  return {result};
}

}  // namespace tracescope::inline engine
