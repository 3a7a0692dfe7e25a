#include "formats/values/dtype.h"

#include <array>

namespace tracescope::inline formats {
namespace {

struct DTypeFacts {
  std::string_view name;
  size_t size;
};

// Indexed by the type's number.
constexpr auto kFacts = std::to_array<DTypeFacts>({
    {"unknown", 0},
    {"float32", 4},
    {"float64", 8},
    {"int32", 4},
    {"uint8", 1},
    {"int16", 2},
    {"int8", 1},
    {"string", 0},
    {"complex64", 8},
    {"int64", 8},
    {"bool", 1},
    {"qint8", 1},
    {"quint8", 1},
    {"qint32", 4},
    {"bfloat16", 2},
    {"qint16", 2},
    {"quint16", 2},
    {"uint16", 2},
    {"complex128", 16},
    {"float16", 2},
    {"resource", 0},
    {"variant", 0},
    {"uint32", 4},
    {"uint64", 8},
    {"float8_e5m2", 1},
    {"float8_e4m3fn", 1},
    {"float8_e4m3fnuz", 1},
    {"float8_e4m3b11fnuz", 1},
    {"float8_e5m2fnuz", 1},
    {"int4", 1},
    {"uint4", 1},
    {"int2", 1},
    {"uint2", 1},
    {"float4_e2m1fn", 1},
});
constexpr int kReferenceOffset = 100;

const DTypeFacts& facts(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  return kFacts[index < kFacts.size() ? index : 0];
}

}  // namespace

DType dtype_from_number(int number) {
  return static_cast<DType>(number > kReferenceOffset ? number - kReferenceOffset : number);
}

std::string_view dtype_name(DType dtype) { return facts(dtype).name; }

std::optional<DType> dtype_from_name(std::string_view name) {
  for (size_t number = 1; number < kFacts.size(); ++number) {
    if (kFacts[number].name == name) return static_cast<DType>(number);
  }
  return std::nullopt;
}

size_t dtype_size(DType dtype) { return facts(dtype).size; }

}  // namespace tracescope::inline formats
