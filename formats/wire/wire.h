#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracescope::inline formats {

/// One field of an encoded protobuf message. `bytes` and `whole` point into the message.
struct WireField {
  uint32_t number = 0;
  bool is_bytes = false;
  uint64_t integer = 0;    ///< A varint or fixed-width value.
  std::string_view bytes;  ///< A string or a nested message.
  std::string_view whole;  ///< The field as encoded, tag included.

  bool holds_bytes(uint32_t wanted) const { return is_bytes && number == wanted; }
  bool holds_integer(uint32_t wanted) const { return !is_bytes && number == wanted; }
};

/// Walks the fields of one message without copying. libprotobuf would copy every weight while parsing; with this,
/// a graph is indexed in place and libprotobuf decodes only the parts that someone asks for.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  /// The next field, or nothing at the end. Throws FormatError if the encoding is broken.
  std::optional<WireField> next() {
    if (rest_.empty()) return std::nullopt;
    // Most fields of a graph are short strings and messages, with one byte each for the tag and the length.
    const auto tag = static_cast<uint8_t>(rest_[0]);
    const size_t length = rest_.size() > 1 ? static_cast<uint8_t>(rest_[1]) : 0x80;
    if ((tag & 0x87) != 2 || tag < 8 || length >= 0x80 || length + 2 > rest_.size()) return read_field();
    const std::string_view whole(rest_.data(), length + 2);
    rest_.remove_prefix(whole.size());
    return WireField{static_cast<uint32_t>(tag >> 3), true, 0, {whole.data() + 2, length}, whole};
  }

  /// For formats that use protobuf's varints without its fields. These two throw FormatError.
  uint64_t read_varint();
  std::string_view take(uint64_t count);
  bool at_end() const { return rest_.empty(); }

 private:
  WireField read_field();

  std::string_view rest_;
};

/// The last occurrence of a string or message field, as protobuf would choose. Throws FormatError.
std::optional<std::string_view> find_bytes_field(std::string_view message, uint32_t number);

/// The same, down through nested messages. Empty if one is absent.
std::string_view field_at(std::string_view message, std::initializer_list<uint32_t> path);
/// The last occurrence of an integer field, or 0. Throws FormatError.
int64_t integer_field(std::string_view message, uint32_t number);
/// Every occurrence of a string or message field. Throws FormatError.
std::vector<std::string_view> repeated_field(std::string_view message, uint32_t number);
/// Adds the values of a repeated integer field, which may be packed or not. Throws FormatError.
void append_integers(const WireField& field, std::vector<int64_t>& values);

void append_varint(std::string& message, uint64_t value);
/// Appends a string or message field to an encoded message.
void append_bytes_field(std::string& message, uint32_t number, std::string_view content);

}  // namespace tracescope::inline formats
