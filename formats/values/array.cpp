#include "formats/values/array.h"

#include <fmt/format.h>

#include <cstdlib>
#include <limits>

#include "formats/system/error.h"
#include "formats/system/free_memory.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

template <typename To, typename From>
To convert_element(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    // Out of range, a plain cast is undefined. This gives what x86 gives TensorFlow.
    using Wide = std::conditional_t<sizeof(To) == 8, int64_t, int32_t>;
    constexpr Wide kLowest = std::numeric_limits<Wide>::min();
    const bool in_range = value >= static_cast<From>(kLowest) && value < -static_cast<From>(kLowest);
    return static_cast<To>(in_range ? static_cast<Wide>(value) : kLowest);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

void throw_unsupported_dtype(DType dtype) {
  throw FormatError(fmt::format("{} values are not supported here", dtype_name(dtype)));
}

Array::Array(DType dtype, Shape shape, bool is_zeroed)
    : dtype_(dtype), shape_(std::move(shape)), size_(shape_.element_count()) {
  if (!is_storable(dtype)) throw_unsupported_dtype(dtype);
  if (size_ < 0) throw FormatError(fmt::format("a value cannot have the shape {}", shape_.to_string()));
  const auto element_size = static_cast<int64_t>(dtype == DType::kString ? sizeof(std::string) : dtype_size(dtype));
  if (size_ > kMaxArrayBytes / element_size) {
    throw FormatError(
        fmt::format("{} is larger than the limit of {} GiB for one tensor", type().to_string(), kMaxArrayBytes >> 30));
  }
  constexpr int64_t kWorthChecking = 128 << 20;
  const auto refuse = [&] { throw FormatError(fmt::format("there is not enough memory for {}", type().to_string())); };
  if (size_ * element_size > kWorthChecking && size_ * element_size > free_memory()) refuse();
  if (dtype == DType::kString) {
    const auto strings = std::make_shared<std::vector<std::string>>(size_);
    storage_ = {strings, strings->data()};
    return;
  }
  // calloc leaves the pages of a large array untouched until they are written.
  const int64_t bytes = std::max<int64_t>(size_, 1) * element_size;
  storage_ = {is_zeroed ? std::calloc(bytes, 1) : std::malloc(bytes), std::free};
  if (!storage_) refuse();
}

Array Array::from_bytes(DType dtype, Shape shape, std::string_view packed) {
  const size_t element_size = dtype_size(dtype);
  if (element_size == 0 || packed.size() % element_size != 0 ||
      static_cast<int64_t>(packed.size() / element_size) != shape.element_count()) {
    throw FormatError(fmt::format("a value of {} holds {} bytes, so it was stripped or damaged",
                                  TensorType{dtype, shape}.to_string(), packed.size()));
  }
  // A byte other than 0 or 1 is not a valid bool, so bools go through a conversion.
  Array array = uninitialized(dtype == DType::kBool ? DType::kUInt8 : dtype, std::move(shape));
  packed.copy(static_cast<char*>(array.data()), packed.size());
  return array.converted(dtype);
}

Array Array::handle(DType dtype, std::shared_ptr<void> target) {
  Array array;
  array.dtype_ = dtype;
  array.size_ = 1;
  array.storage_ = std::move(target);
  return array;
}

int64_t Array::byte_size() const {
  if (dtype_ != DType::kString) return size_ * static_cast<int64_t>(dtype_size(dtype_));
  size_t total = 0;
  for (const std::string& text : elements<std::string>()) total += sizeof(std::string) + text.size();
  return static_cast<int64_t>(total);
}

void Array::require_size(int64_t count) const {
  if (count != size_) {
    throw FormatError(fmt::format("{} values do not fill the shape {}", count, shape_.to_string()));
  }
}

Array Array::reshaped(Shape shape) const {
  Array result = *this;
  result.shape_ = std::move(shape);
  result.size_ = result.shape_.element_count();
  result.require_size(size_);
  return result;
}

Array Array::converted(DType dtype) const {
  if (dtype == dtype_) return *this;
  // Widening would make the upper half of the uint64s negative. Between integers the same bits are right.
  if (dtype_ == DType::kUInt64 && is_floating(wide_type(dtype))) {
    Array floats(wide_type(dtype), shape_);
    visit_number_type(floats.dtype(), [&]<typename To>() {
      std::ranges::transform(elements<uint64_t>(), floats.elements<To>().begin(), convert_element<To, uint64_t>);
    });
    return narrowed(floats, dtype);
  }
  if (is_narrow(dtype_) || is_narrow(dtype)) return narrowed(widened(*this).converted(wide_type(dtype)), dtype);
  Array result(dtype, shape_);
  visit_plain_type(dtype_, [&]<typename From>() {
    visit_plain_type(dtype, [&]<typename To>() {
      const auto source = elements<From>();
      std::transform(source.begin(), source.end(), result.elements<To>().begin(), convert_element<To, From>);
    });
  });
  return result;
}

std::vector<int64_t> Array::to_integers() const {
  const Array wide = converted(DType::kInt64);
  const auto values = wide.elements<int64_t>();
  return {values.begin(), values.end()};
}

double Array::number_at(int64_t index) const {
  if (dtype_ == DType::kUInt64) return static_cast<double>(elements<uint64_t>()[index]);
  if (is_narrow(dtype_)) {
    const size_t size = dtype_size(dtype_);
    return widened(from_bytes(dtype_, {}, {static_cast<const char*>(data()) + index * size, size})).number_at(0);
  }
  return visit_plain_type(dtype_, [&]<typename T>() { return static_cast<double>(elements<T>()[index]); });
}

}  // namespace tracescope::inline formats
