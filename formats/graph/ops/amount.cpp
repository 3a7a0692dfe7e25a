#include "formats/graph/ops/amount.h"

#include <fmt/format.h>

#include <limits>

namespace tracescope::inline formats {
namespace {

Amount joined(const Amount& left, const Amount& right, int64_t result, bool overflows) {
  if (!left.is_known() || !right.is_known()) return {0, left.is_known() ? right.gap : left.gap};
  return overflows ? Amount{0, Gap::kTooLarge}
                   : Amount{result, Gap::kNothing, left.assumes_batch || right.assumes_batch};
}

std::string with_prefix(const Amount& amount, std::string_view unit) {
  if (!amount.is_known()) return "?";
  if (amount.value < 1000) return fmt::format("{}{}{}", amount.value, unit.empty() ? "" : " ", unit);
  constexpr std::string_view kPrefixes = "kMGTPE";
  double scaled = static_cast<double>(amount.value) / 1000;
  size_t prefix = 0;
  for (; scaled >= 999.5; ++prefix) scaled /= 1000;
  return fmt::format("{:.3g} {}{}", scaled, kPrefixes[prefix], unit);
}

}  // namespace

Amount Amount::of_size(int64_t size) {
  if (size == std::numeric_limits<int64_t>::max()) return {0, Gap::kTooLarge};
  return size < 0 ? Amount{0, Gap::kSize} : Amount{size};
}

Amount& Amount::operator+=(const Amount& other) {
  int64_t sum = 0;
  const bool overflows = __builtin_add_overflow(value, other.value, &sum);
  return *this = joined(*this, other, sum, overflows);
}

Amount Amount::operator*(const Amount& other) const {
  if (is_zero() || other.is_zero()) return {};
  int64_t product = 0;
  const bool overflows = __builtin_mul_overflow(value, other.value, &product);
  return joined(*this, other, product, overflows);
}

std::string short_count(const Amount& amount) { return with_prefix(amount, ""); }
std::string short_bytes(const Amount& amount) { return with_prefix(amount, "B"); }

}  // namespace tracescope::inline formats
