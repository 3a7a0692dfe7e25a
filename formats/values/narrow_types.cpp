#include "formats/values/narrow_types.h"

#include <Eigen/Core>

namespace tracescope::inline formats {
namespace {

/// Calls `visit.template operator()<Narrow, Wide>()`.
template <typename Visitor>
void visit_narrow_type(DType dtype, Visitor visit) {
  switch (dtype) {
    case DType::kFloat16: return visit.template operator()<Eigen::half, float>();
    case DType::kBFloat16: return visit.template operator()<Eigen::bfloat16, float>();
    case DType::kInt8: return visit.template operator()<int8_t, int32_t>();
    case DType::kInt16: return visit.template operator()<int16_t, int32_t>();
    case DType::kUInt16: return visit.template operator()<uint16_t, int32_t>();
    case DType::kUInt32: return visit.template operator()<uint32_t, int64_t>();
    case DType::kUInt64: return visit.template operator()<uint64_t, int64_t>();
    default: throw_unsupported_dtype(dtype);
  }
}

template <typename From, typename To>
void cast_elements(const Array& from, Array& to) {
  std::ranges::transform(from.elements<From>(), to.elements<To>().begin(),
                         [](From value) { return static_cast<To>(value); });
}

}  // namespace

DType wide_type(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
    case DType::kBFloat16: return DType::kFloat32;
    case DType::kInt8:
    case DType::kInt16:
    case DType::kUInt16: return DType::kInt32;
    case DType::kUInt32:
    case DType::kUInt64: return DType::kInt64;
    default: return dtype;
  }
}

Array widened(const Array& narrow) {
  if (!is_narrow(narrow.dtype())) return narrow;
  Array wide(wide_type(narrow.dtype()), narrow.shape());
  visit_narrow_type(narrow.dtype(),
                    [&]<typename Narrow, typename Wide>() { cast_elements<Narrow, Wide>(narrow, wide); });
  return wide;
}

Array narrowed(const Array& wide, DType dtype) {
  if (wide.dtype() == dtype) return wide;
  Array narrow(dtype, wide.shape());
  visit_narrow_type(dtype, [&]<typename Narrow, typename Wide>() { cast_elements<Wide, Narrow>(wide, narrow); });
  return narrow;
}

}  // namespace tracescope::inline formats
