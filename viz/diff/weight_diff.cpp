#include "viz/diff/weight_diff.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope {

std::string ValueGap::to_string() const {
  const std::string finite = largest ? fmt::format("largest difference {:.6g}", *largest) : "";
  if (nonfinite == 0) return largest ? finite : "other values";
  return fmt::format("{}{}NaN or infinity in {}", finite, largest ? ", and " : "",
                     counted(nonfinite, "differing element"));
}

std::optional<ValueGap> gap_between(const Array& before, const Array& after) {
  if (before.shape() != after.shape())
    throw FormatError(fmt::format("the shapes are {} and {}", before.shape().to_string(), after.shape().to_string()));
  if (before.size() == 0) return {};
  const bool have_one_dtype = before.dtype() == after.dtype();
  if (before.dtype() == DType::kString || after.dtype() == DType::kString) {
    if (have_one_dtype && std::ranges::equal(before.elements<std::string>(), after.elements<std::string>())) return {};
    return ValueGap();
  }
  if (have_one_dtype && std::memcmp(before.data(), after.data(), before.byte_size()) == 0) return {};
  ValueGap gap;
  for (int64_t index = 0; index < before.size(); ++index) {
    const double earlier = before.number_at(index);
    const double later = after.number_at(index);
    if (earlier == later || (std::isnan(earlier) && std::isnan(later))) continue;
    if (std::isfinite(earlier) && std::isfinite(later)) {
      gap.largest = std::max(gap.largest.value_or(0), std::abs(later - earlier));
    } else {
      ++gap.nonfinite;
    }
  }
  // Large integers may differ by less than a double can tell.
  if (gap.largest || gap.nonfinite > 0 || (have_one_dtype && is_integer(before.dtype()))) return gap;
  return {};
}

void WeightDiff::omit(std::string_view name, std::string_view reason) {
  std::string text = printable(reason);
  if (omissions.empty() || omissions.back().reason != text) omissions.push_back({std::move(text)});
  omissions.back().names.push_back(printable(name));
}

std::string WeightDiff::summary() const {
  std::string text;
  if (!changed.empty()) text = counted(std::ssize(changed), "weight") + (changed.size() == 1 ? " differs" : " differ");
  if (changed.empty() && compared_count > 0) text = counted(compared_count, "weight") + " equal";
  int64_t omitted = 0;
  for (const Omission& omission : omissions) omitted += std::ssize(omission.names);
  if (omitted > 0) text += (text.empty() ? "" : ", ") + counted(omitted, "value") + " not compared";
  return text;
}

std::vector<std::string> WeightDiff::notes() const {
  std::vector<std::string> lines;
  if (compared_count > 0) lines.push_back(fmt::format("Compared {}: {}", counted(compared_count, "variable"), origins));
  for (const auto& [reason, names] : omissions) {
    const std::string others = names.size() > 1 ? " and " + with_commas(std::ssize(names) - 1) + " more" : "";
    lines.push_back(fmt::format("Not compared: {}{}: {}", names[0], others, reason));
  }
  return lines;
}

}  // namespace tracescope
