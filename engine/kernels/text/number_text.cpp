#include "engine/kernels/text/number_text.h"

#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "engine/core/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// Gives this thread the C locale, and so a decimal point.
class PlainLocaleScope {
 public:
  PlainLocaleScope() {
    static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
    earlier_ = uselocale(plain);
  }
  PlainLocaleScope(const PlainLocaleScope&) = delete;
  PlainLocaleScope& operator=(const PlainLocaleScope&) = delete;
  ~PlainLocaleScope() { uselocale(earlier_); }

 private:
  locale_t earlier_;
};

template <typename T>
bool read_whole_number(std::string_view text, T& number) {
  if constexpr (std::is_floating_point_v<T>) {
    const std::string terminated(text);
    char* end = nullptr;
    if constexpr (std::is_same_v<T, float>) {
      number = std::strtof(terminated.c_str(), &end);
    } else {
      number = std::strtod(terminated.c_str(), &end);
    }
    return !text.empty() && end == terminated.c_str() + terminated.size();
  } else {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }
}

template <typename T, typename Stored = T>
Array parsed_as(const Array& strings, DType dtype) {
  constexpr size_t kLongestShown = 60;
  Array result(dtype_of<Stored>(), strings.shape());
  for (int64_t index = 0; const std::string& text : strings.elements<std::string>()) {
    T number{};
    if (!read_whole_number(without_outer_spaces(text), number)) {
      fail(ErrorKind::kInvalidArgument, "'{}' cannot be read as {}", shortened(printable(text), kLongestShown),
           dtype_name(dtype));
    }
    result.elements<Stored>()[index++] = static_cast<Stored>(number);
  }
  return result;
}

template <typename T>
std::string printed_number(const std::string& format, T number) {
  std::string text(std::snprintf(nullptr, 0, format.c_str(), number), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), number);
  return text;
}

}  // namespace

std::string_view without_outer_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kAsciiSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kAsciiSpaces) + 1);
}

Array parsed_numbers(const Array& strings, DType dtype) {
  const PlainLocaleScope plain;
  switch (dtype) {
    case DType::kFloat32: return parsed_as<float>(strings, dtype);
    case DType::kFloat64: return parsed_as<double>(strings, dtype);
    case DType::kInt32: return parsed_as<int32_t>(strings, dtype);
    case DType::kInt64: return parsed_as<int64_t>(strings, dtype);
    case DType::kUInt32: return parsed_as<uint32_t, int64_t>(strings, dtype);
    case DType::kUInt64: return parsed_as<uint64_t, int64_t>(strings, dtype);
    default: throw_unsupported_dtype(dtype);
  }
}

Array printed_numbers(const Array& numbers, const std::string& format) {
  const PlainLocaleScope plain;
  Array result(DType::kString, numbers.shape());
  visit_number_type(numbers.dtype(), [&]<typename T>() {
    using Passed = std::conditional_t<std::is_floating_point_v<T>, double, long long>;
    std::ranges::transform(numbers.elements<T>(), result.elements<std::string>().begin(),
                           [&](T number) { return printed_number<Passed>(format, number); });
  });
  return result;
}

}  // namespace tracescope::inline engine
