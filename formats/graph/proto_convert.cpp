#include "formats/graph/proto_convert.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <climits>

#include "formats/system/error.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kTooLarge = "it is larger than 2 GiB, the most that a protobuf message can hold";

template <typename T>
const auto& listed_elements(const proto::TensorProto& tensor) {
  if constexpr (std::is_same_v<T, float>) {
    return tensor.float_val();
  } else if constexpr (std::is_same_v<T, double>) {
    return tensor.double_val();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return tensor.int64_val();
  } else if constexpr (std::is_same_v<T, bool>) {
    return tensor.bool_val();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return tensor.string_val();
  } else {
    return tensor.int_val();
  }
}

/// The last listed element stands for all that follow it.
template <typename T, typename Listed>
void fill_from(const Listed& listed, Array& array) {
  for (int64_t index = 0; index < array.size() && !listed.empty(); ++index)
    array.elements<T>()[index] = static_cast<T>(listed[static_cast<int>(std::min<int64_t>(index, listed.size() - 1))]);
}

Array narrow_from_lists(const proto::TensorProto& tensor, Array array) {
  switch (array.dtype()) {
    case DType::kFloat16:
    case DType::kBFloat16: fill_from<uint16_t>(tensor.half_val(), array); break;
    case DType::kUInt32: fill_from<uint32_t>(tensor.uint32_val(), array); break;
    case DType::kUInt64: fill_from<uint64_t>(tensor.uint64_val(), array); break;
    case DType::kInt8: fill_from<int8_t>(tensor.int_val(), array); break;
    default: fill_from<uint16_t>(tensor.int_val(), array);
  }
  return array;
}

/// All the lengths come first, as varints, and then the texts.
Array unpack_strings(const Shape& shape, std::string_view packed) {
  if (shape.element_count() > std::ssize(packed)) throw FormatError("its strings were stripped or damaged");
  Array texts(DType::kString, shape);
  WireReader reader(packed);
  std::vector<uint64_t> lengths(texts.size());
  for (uint64_t& length : lengths) length = reader.read_varint();
  std::ranges::transform(lengths, texts.elements<std::string>().begin(),
                         [&](uint64_t length) { return reader.take(length); });
  if (!reader.at_end()) throw FormatError("its strings were stripped or damaged");
  return texts;
}

template <typename T, typename Items, typename Convert>
std::vector<T> convert_all(const Items& items, Convert convert) {
  std::vector<T> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(convert(item));
  return values;
}

AttrValue list_from_proto(const proto::AttrValue::ListValue& list) {
  if (list.s_size() > 0) return std::vector<std::string>(list.s().begin(), list.s().end());
  if (list.f_size() > 0) return std::vector<float>(list.f().begin(), list.f().end());
  if (list.b_size() > 0) return std::vector<int64_t>(list.b().begin(), list.b().end());
  if (list.type_size() > 0) return convert_all<DType>(list.type(), dtype_from_number);
  if (list.shape_size() > 0) return convert_all<Shape>(list.shape(), [](const auto& item) { return from_proto(item); });
  if (list.func_size() > 0) {
    return convert_all<FunctionName>(list.func(), [](const auto& item) { return FunctionName{item.name()}; });
  }
  if (list.tensor_size() > 0) return {};
  return std::vector<int64_t>(list.i().begin(), list.i().end());
}

struct AttrEncoder {
  proto::AttrValue& message;

  void operator()(std::monostate /*empty*/) const {}
  void operator()(int64_t value) const { message.set_i(value); }
  void operator()(float value) const { message.set_f(value); }
  void operator()(bool value) const { message.set_b(value); }
  void operator()(const std::string& value) const { message.set_s(value); }
  void operator()(DType value) const { message.set_type(to_proto(value)); }
  void operator()(const Shape& value) const { to_proto(value, *message.mutable_shape()); }
  void operator()(const FunctionName& value) const { message.mutable_func()->set_name(value.name); }
  void operator()(const StoredTensor& value) const {
    if (value.encoded().empty()) {
      to_proto(value.load(), *message.mutable_tensor());
    } else {
      parse_into(*message.mutable_tensor(), value.encoded().view());
    }
  }
  template <typename T>
  void operator()(const std::vector<T>& values) const {
    auto& list = *message.mutable_list();
    for (const T& value : values) {
      if constexpr (std::is_same_v<T, int64_t>) list.add_i(value);
      if constexpr (std::is_same_v<T, float>) list.add_f(value);
      if constexpr (std::is_same_v<T, std::string>) list.add_s(value);
      if constexpr (std::is_same_v<T, DType>) list.add_type(to_proto(value));
      if constexpr (std::is_same_v<T, Shape>) to_proto(value, *list.add_shape());
      if constexpr (std::is_same_v<T, FunctionName>) list.add_func()->set_name(value.name);
    }
  }
};

}  // namespace

