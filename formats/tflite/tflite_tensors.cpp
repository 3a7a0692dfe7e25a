#include "formats/tflite/tflite_tensors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "formats/graph/ops/sizes.h"
#include "formats/reader/graph_draft.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

enum LiteBuffer { kLiteData, kLiteOffset, kLiteSize };
enum LiteBlocks { kLiteBlockScales, kLiteBlockZeroPoints, kLiteBlockSize };

constexpr uint8_t kLiteBlockwise = 2;
constexpr uint8_t kLiteInt4 = 17;
constexpr size_t kMostScalesListed = 16;

Array unpack_nibbles(const Shape& shape, std::string_view packed) {
  if (size_quotient(shape.element_count(), 2, true) != std::ssize(packed))
    throw FormatError("its elements do not fit its shape");
  std::string bytes(shape.element_count(), 0);
  for (size_t index = 0; index < bytes.size(); ++index) {
    const int nibble = (static_cast<uint8_t>(packed[index / 2]) >> (4 * (index % 2))) & 15;
    bytes[index] = static_cast<char>(nibble < 8 ? nibble : nibble - 16);
  }
  return Array::from_bytes(DType::kInt8, shape, bytes);
}

/// None if the file holds no value.
template <typename Number>
std::vector<Number> numbers_in(const ForeignTensor& tensor) {
  if (!tensor.read) return {};
  const Array values = widened(tensor.read());
  std::vector<Number> numbers(values.size());
  for (int64_t index = 0; index < values.size(); ++index) numbers[index] = static_cast<Number>(values.number_at(index));
  return numbers;
}

}  // namespace

TensorType lite_type(const FlatTable& tensor, bool is_ranked) {
  // Four-bit integers are unpacked into bytes.
  constexpr std::array kNames = {"float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
                                 "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
                                 "variant", "uint32",    "uint16", "int8",    "bfloat16"};
  const uint8_t number = tensor.number<uint8_t>(kLiteType);
  const DType dtype = dtype_from_name(number < kNames.size() ? kNames[number] : "").value_or(DType::kInvalid);
  Dims dims = tensor.numbers<int32_t, int64_t>(kLiteOpenShape);
  if (dims.empty()) dims = tensor.numbers<int32_t, int64_t>(kLiteShape);
  if (dims.empty() && !is_ranked && tensor.number<uint8_t>(kLiteHasRank) == 0) return {dtype};
  for (int64_t& size : dims) size = std::max(size, kNone);
  return {dtype, dims};
}

bool predates_ranks(const std::vector<FlatTable>& tensors) {
  const auto says_so = [](const FlatTable& tensor) { return tensor.number<uint8_t>(kLiteHasRank) != 0; };
  const auto has_sizes = [](const FlatTable& tensor) { return !tensor.numbers<int32_t>(kLiteShape).empty(); };
  return std::ranges::none_of(tensors, says_so) && std::ranges::any_of(tensors, has_sizes);
}

void note_quantisation(const FlatTable& tensor, const std::string& prefix, Attrs& attrs) {
  const FlatTable quantisation = tensor.table(kLiteQuantisation);
  std::vector<float> scales = quantisation.numbers<float>(kLiteScales);
  Dims zero_points = quantisation.numbers<int64_t>(kLiteZeroPoints);
  if (scales.empty()) return;
  if (scales.size() > 1)
    attrs.set(prefix + "quantized_dimension", int64_t{quantisation.number<int32_t>(kLiteQuantisedAxis)});
  if (scales.size() > kMostScalesListed) {
    const auto [least, most] = std::ranges::minmax(scales);
    attrs.set(prefix + "scale", fmt::format("{} of them, from {} to {}; with their zero points, {}", scales.size(),
                                            least, most, fingerprint(fmt::format("{} {}", scales, zero_points))));
  } else {
    attrs.set(prefix + "scale", std::move(scales)).set(prefix + "zero_point", std::move(zero_points));
  }
}

std::string_view LiteBuffers::bytes(uint32_t buffer) const {
  if (buffer == 0) return {};
  const FlatTable& table = item_at(buffers_, buffer, "buffer");
  const auto offset = table.number<uint64_t>(kLiteOffset);
  const auto size = table.number<uint64_t>(kLiteSize);
  if (offset <= 1) return table.bytes(kLiteData);
  FlatFile::require(offset <= content_.size() && size <= content_.size() - offset);
  return content_.view().substr(offset, size);
}

ForeignTensor LiteBuffers::elements_of(const FlatTable& tensor) const {
  const Bytes elements = content_.slice(bytes(tensor.number<uint32_t>(kLiteBuffer)));
  const TensorType type = lite_type(tensor, !elements.empty());
  if (elements.empty() && type.shape.element_count() != 0) return {type};
  ForeignTensor stored = packed_tensor(type, elements);
  if (tensor.number<uint8_t>(kLiteType) == kLiteInt4)
    stored.read = [type, elements] { return unpack_nibbles(type.shape, elements.view()); };
  if (tensor.table(kLiteSparsity).exists())
    stored.read = []() -> Array { throw FormatError("it is stored in a sparse form, which tracescope cannot read"); };
  return stored;
}

ForeignTensor LiteBuffers::tensor(const std::vector<FlatTable>& tensors, int64_t index, Attrs& attrs) const {
  const FlatTable& tensor = item_at(tensors, index, "tensor");
  ForeignTensor stored = elements_of(tensor);
  note_quantisation(tensor, "", attrs);
  if (tensor.number<uint8_t>(kLiteType) == kLiteInt4) attrs.set("stored_as", std::string("int4"));
  const FlatTable quantisation = tensor.table(kLiteQuantisation);
  stored.scales = quantisation.numbers<float>(kLiteScales);
  stored.zero_points = quantisation.numbers<int64_t>(kLiteZeroPoints);
  stored.quantised_axis = quantisation.number<int32_t>(kLiteQuantisedAxis);
  if (quantisation.number<uint8_t>(kLiteDetailsKind) != kLiteBlockwise) return stored;
  // Blocks run along the last axis, and their scales and zero points are tensors of the subgraph.
  const FlatTable blocks = quantisation.table(kLiteDetails);
  const int64_t block_size = blocks.number<int32_t>(kLiteBlockSize);
  attrs.set("block_size", block_size);
  if (!stored.read) return stored;
  const ForeignTensor scales = elements_of(item_at(tensors, blocks.number<int32_t>(kLiteBlockScales), "tensor"));
  const int32_t zeros_index = blocks.number<int32_t>(kLiteBlockZeroPoints);
  const ForeignTensor zeros = zeros_index < 0 ? ForeignTensor() : elements_of(item_at(tensors, zeros_index, "tensor"));
  stored.dequantise = [scales, zeros, block_size](const Array& values) {
    return dequantised(values, {numbers_in<float>(scales), numbers_in<double>(zeros), -1, block_size});
  };
  return stored;
}

}  // namespace tracescope::inline formats
