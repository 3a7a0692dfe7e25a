#include "formats/onnx/onnx_messages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "formats/graph/ops/onnx_rules.h"
#include "formats/onnx/onnx_elements.h"
#include "formats/proto/in_place/onnx.pb.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

namespace schema = proto::onnx;

std::pair<std::string_view, std::string_view> onnx_entry(std::string_view entry) {
  return {field_at(entry, {schema::Entry::kKeyFieldNumber}), field_at(entry, {schema::Entry::kValueFieldNumber})};
}

std::string_view onnx_domain(std::string_view stated) { return stated == "ai.onnx" ? "" : stated; }

OnnxValue sparse_initializer(std::string_view message) {
  const std::string_view values = field_at(message, {schema::SparseTensor::kValuesFieldNumber});
  Dims dims;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->number == schema::SparseTensor::kDimsFieldNumber) append_integers(*field, dims);
  }
  for (int64_t& size : dims) size = std::max(size, kNone);
  return {onnx_tensor_name(values),
          {onnx_rules::dtype_of_number(integer_field(values, schema::Tensor::kDtypeFieldNumber)), dims}};
}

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
    if (field->holds_bytes(schema::Tensor::kStringsFieldNumber)) strings.emplace_back(field->bytes);
    const bool has_floats =
        field->number == schema::Tensor::kFloatsFieldNumber || field->number == schema::Tensor::kDoublesFieldNumber;
    Dims bits;
    if (has_floats && field->is_bytes) {
      packed += field->bytes;
    } else if (has_floats || field->number == schema::Tensor::kNarrowIntegersFieldNumber ||
               field->number == schema::Tensor::kIntegersFieldNumber ||
               field->number == schema::Tensor::kUnsignedIntegersFieldNumber) {
      append_integers(*field, bits);
    }
    for (const int64_t each : bits) packed.append(reinterpret_cast<const char*>(&each), width);
  }
  if (type.dtype != DType::kString) return unpack_onnx_elements(type, Bytes(std::move(packed)));
  if (std::ssize(strings) != type.shape.element_count()) throw FormatError("its elements do not fit its shape");
  return Array::of(strings, type.shape);
}

ForeignTensor external_tensor(const TensorType& type, std::string_view tensor, OnnxDataFiles& data_files) {
  std::string location;
  size_t offset = 0;
  for (WireReader reader(tensor); const auto field = reader.next();) {
    if (!field->holds_bytes(schema::Tensor::kExternalFieldNumber)) continue;
    const auto [key, value] = onnx_entry(field->bytes);
    if (key == "location") location = value;
    if (key == "offset") std::from_chars(value.data(), value.data() + value.size(), offset);
  }
  return data_files.tensor_at(type, location, offset);
}

}  // namespace

void require_shallow_onnx(int depth) {
  if (depth > kDeepestNesting)
    throw FormatError(fmt::format("its subgraphs and functions nest more than {} deep", kDeepestNesting));
}

std::string_view onnx_tensor_name(std::string_view tensor) {
  return find_bytes_field(tensor, schema::Tensor::kNameFieldNumber).value_or("");
}

ForeignTensor onnx_tensor(const Bytes& tensor, OnnxDataFiles& data_files) {
  Dims dims;
  DType dtype = DType::kInvalid;
  std::optional<std::string_view> raw;
  bool is_external = false;
  for (WireReader reader(tensor.view()); const auto field = reader.next();) {
    if (field->number == schema::Tensor::kDimsFieldNumber) append_integers(*field, dims);
    if (field->holds_integer(schema::Tensor::kDtypeFieldNumber))
      dtype = onnx_rules::dtype_of_number(static_cast<int64_t>(field->integer));
    if (field->holds_bytes(schema::Tensor::kPackedFieldNumber)) raw = field->bytes;
    is_external |= field->holds_bytes(schema::Tensor::kExternalFieldNumber);
  }
  if (std::ranges::any_of(dims, [](int64_t size) { return size < 0; }))
    throw FormatError("a tensor's size is negative");
  const TensorType type{dtype, dims};
  if (is_external) return external_tensor(type, tensor.view(), data_files);
  if (raw) return {type, [type, packed = tensor.slice(*raw)] { return unpack_onnx_elements(type, packed); }};
  return {type, [type, tensor] { return listed_elements(type, tensor.view()); }};
}

