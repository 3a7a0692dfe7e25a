#include "formats/wire/wire.h"

#include <cstring>

#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };
constexpr uint64_t kLargestFieldNumber = (1U << 29) - 1;

}  // namespace

uint64_t WireReader::read_varint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(1)[0]);
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  throw FormatError("a number in it is malformed");
}

std::string_view WireReader::take(uint64_t count) {
  if (count > rest_.size()) throw FormatError("it ends in the middle of a field, so it is cut short or damaged");
  const std::string_view taken(rest_.data(), count);
  rest_.remove_prefix(count);
  return taken;
}

WireField WireReader::read_field() {
  const char* const start = rest_.data();
  const uint64_t tag = read_varint();
  if (tag >> 3 == 0 || tag >> 3 > kLargestFieldNumber) throw FormatError("it holds an impossible field number");

  WireField field;
  field.number = static_cast<uint32_t>(tag >> 3);
  switch (tag & 7) {
    case kVarint: field.integer = read_varint(); break;
    case kFixed64: std::memcpy(&field.integer, take(8).data(), 8); break;
    case kFixed32: std::memcpy(&field.integer, take(4).data(), 4); break;
    case kLengthDelimited:
      field.is_bytes = true;
      field.bytes = take(read_varint());
      break;
    default: throw FormatError("it holds a field of an impossible kind");
  }
  field.whole = {start, static_cast<size_t>(rest_.data() - start)};
  return field;
}

std::optional<std::string_view> find_bytes_field(std::string_view message, uint32_t number) {
  std::optional<std::string_view> found;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(number)) found = field->bytes;
  }
  return found;
}

std::string_view field_at(std::string_view message, std::initializer_list<uint32_t> path) {
  for (const uint32_t number : path) message = find_bytes_field(message, number).value_or("");
  return message;
}

int64_t integer_field(std::string_view message, uint32_t number) {
  uint64_t value = 0;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_integer(number)) value = field->integer;
  }
  return static_cast<int64_t>(value);
}

std::vector<std::string_view> repeated_field(std::string_view message, uint32_t number) {
  std::vector<std::string_view> all;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(number)) all.push_back(field->bytes);
  }
  return all;
}

void append_integers(const WireField& field, std::vector<int64_t>& values) {
  if (!field.is_bytes) values.push_back(static_cast<int64_t>(field.integer));
  for (WireReader packed(field.bytes); !packed.at_end();) values.push_back(static_cast<int64_t>(packed.read_varint()));
}

void append_varint(std::string& message, uint64_t value) {
  for (; value >= 0x80; value >>= 7) message.push_back(static_cast<char>(value | 0x80));
  message.push_back(static_cast<char>(value));
}

void append_bytes_field(std::string& message, uint32_t number, std::string_view content) {
  append_varint(message, uint64_t{number} << 3 | kLengthDelimited);
  append_varint(message, content.size());
  message.append(content);
}

}  // namespace tracescope::inline formats
