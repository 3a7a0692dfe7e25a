#include "formats/onnx/onnx_messages.h"

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/wire/graph_fields.h"

namespace tracescope {
namespace {

// Field numbers of ONNX's TensorProto.
enum OnnxTensorField : uint8_t {
  kOnnxDims = 1,
  kOnnxDataType = 2,
  kOnnxFloats = 4,
  kOnnxInt32s = 5,
  kOnnxStrings = 6,
  kOnnxInt64s = 7,
  kOnnxTensorName = 8,
  kOnnxRawData = 9,
  kOnnxDoubles = 10,
  kOnnxUInt64s = 11,
  kOnnxExternalData = 13,
};

void append_floats(const WireField& field, std::vector<float>& values) {
  if (!field.is_bytes) values.push_back(std::bit_cast<float>(static_cast<uint32_t>(field.integer)));
  for (size_t start = 0; start + sizeof(float) <= field.bytes.size(); start += sizeof(float))
    std::memcpy(&values.emplace_back(), field.bytes.data() + start, sizeof(float));
}

/// From the fields that hold one number per element. Those of small integers and halves hold their bits.
Array listed_elements(const TensorType& type, std::string_view tensor) {
  const size_t width = std::min(dtype_size(type.dtype), sizeof(int64_t));
  std::string packed;
  std::vector<std::string> strings;
  for (WireReader reader(tensor); const auto field = reader.next();) {
    if (field->holds_bytes(kOnnxStrings)) strings.emplace_back(field->bytes);
    const bool has_floats = field->number == kOnnxFloats || field->number == kOnnxDoubles;
    Dims bits;
    if (has_floats && field->is_bytes) {
      packed += field->bytes;
    } else if (has_floats || field->number == kOnnxInt32s || field->number == kOnnxInt64s ||
               field->number == kOnnxUInt64s) {
      append_integers(*field, bits);
    }
    for (const int64_t each : bits) packed.append(reinterpret_cast<const char*>(&each), width);
  }
  if (type.dtype != DType::kString) return packed_tensor(type, Bytes(std::move(packed))).read();
  if (std::ssize(strings) != type.shape.element_count()) throw FormatError("its elements do not fit its shape");
  return Array::of(strings, type.shape);
}

ForeignTensor external_tensor(const TensorType& type, std::string_view tensor, OnnxDataFiles& data_files) {
  std::string location;
  size_t offset = 0;
  for (WireReader reader(tensor); const auto field = reader.next();) {
    if (!field->holds_bytes(kOnnxExternalData)) continue;
    const fields::MapEntry entry(field->bytes);
    if (entry.key == "location") location = entry.value;
    if (entry.key == "offset") std::from_chars(entry.value.data(), entry.value.data() + entry.value.size(), offset);
  }
  return data_files.tensor_at(type, location, offset);
}

}  // namespace

DType onnx_dtype(int64_t number) {
  constexpr std::array kNames = {"",       "float32", "uint8",     "int8",       "uint16",  "int16",
                                 "int32",  "int64",   "string",    "bool",       "float16", "float64",
                                 "uint32", "uint64",  "complex64", "complex128", "bfloat16"};
  return dtype_from_name(number > 0 && number < std::ssize(kNames) ? kNames[number] : "").value_or(DType::kInvalid);
}

std::string_view onnx_tensor_name(std::string_view tensor) {
  return find_bytes_field(tensor, kOnnxTensorName).value_or("");
}

ForeignTensor onnx_tensor(const Bytes& tensor, OnnxDataFiles& data_files) {
  Dims dims;
  DType dtype = DType::kInvalid;
  std::optional<std::string_view> raw;
  bool is_external = false;
  for (WireReader reader(tensor.view()); const auto field = reader.next();) {
    if (field->number == kOnnxDims) append_integers(*field, dims);
    if (field->holds_integer(kOnnxDataType)) dtype = onnx_dtype(static_cast<int64_t>(field->integer));
    if (field->holds_bytes(kOnnxRawData)) raw = field->bytes;
    is_external |= field->holds_bytes(kOnnxExternalData);
  }
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }))
    throw FormatError("a tensor's size is negative");
  const TensorType type{dtype, dims};
  if (is_external) return external_tensor(type, tensor.view(), data_files);
  if (raw) return packed_tensor(type, tensor.slice(*raw));
  return {type, [type, tensor] { return listed_elements(type, tensor.view()); }};
}

