#include "formats/onnx/onnx_elements.h"

#include <array>
#include <cmath>

#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

struct TinyType {
  std::string_view name;
  int bits = 0;
  int fraction_bits = 0;  ///< 0 for an integer.
  int exponent_bias = 0;
};

constexpr auto kTinyTypes = std::to_array<TinyType>({{"int4", 4},
                                                     {"uint4", 4},
                                                     {"int2", 2},
                                                     {"uint2", 2},
                                                     {"float4_e2m1fn", 4, 1, 1},
                                                     {"float8_e4m3fn", 8, 3, 7},
                                                     {"float8_e4m3fnuz", 8, 3, 8},
                                                     {"float8_e5m2", 8, 2, 15},
                                                     {"float8_e5m2fnuz", 8, 2, 16}});

const TinyType* find_tiny_type(DType dtype) {
  const auto* found = std::ranges::find(kTinyTypes, dtype_name(dtype), &TinyType::name);
  return found != kTinyTypes.end() ? found : nullptr;
}

float tiny_float(const TinyType& type, int code) {
  const int sign = 1 << (type.bits - 1);
  const int magnitude = code & (sign - 1);
  const int exponent = magnitude >> type.fraction_bits;
  const int fraction = magnitude - (exponent << type.fraction_bits);
  if (type.name.ends_with("uz") ? code == sign : magnitude == 0x7f) return NAN;
  float value = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1 << type.fraction_bits : 0)),
                           std::max(exponent, 1) - type.exponent_bias - type.fraction_bits);
  if (type.name == "float8_e5m2" && exponent == 31) value = fraction == 0 ? INFINITY : NAN;
  return code >= sign ? -value : value;
}

}  // namespace

size_t onnx_packed_size(const TensorType& type) {
  const auto count = static_cast<size_t>(type.shape.element_count());
  const TinyType* tiny = find_tiny_type(type.dtype);
  return tiny != nullptr ? (count + 8 / tiny->bits - 1) / (8 / tiny->bits) : count * dtype_size(type.dtype);
}

Array unpack_onnx_elements(const TensorType& type, const Bytes& packed) {
  const TinyType* tiny = find_tiny_type(type.dtype);
  if (tiny == nullptr) return packed_tensor(type, packed).read();
  if (packed.size() != onnx_packed_size(type)) throw FormatError("its elements do not fit its shape");
  const bool is_float = tiny->fraction_bits > 0;
  const bool is_signed = tiny->name.starts_with("int");
  const int codes = 1 << tiny->bits;
  std::vector<float> floats(is_float ? codes : 0);
  for (int code = 0; code < std::ssize(floats); ++code) floats[code] = tiny_float(*tiny, code);
  Array values(is_float ? DType::kFloat32 : is_signed ? DType::kInt8 : DType::kUInt8, type.shape);
  const std::string_view bytes = packed.view();
  for (int64_t index = 0; index < values.size(); ++index) {
    const int64_t bit = index * tiny->bits;
    const int code = (static_cast<uint8_t>(bytes[bit / 8]) >> (bit % 8)) & (codes - 1);
    if (is_float)
      values.elements<float>()[index] = floats[code];
    else
      values.elements<uint8_t>()[index] = static_cast<uint8_t>(is_signed && code >= codes / 2 ? code - codes : code);
  }
  return values;
}

}  // namespace tracescope::inline formats