OnnxAttribute::OnnxAttribute(std::string_view message) {
  using schema::Attribute;
  // A writer may leave out a value that is zero or empty. These are the numbers of the types.
  const std::array<AttrValue, 9> zero_of_type = {std::monostate(), 0.0F,   int64_t{0}, std::string(), std::monostate(),
                                                 std::monostate(), Dims(), Dims(),     Dims()};
  std::vector<float> floats;
  Dims integers;
  std::vector<std::string> strings;
  std::string rare;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->is_bytes && field->number > Attribute::kTextsFieldNumber &&
        field->number != Attribute::kDescriptionFieldNumber && field->number != Attribute::kReferenceFieldNumber)
      rare += field->bytes;
    if (field->holds_bytes(Attribute::kNameFieldNumber)) name = field->bytes;
    if (field->holds_integer(Attribute::kNumberFieldNumber))
      value = std::bit_cast<float>(static_cast<uint32_t>(field->integer));
    if (field->holds_integer(Attribute::kIntegerFieldNumber)) value = static_cast<int64_t>(field->integer);
    if (field->holds_bytes(Attribute::kTextFieldNumber)) value = std::string(field->bytes);
    if (field->holds_bytes(Attribute::kTensorFieldNumber)) tensor = field->bytes;
    if (field->holds_bytes(Attribute::kGraphFieldNumber)) graph = field->bytes;
    if (field->number == Attribute::kNumbersFieldNumber) append_floats(*field, floats);
    if (field->number == Attribute::kIntegersFieldNumber) append_integers(*field, integers);
    if (field->holds_bytes(Attribute::kTextsFieldNumber)) strings.emplace_back(field->bytes);
    if (field->holds_bytes(Attribute::kReferenceFieldNumber)) refers_to = field->bytes;
    if (field->holds_integer(Attribute::kKindFieldNumber) && value.index() == 0 && field->integer < zero_of_type.size())
      value = zero_of_type[field->integer];
  }
  if (!rare.empty()) value = fingerprint(rare);
  if (!floats.empty()) value = std::move(floats);
  if (!integers.empty()) value = std::move(integers);
  if (!strings.empty()) value = std::move(strings);
}

OnnxNode::OnnxNode(std::string_view message) {
  using schema::Node;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(Node::kInputFieldNumber)) inputs.push_back(field->bytes);
    if (field->holds_bytes(Node::kOutputFieldNumber)) outputs.push_back(field->bytes);
    if (field->holds_bytes(Node::kNameFieldNumber)) name = field->bytes;
    if (field->holds_bytes(Node::kOverloadFieldNumber)) overload = field->bytes;
    if (field->holds_bytes(Node::kMetadataFieldNumber)) metadata.push_back(onnx_entry(field->bytes));
    if (field->holds_bytes(Node::kOpFieldNumber)) op = field->bytes;
    if (field->holds_bytes(Node::kAttributeFieldNumber)) attributes.emplace_back(field->bytes);
    if (field->holds_bytes(Node::kDomainFieldNumber)) domain = onnx_domain(field->bytes);
  }
}

OnnxValue OnnxValue::read(std::string_view message) {
  using schema::Value;
  OnnxValue value{find_bytes_field(message, Value::kNameFieldNumber).value_or("")};
  const auto tensor_type = find_bytes_field(find_bytes_field(message, Value::kTypeFieldNumber).value_or(""),
                                            Value::Type::kTensorFieldNumber);
  for (WireReader reader(tensor_type.value_or("")); const auto field = reader.next();) {
    if (field->holds_integer(Value::TensorType::kDtypeFieldNumber))
      value.type.dtype = onnx_rules::dtype_of_number(static_cast<int64_t>(field->integer));
    if (!field->holds_bytes(Value::TensorType::kShapeFieldNumber)) continue;
    Dims dims;
    value.size_names.clear();
    for (WireReader axes(field->bytes); const auto axis = axes.next();) {
      if (!axis->holds_bytes(Value::Shape::kAxisFieldNumber)) continue;
      dims.push_back(kNone);
      for (WireReader parts(axis->bytes); const auto part = parts.next();) {
        if (part->holds_integer(Value::Axis::kSizeFieldNumber))
          dims.back() = std::max(static_cast<int64_t>(part->integer), kNone);
      }
      value.size_names.push_back(find_bytes_field(axis->bytes, Value::Axis::kNameFieldNumber).value_or(""));
    }
    value.type.shape = dims;
  }
  return value;
}

