#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace tracescope::inline formats {

/// An element type, numbered as in GraphDef. A file may hold a number that has no name here.
enum class DType : int {
  kInvalid = 0,
  kFloat32 = 1,
  kFloat64 = 2,
  kInt32 = 3,
  kUInt8 = 4,
  kInt16 = 5,
  kInt8 = 6,
  kString = 7,
  kInt64 = 9,
  kBool = 10,
  kBFloat16 = 14,
  kUInt16 = 17,
  kFloat16 = 19,
  kResource = 20,
  kVariant = 21,
  kUInt32 = 22,
  kUInt64 = 23,
  kReference = 100,  ///< Only while running: a TensorFlow 1 variable itself, as opposed to its value.
};

/// The type that a stored number stands for. TensorFlow 1's reference types read as their plain type.
DType dtype_from_number(int number);

/// The name that TensorFlow's Python API uses, such as "float32"; "unknown" if there is none.
std::string_view dtype_name(DType dtype);
std::optional<DType> dtype_from_name(std::string_view name);

/// Bytes per element, or 0 for types without a fixed size.
size_t dtype_size(DType dtype);

inline bool is_floating(DType dtype) { return dtype == DType::kFloat32 || dtype == DType::kFloat64; }
inline bool is_integer(DType dtype) {
  return dtype == DType::kInt32 || dtype == DType::kInt64 || dtype == DType::kUInt8;
}

}  // namespace tracescope::inline formats
