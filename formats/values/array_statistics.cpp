#include "formats/values/array_statistics.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

template <typename Visit>
void for_each_number(const Array& array, Visit visit) {
  // Widening keeps the bits of a uint64, which makes its upper half negative.
  if (array.dtype() == DType::kUInt64) {
    for (const uint64_t element : array.elements<uint64_t>()) visit(static_cast<double>(element));
    return;
  }
  const Array wide = widened(array);
  visit_plain_type(wide.dtype(), [&]<typename T>() {
    for (const T element : wide.elements<T>()) visit(static_cast<double>(element));
  });
}

}  // namespace

bool is_numeric(const Array& array) { return is_storable(array.dtype()) && array.dtype() != DType::kString; }

Finiteness finiteness_of(double value) {
  return std::isfinite(value) ? Finiteness::kFinite : (std::isnan(value) ? Finiteness::kNaN : Finiteness::kInfinite);
}

Finiteness finiteness_of(const Array& array) {
  if (array.dtype() == DType::kFloat32) {
    // Without its sign, a NaN's bits are above infinity's, and those above every number's.
    uint32_t largest = 0;
    for (const float value : array.elements<float>())
      largest = std::max(largest, std::bit_cast<uint32_t>(value) & 0x7fffffffU);
    return finiteness_of(std::bit_cast<float>(largest));
  }
  Finiteness worst = Finiteness::kFinite;
  if (is_floating(wide_type(array.dtype())))
    for_each_number(array, [&](double value) { worst = std::max(worst, finiteness_of(value)); });
  return worst;
}

ArrayStatistics::ArrayStatistics(const Array& array) {
  for_each_number(array, [&](double value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? nan_count : infinity_count);
      return;
    }
    min = finite_count == 0 ? value : std::min(min, value);
    max = finite_count++ == 0 ? value : std::max(max, value);
    zero_count += value == 0 ? 1 : 0;
    mean += value;
  });
  const auto count = static_cast<double>(std::max<int64_t>(finite_count, 1));
  mean /= count;
  for_each_number(array,
                  [&](double value) { deviation += std::isfinite(value) ? (value - mean) * (value - mean) : 0; });
  deviation = std::sqrt(deviation / count);
}

std::string ArrayStatistics::to_string() const {
  std::string text = finite_count > 0
                         ? fmt::format("min {:.4g}, max {:.4g}, mean {:.4g}, std {:.4g}", min, max, mean, deviation)
                         : "nothing finite";
  for (const auto& [count, name] :
       {std::pair(zero_count, "zero"), std::pair(infinity_count, "infinite"), std::pair(nan_count, "NaN")}) {
    if (count > 0) text += fmt::format(", {} {}", with_commas(count), name);
  }
  return text;
}

std::vector<int64_t> histogram_of(const Array& array, const ArrayStatistics& statistics, int bin_count) {
  std::vector<int64_t> bins(bin_count);
  // Halved, because the distance between two finite numbers need not be finite.
  const double range = statistics.max / 2 - statistics.min / 2;
  for_each_number(array, [&](double value) {
    if (!std::isfinite(value)) return;
    const double share = range > 0 ? (value / 2 - statistics.min / 2) / range : 0.5;
    ++bins[std::min(static_cast<int>(share * bin_count), bin_count - 1)];
  });
  return bins;
}

Dims coordinates_of(const Dims& dims, int64_t index) {
  Dims coordinates(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) coordinates[axis] = index % dims[axis];
  return coordinates;
}

}  // namespace tracescope::inline formats
