#pragma once

// Conversions between plain values and generated messages. This header is heavy: include it from source files only.

#include <string>
#include <string_view>

#include "formats/graph/attr.h"
#include "formats/proto/graph.pb.h"

namespace tracescope::inline formats {

/// These throw FormatError.
void parse_into(google::protobuf::MessageLite& message, std::string_view encoded);
template <typename Message>
Message parse_message(std::string_view encoded) {
  Message message;
  parse_into(message, encoded);
  return message;
}
/// Map entries are sorted, so equal messages give equal bytes.
std::string serialize(const google::protobuf::MessageLite& message);

/// Starts the `tensor_content` of a constant whose elements a recording has left out.
inline constexpr std::string_view kWithheldMark = "\x89not kept\n";
/// Throws FormatError for such a content.
void refuse_withheld(std::string_view content);

Shape from_proto(const proto::TensorShapeProto& shape);
/// Throws FormatError if the elements do not fit the shape.
Array from_proto(const proto::TensorProto& tensor);
AttrValue from_proto(const proto::AttrValue& value);

void to_proto(const Shape& shape, proto::TensorShapeProto& message);
void to_proto(const Array& array, proto::TensorProto& message);
void to_proto(const AttrValue& value, proto::AttrValue& message);
inline proto::DataType to_proto(DType dtype) { return static_cast<proto::DataType>(dtype); }

}  // namespace tracescope::inline formats