OnnxAttribute::OnnxAttribute(std::string_view message) {
  enum : uint8_t {
    kName = 1,
    kFloat,
    kInt,
    kString,
    kTensor,
    kGraph,
    kFloats,
    kInts,
    kStrings,
    kComment = 13,
    kType = 20,
    kReference
  };
  // A writer may leave out a value that is zero or empty. These are the numbers of the types.
  const std::array<AttrValue, 9> zero_of_type = {std::monostate(), 0.0F,   int64_t{0}, std::string(), std::monostate(),
                                                 std::monostate(), Dims(), Dims(),     Dims()};
  std::vector<float> floats;
  Dims integers;
  std::vector<std::string> strings;
  std::string rare;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->is_bytes && field->number > kStrings && field->number != kComment && field->number != kReference)
      rare += field->bytes;
    if (field->holds_bytes(kName)) name = field->bytes;
    if (field->holds_integer(kFloat)) value = std::bit_cast<float>(static_cast<uint32_t>(field->integer));
    if (field->holds_integer(kInt)) value = static_cast<int64_t>(field->integer);
    if (field->holds_bytes(kString)) value = std::string(field->bytes);
    if (field->holds_bytes(kTensor)) tensor = field->bytes;
    if (field->holds_bytes(kGraph)) graph = field->bytes;
    if (field->number == kFloats) append_floats(*field, floats);
    if (field->number == kInts) append_integers(*field, integers);
    if (field->holds_bytes(kStrings)) strings.emplace_back(field->bytes);
    if (field->holds_bytes(kReference)) refers_to = field->bytes;
    if (field->holds_integer(kType) && value.index() == 0 && field->integer < zero_of_type.size())
      value = zero_of_type[field->integer];
  }
  if (!rare.empty()) value = fingerprint(rare);
  if (!floats.empty()) value = std::move(floats);
  if (!integers.empty()) value = std::move(integers);
  if (!strings.empty()) value = std::move(strings);
}

OnnxNode::OnnxNode(std::string_view message) {
  enum : uint8_t { kInput = 1, kOutput, kName, kOp, kAttribute, kDomain = 7 };
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(kInput)) inputs.push_back(field->bytes);
    if (field->holds_bytes(kOutput)) outputs.push_back(field->bytes);
    if (field->holds_bytes(kName)) name = field->bytes;
    if (field->holds_bytes(kOp)) op = field->bytes;
    if (field->holds_bytes(kAttribute)) attributes.emplace_back(field->bytes);
    if (field->holds_bytes(kDomain)) domain = field->bytes;
  }
}

OnnxValue OnnxValue::read(std::string_view message) {
  enum : uint8_t { kName = 1, kType = 2, kTensorType = 1, kElementType = 1, kShape = 2, kSize = 1, kSizeName = 2 };
  OnnxValue value{find_bytes_field(message, kName).value_or("")};
  const auto tensor_type = find_bytes_field(find_bytes_field(message, kType).value_or(""), kTensorType);
  for (WireReader reader(tensor_type.value_or("")); const auto field = reader.next();) {
    if (field->holds_integer(kElementType)) value.type.dtype = onnx_dtype(static_cast<int64_t>(field->integer));
    if (!field->holds_bytes(kShape)) continue;
    Dims dims;
    value.size_names.clear();
    for (WireReader axes(field->bytes); const auto axis = axes.next();) {
      const auto first = WireReader(axis->bytes).next();
      dims.push_back(first && first->holds_integer(kSize) ? std::max(static_cast<int64_t>(first->integer), kNone)
                                                          : kNone);
      value.size_names.push_back(find_bytes_field(axis->bytes, kSizeName).value_or(""));
    }
    value.type.shape = dims;
  }
  return value;
}

OnnxGraph OnnxGraph::read_graph(std::string_view message) {
  enum : uint8_t { kNode = 1, kName, kInitializer = 5, kInput = 11, kOutput, kValue };
  OnnxGraph graph;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(kNode)) graph.nodes.emplace_back(field->bytes);
    if (field->holds_bytes(kName)) graph.name = field->bytes;
    if (field->holds_bytes(kInitializer)) graph.initializers.push_back(field->bytes);
    if (field->holds_bytes(kInput)) graph.inputs.push_back(OnnxValue::read(field->bytes));
    if (field->holds_bytes(kOutput)) graph.outputs.push_back(OnnxValue::read(field->bytes));
    if (field->holds_bytes(kValue)) graph.declared.push_back(OnnxValue::read(field->bytes));
  }
  return graph;
}

OnnxGraph OnnxGraph::read_function(std::string_view message) {
  enum : uint8_t { kName = 1, kInput = 4, kOutput, kNode = 7, kDomain = 10, kDefault, kValue };
  OnnxGraph graph;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(kName)) graph.name = field->bytes;
    if (field->holds_bytes(kInput)) graph.inputs.push_back({field->bytes});
    if (field->holds_bytes(kOutput)) graph.outputs.push_back({field->bytes});
    if (field->holds_bytes(kNode)) graph.nodes.emplace_back(field->bytes);
    if (field->holds_bytes(kDomain)) graph.domain = field->bytes;
    if (field->holds_bytes(kDefault)) graph.default_attributes.emplace_back(field->bytes);
    if (field->holds_bytes(kValue)) graph.declared.push_back(OnnxValue::read(field->bytes));
  }
  return graph;
}

}  // namespace tracescope
