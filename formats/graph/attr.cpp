#include "formats/graph/attr.h"

#include <fmt/format.h>

#include "formats/graph/attr_observer.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kListItemsShown = 24;
constexpr int64_t kPreviewedElements = 4096;

thread_local AttrObserver attr_observer = nullptr;

std::string item_text(std::monostate /*unreadable*/) { return "(not readable)"; }
std::string item_text(int64_t value) { return std::to_string(value); }
std::string item_text(float value) { return fmt::format("{}", value); }
std::string item_text(bool value) { return value ? "true" : "false"; }
std::string item_text(const std::string& value) { return '"' + shortened(printable(value), 400) + '"'; }
std::string item_text(DType value) { return std::string(dtype_name(value)); }
std::string item_text(const Shape& value) { return value.to_string(); }
std::string item_text(const FunctionName& value) { return printable(value.name); }

std::string item_text(const StoredTensor& tensor) {
  const TensorType& type = tensor.type();
  if (!is_storable(type.dtype) || type.shape.element_count() > kPreviewedElements) return type.to_string();
  try {
    return type.to_string() + " " + array_preview(tensor.load(), 80);
  } catch (const FormatError&) {
    return type.to_string() + " (values not stored)";
  }
}

template <typename T>
std::string item_text(const std::vector<T>& values) {
  std::string text = "[";
  for (size_t index = 0; index < std::min(values.size(), kListItemsShown); ++index) {
    text += (index > 0 ? ", " : "") + item_text(values[index]);
  }
  return text + (values.size() > kListItemsShown ? fmt::format(", … {} in all]", values.size()) : "]");
}

Shape decode_shape(std::string_view message) {
  Dims dims;
  bool has_rank = true;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_integer(proto::TensorShapeProto::kUnknownRankFieldNumber)) has_rank = field->integer == 0;
    if (!field->holds_bytes(proto::TensorShapeProto::kDimFieldNumber)) continue;
    dims.push_back(0);
    for (WireReader dim(field->bytes); const auto part = dim.next();) {
      if (part->holds_integer(proto::TensorShapeProto::Dim::kSizeFieldNumber))
        dims.back() = std::max(static_cast<int64_t>(part->integer), kNone);
    }
  }
  return has_rank ? Shape(std::move(dims)) : Shape::unknown();
}

/// Nearly every op has one of each, and libprotobuf would allocate for each dimension. Nothing for any other value.
std::optional<AttrValue> decode_type_or_shapes(std::string_view message) {
  WireReader reader(message);
  const auto only = reader.next();
  if (!only || !reader.at_end()) return std::nullopt;
  if (only->holds_integer(proto::AttrValue::kTypeFieldNumber))
    return dtype_from_number(static_cast<int>(only->integer));
  if (!only->holds_bytes(proto::AttrValue::kListFieldNumber) || only->bytes.empty()) return std::nullopt;
  std::vector<Shape> shapes;
  for (WireReader list(only->bytes); const auto item = list.next();) {
    if (!item->holds_bytes(proto::AttrValue::ListValue::kShapeFieldNumber)) return std::nullopt;
    shapes.push_back(decode_shape(item->bytes));
  }
  return shapes;
}

}  // namespace

StoredTensor::StoredTensor(Bytes tensor_proto) : type_{DType::kInvalid, Shape()}, encoded_(std::move(tensor_proto)) {
  for (WireReader reader(encoded_.view()); const auto field = reader.next();) {
    if (field->holds_integer(proto::TensorProto::kDtypeFieldNumber)) {
      type_.dtype = dtype_from_number(static_cast<int>(field->integer));
    } else if (field->holds_bytes(proto::TensorProto::kTensorShapeFieldNumber)) {
      type_.shape = decode_shape(field->bytes);
    }
  }
}

Array StoredTensor::load() const {
  if (value_.has_value()) return value_;
  // Parsing the message would copy the weights once more.
  const auto packed = find_bytes_field(encoded_.view(), proto::TensorProto::kTensorContentFieldNumber);
  refuse_withheld(packed.value_or(""));
  if (packed && !packed->empty()) return Array::from_bytes(type_.dtype, type_.shape, *packed);
  return from_proto(parse_message<proto::TensorProto>(encoded_.view()));
}

AttrValue decode_attr(const Bytes& attr_value) {
  try {
    if (const auto tensor = find_bytes_field(attr_value.view(), proto::AttrValue::kTensorFieldNumber)) {
      return StoredTensor(attr_value.slice(*tensor));
    }
    if (auto common = decode_type_or_shapes(attr_value.view())) return std::move(*common);
    return from_proto(parse_message<proto::AttrValue>(attr_value.view()));
  } catch (const FormatError&) {
    return {};
  }
}

std::string attr_text(const AttrValue& value) {
  return std::visit([](const auto& item) { return item_text(item); }, value);
}

void observe_attr_lookups(AttrObserver observer) { attr_observer = observer; }

Attrs::Attrs() = default;
Attrs::Attrs(const Attrs& other) = default;
Attrs::Attrs(Attrs&& other) noexcept = default;
Attrs& Attrs::operator=(const Attrs& other) = default;
Attrs& Attrs::operator=(Attrs&& other) noexcept = default;
Attrs::~Attrs() = default;

Attrs& Attrs::set(std::string_view name, AttrValue value) & {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry != entries_.end()) {
    entry->value = std::move(value);
  } else {
    entries_.push_back({std::string(name), std::move(value)});
  }
  return *this;
}

const AttrValue* Attrs::find(std::string_view name) const {
  if (attr_observer != nullptr) attr_observer(name);
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  return entry != entries_.end() ? &entry->value : nullptr;
}

void Attrs::throw_missing(std::string_view name) {
  throw FormatError(fmt::format("the attribute '{}' is missing or of the wrong kind", name));
}

}  // namespace tracescope::inline formats
