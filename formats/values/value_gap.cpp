#include "formats/values/value_gap.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {

std::string ValueGap::to_string() const {
  const std::string finite = largest ? fmt::format("largest difference {:.6g}", *largest) : "";
  if (nonfinite == 0) return largest ? finite : "other values";
  return fmt::format("{}{}NaN or infinity in {}", finite, largest ? ", and " : "",
                     counted(nonfinite, "differing element"));
}

std::optional<ValueGap> gap_between(const Array& before, const Array& after, const Array& slack) {
  if (before.shape() != after.shape())
    throw FormatError(fmt::format("the shapes are {} and {}", before.shape().to_string(), after.shape().to_string()));
  if (before.size() == 0) return {};
  const bool have_one_dtype = before.dtype() == after.dtype();
  if (before.dtype() == DType::kString || after.dtype() == DType::kString) {
    if (have_one_dtype && std::ranges::equal(before.elements<std::string>(), after.elements<std::string>())) return {};
    return ValueGap();
  }
  if (have_one_dtype && std::memcmp(before.data(), after.data(), before.byte_size()) == 0) return {};
  ValueGap gap{.is_within_slack = slack.has_value()};
  double earlier_squares = 0;
  double gap_squares = 0;
  for (int64_t index = 0; index < before.size(); ++index) {
    const double earlier = before.number_at(index);
    const double later = after.number_at(index);
    if (std::isfinite(earlier)) earlier_squares += earlier * earlier;
    if (earlier == later || (std::isnan(earlier) && std::isnan(later))) continue;
    if (std::isfinite(earlier) && std::isfinite(later)) {
      gap.largest = std::max(gap.largest.value_or(0), std::abs(later - earlier));
      gap_squares += (later - earlier) * (later - earlier);
      gap.is_within_slack = gap.is_within_slack && std::abs(later - earlier) <= slack.elements<float>()[index];
    } else {
      ++gap.nonfinite;
      gap.is_within_slack = false;
    }
  }
  if (gap_squares > 0) gap.relative = earlier_squares > 0 ? std::sqrt(gap_squares / earlier_squares) : 1;
  // Large integers may differ by less than a double can tell.
  if (gap.largest || gap.nonfinite > 0 || (have_one_dtype && is_integer(before.dtype()))) return gap;
  return {};
}

}  // namespace tracescope::inline formats