OnnxGraph OnnxGraph::read_graph(std::string_view message) {
  using schema::Graph;
  OnnxGraph graph;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(Graph::kNodeFieldNumber)) graph.nodes.emplace_back(field->bytes);
    if (field->holds_bytes(Graph::kNameFieldNumber)) graph.name = field->bytes;
    if (field->holds_bytes(Graph::kSparseInitializerFieldNumber))
      graph.sparse_initializers.push_back(sparse_initializer(field->bytes));
    if (field->holds_bytes(Graph::kInitializerFieldNumber)) graph.initializers.push_back(field->bytes);
    if (field->holds_bytes(Graph::kInputFieldNumber)) graph.inputs.push_back(OnnxValue::read(field->bytes));
    if (field->holds_bytes(Graph::kOutputFieldNumber)) graph.outputs.push_back(OnnxValue::read(field->bytes));
    if (field->holds_bytes(Graph::kDeclaredFieldNumber)) graph.declared.push_back(OnnxValue::read(field->bytes));
  }
  return graph;
}

OnnxGraph OnnxGraph::read_function(std::string_view message) {
  using schema::Function;
  OnnxGraph graph;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(Function::kNameFieldNumber)) graph.name = field->bytes;
    if (field->holds_bytes(Function::kInputFieldNumber)) graph.inputs.push_back({field->bytes});
    if (field->holds_bytes(Function::kOutputFieldNumber)) graph.outputs.push_back({field->bytes});
    if (field->holds_bytes(Function::kNodeFieldNumber)) graph.nodes.emplace_back(field->bytes);
    if (field->holds_bytes(Function::kDomainFieldNumber)) graph.domain = onnx_domain(field->bytes);
    if (field->holds_bytes(Function::kOverloadFieldNumber)) graph.overload = field->bytes;
    if (field->holds_bytes(Function::kDefaultAttributeFieldNumber)) graph.default_attributes.emplace_back(field->bytes);
    if (field->holds_bytes(Function::kDeclaredFieldNumber)) graph.declared.push_back(OnnxValue::read(field->bytes));
  }
  return graph;
}

OnnxModel::OnnxModel(std::string_view message) {
  using schema::Model;
  std::vector<std::string> opsets;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(Model::kGraphFieldNumber)) graph = field->bytes;
    if (field->holds_bytes(Model::kFunctionFieldNumber)) functions.push_back(OnnxGraph::read_function(field->bytes));
    if (field->holds_bytes(Model::kMetadataFieldNumber)) metadata.push_back(onnx_entry(field->bytes));
    if (field->holds_bytes(Model::kDescriptionFieldNumber) && !field->bytes.empty())
      metadata.emplace_back("description", field->bytes);
    if (!field->holds_bytes(Model::kOpsetFieldNumber)) continue;
    const std::string_view domain = onnx_domain(field_at(field->bytes, {schema::Opset::kDomainFieldNumber}));
    const int64_t version = integer_field(field->bytes, schema::Opset::kVersionFieldNumber);
    if (domain.empty()) opset = version;
    opsets.push_back(fmt::format("{} {}", domain.empty() ? "ai.onnx" : domain, version));
  }
  const auto text = [&](uint32_t number) { return std::string(field_at(message, {number})); };
  const auto integer = [&](uint32_t number) {
    const int64_t value = integer_field(message, number);
    return value != 0 ? std::to_string(value) : std::string();
  };
  const std::string producer = text(Model::kProducerFieldNumber);
  const std::string release = text(Model::kProducerVersionFieldNumber);
  properties = {{"format version", integer(Model::kIrVersionFieldNumber)},
                {"producer", producer + (producer.empty() || release.empty() ? "" : " ") + release},
                {"opset", fmt::format("{}", fmt::join(opsets, ", "))},
                {"domain", text(Model::kDomainFieldNumber)},
                {"model version", integer(Model::kVersionFieldNumber)}};
  std::erase_if(properties, [](const auto& property) { return property.second.empty(); });
}

}  // namespace tracescope::inline formats
