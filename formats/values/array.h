#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "formats/values/dtype.h"
#include "formats/values/shape.h"

namespace tracescope::inline formats {

/// No single array may be larger than this.
inline constexpr int64_t kMaxArrayBytes = int64_t{8} << 30;

template <typename T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, float>) return DType::kFloat32;
  if constexpr (std::is_same_v<T, double>) return DType::kFloat64;
  if constexpr (std::is_same_v<T, int32_t>) return DType::kInt32;
  if constexpr (std::is_same_v<T, int64_t>) return DType::kInt64;
  if constexpr (std::is_same_v<T, uint8_t>) return DType::kUInt8;
  if constexpr (std::is_same_v<T, bool>) return DType::kBool;
  if constexpr (std::is_same_v<T, std::string>) return DType::kString;
  return DType::kInvalid;
}

/// A dense, row-major value. Copies share their elements, so only the code that made an array writes to it, before
/// handing it on. After that any thread may read it.
class Array {
 public:
  /// No value at all.
  Array() = default;
  /// Zeros, or empty strings. Throws FormatError for an unsupported dtype, a shape with unknown parts, or more than
  /// kMaxArrayBytes or the free memory.
  Array(DType dtype, Shape shape) : Array(dtype, std::move(shape), true) {}

  /// For a caller that goes on to write every element. Throws as the constructor does.
  static Array uninitialized(DType dtype, Shape shape) { return {dtype, std::move(shape), false}; }
  /// From packed little-endian elements. Throws FormatError unless they fill the shape exactly.
  static Array from_bytes(DType dtype, Shape shape, std::string_view packed);

  template <typename T>
  static Array scalar(T value) {
    Array array(dtype_of<T>(), Shape());
    array.elements<T>()[0] = std::move(value);
    return array;
  }
  /// `shape` must hold exactly these values.
  template <typename T>
  static Array of(const std::vector<T>& values, Shape shape) {
    Array array(dtype_of<T>(), std::move(shape));
    array.require_size(std::ssize(values));
    std::copy(values.begin(), values.end(), array.elements<T>().begin());
    return array;
  }
  template <typename T>
  static Array of(const std::vector<T>& values) {
    return of(values, {std::ssize(values)});
  }
  /// A scalar that refers to something outside the dataflow, such as a variable.
  static Array handle(DType dtype, std::shared_ptr<void> target);

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Dims& dims() const { return shape_.dims(); }
  int rank() const { return shape_.rank(); }
  int64_t size() const { return size_; }
  TensorType type() const { return {dtype_, shape_}; }
  /// Memory held, string contents included.
  int64_t byte_size() const;

  /// `T` must match the dtype.
  template <typename T>
  std::span<T> elements() {
    return {static_cast<T*>(storage_.get()), static_cast<size_t>(size_)};
  }
  template <typename T>
  std::span<const T> elements() const {
    return {static_cast<const T*>(storage_.get()), static_cast<size_t>(size_)};
  }
  void* data() { return storage_.get(); }
  const void* data() const { return storage_.get(); }
  /// What a handle refers to.
  template <typename T>
  std::shared_ptr<T> target() const {
    return std::static_pointer_cast<T>(storage_);
  }

  /// The same elements under another shape of the same size.
  Array reshaped(Shape shape) const;
  /// Each element converted as by a C++ cast. Throws FormatError between strings and numbers.
  Array converted(DType dtype) const;
  /// The elements of a numeric or bool array, widened.
  std::vector<int64_t> to_integers() const;
  double number_at(int64_t index) const;

 private:
  Array(DType dtype, Shape shape, bool is_zeroed);
  void require_size(int64_t count) const;

  DType dtype_ = DType::kInvalid;
  Shape shape_;
  int64_t size_ = 0;
  std::shared_ptr<void> storage_;
};

[[noreturn]] void throw_unsupported_dtype(DType dtype);

/// Calls `visit.template operator()<T>()` with the element type of a numeric dtype. Throws FormatError for others.
template <typename Visitor>
decltype(auto) visit_number_type(DType dtype, Visitor&& visit) {
  switch (dtype) {
    case DType::kFloat32: return visit.template operator()<float>();
    case DType::kFloat64: return visit.template operator()<double>();
    case DType::kInt32: return visit.template operator()<int32_t>();
    case DType::kInt64: return visit.template operator()<int64_t>();
    case DType::kUInt8: return visit.template operator()<uint8_t>();
    default: throw_unsupported_dtype(dtype);
  }
}

/// The same, for numbers and bool.
template <typename Visitor>
decltype(auto) visit_plain_type(DType dtype, Visitor&& visit) {
  if (dtype == DType::kBool) return visit.template operator()<bool>();
  return visit_number_type(dtype, visit);
}

/// The same, for numbers, bool and string.
template <typename Visitor>
decltype(auto) visit_element_type(DType dtype, Visitor&& visit) {
  if (dtype == DType::kString) return visit.template operator()<std::string>();
  return visit_plain_type(dtype, visit);
}

/// Whether kernels compute in this type.
inline bool is_element_type(DType dtype) {
  return is_floating(dtype) || is_integer(dtype) || dtype == DType::kBool || dtype == DType::kString;
}

}  // namespace tracescope::inline formats