void parse_into(google::protobuf::MessageLite& message, std::string_view encoded) {
  if (encoded.size() > INT_MAX) throw FormatError(std::string(kTooLarge));
  if (!message.ParseFromArray(encoded.data(), static_cast<int>(encoded.size()))) {
    const std::string type(message.GetTypeName());
    throw FormatError(fmt::format("a {} in it is damaged", type.substr(type.rfind('.') + 1)));
  }
}

std::string serialize(const google::protobuf::MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  if (size > INT_MAX) throw FormatError(std::string(kTooLarge));
  std::string encoded(size, '\0');
  google::protobuf::io::ArrayOutputStream stream(encoded.data(), static_cast<int>(size));
  google::protobuf::io::CodedOutputStream coded(&stream);
  coded.SetSerializationDeterministic(true);
  message.SerializeWithCachedSizes(&coded);
  coded.Trim();
  return encoded;
}

void refuse_withheld(std::string_view content) {
  if (content.starts_with(kWithheldMark))
    throw FormatError("its value was not kept, because of --no-values. Record again without it");
}

Shape from_proto(const proto::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return Shape::unknown();
  return convert_all<int64_t>(shape.dim(), [](const auto& dim) { return std::max<int64_t>(dim.size(), kNone); });
}

Array from_proto(const proto::TensorProto& tensor) {
  const DType dtype = dtype_from_number(tensor.dtype());
  const Shape shape = from_proto(tensor.tensor_shape());
  refuse_withheld(tensor.tensor_content());
  if (const std::string& packed = tensor.tensor_content(); !packed.empty())
    return dtype == DType::kString ? unpack_strings(shape, packed) : Array::from_bytes(dtype, shape, packed);

  Array array(dtype, shape);
  if (is_narrow(dtype)) return narrow_from_lists(tensor, array);
  visit_element_type(dtype, [&]<typename T>() { fill_from<T>(listed_elements<T>(tensor), array); });
  return array;
}

AttrValue from_proto(const proto::AttrValue& value) {
  switch (value.value_case()) {
    case proto::AttrValue::kList: return list_from_proto(value.list());
    case proto::AttrValue::kS: return value.s();
    case proto::AttrValue::kI: return int64_t{value.i()};
    case proto::AttrValue::kF: return value.f();
    case proto::AttrValue::kB: return value.b();
    case proto::AttrValue::kType: return dtype_from_number(value.type());
    case proto::AttrValue::kShape: return from_proto(value.shape());
    case proto::AttrValue::kTensor: return StoredTensor(Bytes(serialize(value.tensor())));
    case proto::AttrValue::kPlaceholder: return "$" + value.placeholder();
    case proto::AttrValue::kFunc: return FunctionName{value.func().name()};
    default: return {};
  }
}

void to_proto(const Shape& shape, proto::TensorShapeProto& message) {
  message.set_unknown_rank(!shape.has_rank());
  for (const int64_t dim : shape.dims()) message.add_dim()->set_size(dim);
}

void to_proto(const Array& array, proto::TensorProto& message) {
  message.set_dtype(to_proto(array.dtype()));
  to_proto(array.shape(), *message.mutable_tensor_shape());
  if (is_narrow(array.dtype())) return message.set_tensor_content(array.data(), array.byte_size());
  // TensorFlow lists strings, bools and lone numbers, and packs the rest.
  visit_element_type(array.dtype(), [&]<typename T>() {
    if (array.size() > 1 && !std::is_same_v<T, std::string> && !std::is_same_v<T, bool>) {
      message.set_tensor_content(array.data(), array.byte_size());
      return;
    }
    for (const T& element : array.elements<T>()) {
      if constexpr (std::is_same_v<T, float>) message.add_float_val(element);
      if constexpr (std::is_same_v<T, double>) message.add_double_val(element);
      if constexpr (std::is_same_v<T, int32_t> || std::is_same_v<T, uint8_t>) message.add_int_val(element);
      if constexpr (std::is_same_v<T, int64_t>) message.add_int64_val(element);
      if constexpr (std::is_same_v<T, bool>) message.add_bool_val(element);
      if constexpr (std::is_same_v<T, std::string>) message.add_string_val(element);
    }
  });
}

void to_proto(const AttrValue& value, proto::AttrValue& message) { std::visit(AttrEncoder{message}, value); }

}  // namespace tracescope::inline formats
