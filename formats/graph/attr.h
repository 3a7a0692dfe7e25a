#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "formats/system/bytes.h"
#include "formats/values/array.h"

namespace tracescope::inline formats {

/// A tensor in an attribute. One that comes from a file stays encoded until it is loaded.
class StoredTensor {
 public:
  explicit StoredTensor(Array value) : type_(value.type()), value_(std::move(value)) {}
  /// Reads only the dtype and shape of an encoded TensorProto. Throws FormatError.
  explicit StoredTensor(Bytes tensor_proto);

  const TensorType& type() const { return type_; }
  /// Throws FormatError if the elements are missing, contradict the shape or have an unsupported dtype.
  Array load() const;
  /// Empty unless the tensor came from a file.
  const Bytes& encoded() const { return encoded_; }

 private:
  TensorType type_;
  Array value_;
  Bytes encoded_;
};

struct FunctionName {
  std::string name;
};

/// An attribute's value. An empty list in a file has no element type and reads as an empty list of integers.
using AttrValue = std::variant<std::monostate, int64_t, float, bool, std::string, DType, Shape, StoredTensor,
                               FunctionName, std::vector<int64_t>, std::vector<float>, std::vector<std::string>,
                               std::vector<DType>, std::vector<Shape>, std::vector<FunctionName>>;

/// Decodes an AttrValue message, leaving a tensor's elements unread. Damaged or exotic values come back empty.
AttrValue decode_attr(const Bytes& attr_value);

/// One line for people to read. Long lists and tensors are abridged.
std::string attr_text(const AttrValue& value);

/// A node's attributes, in the order in which they were set.
class Attrs {
 public:
  struct Entry {
    std::string name;
    AttrValue value;
  };

  // Out of line: copying the variant is a lot of code to repeat in every file that handles ops.
  Attrs();
  Attrs(const Attrs& other);
  Attrs(Attrs&& other) noexcept;
  Attrs& operator=(const Attrs& other);
  Attrs& operator=(Attrs&& other) noexcept;
  ~Attrs();

  Attrs& set(std::string_view name, AttrValue value) &;
  Attrs&& set(std::string_view name, AttrValue value) && { return std::move(set(name, std::move(value))); }

  /// Null when absent. Valid until the next `set`.
  const AttrValue* find(std::string_view name) const;
  /// Null when absent or of another kind.
  template <typename T>
  const T* find_as(std::string_view name) const {
    return std::get_if<T>(find(name));
  }
  /// Throws FormatError when absent or of another kind.
  template <typename T>
  const T& get(std::string_view name) const {
    const T* value = find_as<T>(name);
    if (value == nullptr) throw_missing(name);
    return *value;
  }
  /// Empty when absent or of another kind.
  template <typename T>
  std::vector<T> list(std::string_view name) const {
    const auto* values = find_as<std::vector<T>>(name);
    return values != nullptr ? *values : std::vector<T>();
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  [[noreturn]] static void throw_missing(std::string_view name);

  std::vector<Entry> entries_;
};

}  // namespace tracescope::inline formats
