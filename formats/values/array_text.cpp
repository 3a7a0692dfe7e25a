#include "formats/values/array_text.h"

#include <fmt/format.h>

#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

// The recursion is as deep as the rank.
void append_axis(std::string& text, const Array& array, int axis, int64_t offset, int64_t edge_items) {
  if (axis == array.rank()) {
    text += element_text(array, offset);
    return;
  }
  const int64_t length = array.dims()[axis];
  const int inner_axes = array.rank() - axis - 1;
  const std::string separator = inner_axes == 0 ? " " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
  text += '[';
  for (int64_t index = 0; index < length; ++index) {
    if (index > 0) text += separator;
    if (index == edge_items && length > 2 * edge_items) {
      text += "...";
      index = length - edge_items - 1;
    } else {
      append_axis(text, array, axis + 1, offset * length + index, edge_items);
    }
  }
  text += ']';
}

}  // namespace

std::string element_text(const Array& array, int64_t index) {
  if (array.dtype() == DType::kUInt64) return std::to_string(array.elements<uint64_t>()[index]);
  if (is_narrow(array.dtype()))
    return fmt::format("{:.{}g}", array.number_at(index), is_floating(wide_type(array.dtype())) ? 6 : 20);
  if (!is_element_type(array.dtype())) return fmt::format("<{}>", dtype_name(array.dtype()));
  return visit_element_type(array.dtype(), [&]<typename T>() {
    const T& value = array.elements<T>()[index];
    if constexpr (std::is_same_v<T, std::string>) {
      return '"' + c_escaped(value) + '"';
    } else if constexpr (std::is_floating_point_v<T>) {
      return fmt::format("{:g}", value);
    } else {
      return std::to_string(static_cast<int64_t>(value));
    }
  });
}

std::string array_text(const Array& array, int64_t edge_items) {
  if (array.size() == 0) return "[]";
  std::string text;
  append_axis(text, array, 0, 0, edge_items);
  return text;
}

std::string array_preview(const Array& array, size_t width) {
  const auto element = [&](int64_t index) -> std::string {
    if (array.dtype() == DType::kBool) return array.elements<bool>()[index] ? "True" : "False";
    const std::string text = element_text(array, index);
    return text == "-nan" ? "nan" : shortened(text, width);
  };
  if (array.rank() == 0) return element(0);
  std::string text = "[";
  for (int64_t index = 0; index < array.size(); ++index) {
    const std::string next = element(index);
    if (index > 0 && text.size() + next.size() + 2 > width) return text + " …]";
    text += (index > 0 ? " " : "") + next;
  }
  return text + "]";
}

}  // namespace tracescope::inline formats
