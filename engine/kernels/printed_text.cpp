#include "engine/kernels/printed_text.h"

#include <charconv>
#include <limits>

#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

// The recursion here is as deep as the rank.

namespace tracescope::inline engine {
namespace {

template <typename T>
std::string exact_text(T value) {
  using Limits = std::numeric_limits<T>;
  std::string brief = fmt::format("{:.{}g}", static_cast<double>(value), Limits::digits10);
  T read_back = 0;
  std::from_chars(brief.data(), brief.data() + brief.size(), read_back);
  if (read_back == value) return brief;
  return fmt::format("{:.{}g}", static_cast<double>(value), Limits::max_digits10);
}

/// Bytes beyond ASCII stay, so that UTF-8 remains readable.
std::string with_ascii_escaped(std::string_view text) {
  std::string escaped;
  for (const char& byte : text)
    escaped += static_cast<uint8_t>(byte) < 0x80 ? c_escaped({&byte, 1}) : std::string{byte};
  return escaped;
}

class TensorText {
 public:
  TensorText(const Array& array, int64_t count, std::string_view quote)
      : values_(array.dtype() == DType::kUInt64 ? array : widened(array)),
        count_(count < 0 ? array.size() : std::min(count, array.size())),
        quote_(quote) {}

  std::string ends() && {
    if (values_.rank() == 0) return std::move(*this).start();
    add_ends(0, 0);
    return std::move(text_);
  }

  std::string start() && {
    add_start(0);
    return count_ < values_.size() ? text_ + "..." : std::move(text_);
  }

 private:
  std::string element(int64_t index) const {
    const DType dtype = values_.dtype();
    if (dtype == DType::kUInt64) return std::to_string(values_.elements<uint64_t>()[index]);
    if (!is_element_type(dtype)) return fmt::format("<{}>", dtype_name(dtype));
    return visit_element_type(dtype, [&]<typename T>() {
      const T& value = values_.elements<T>()[index];
      if constexpr (std::is_same_v<T, std::string>) {
        return fmt::format("{0}{1}{0}", quote_, with_ascii_escaped(value));
      } else if constexpr (std::is_floating_point_v<T>) {
        return exact_text(value);
      } else {
        return std::to_string(static_cast<int64_t>(value));
      }
    });
  }

  void add_ends(int axis, int64_t offset) {
    if (axis == values_.rank()) {
      text_ += element(offset);
      return;
    }
    const int64_t length = values_.dims()[axis];
    const int inner_axes = values_.rank() - axis - 1;
    const std::string separator = inner_axes == 0 ? " " : std::string(inner_axes, '\n') + std::string(axis + 1, ' ');
    text_ += '[';
    for (int64_t index = 0; index < length; ++index) {
      const bool skips = index == count_ && length > 2 * count_;
      if (index > 0 || skips) text_ += separator;
      if (skips) {
        text_ += "...";
        index = length - count_ - 1;
      } else {
        add_ends(axis + 1, offset * length + index);
      }
    }
    text_ += ']';
  }

  void add_start(int axis) {
    const int64_t length = values_.rank() > 0 ? values_.dims()[axis] : 1;
    const bool is_innermost = axis + 1 >= values_.rank();
    int64_t index = 0;
    for (; index < length && shown_ < count_; ++index) {
      if (is_innermost) {
        text_ += (index > 0 ? " " : "") + element(shown_++);
      } else {
        text_ += '[';
        add_start(axis + 1);
        text_ += ']';
      }
    }
    if (is_innermost && axis > 0 && index < length) text_ += "...";
  }

  Array values_;
  int64_t count_;
  std::string_view quote_;
  int64_t shown_ = 0;
  std::string text_;
};

}  // namespace

Arrays values_to_print(const KernelContext& context, size_t first, std::string_view dtypes_attr) {
  const std::vector<DType> dtypes = context.attrs.list<DType>(dtypes_attr);
  Arrays values;
  for (size_t index = 0; index < dtypes.size(); ++index)
    values.push_back(narrowed(context.inputs[first + index], dtypes[index]));
  return values;
}

std::string text_of_ends(const Array& array, int64_t count) { return TensorText(array, count, "\"").ends(); }

std::string text_of_start(const Array& array, int64_t count) { return TensorText(array, count, "").start(); }

}  // namespace tracescope::inline engine
