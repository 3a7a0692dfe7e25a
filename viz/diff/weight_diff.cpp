#include "viz/diff/weight_diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/system/text.h"

namespace tracescope::inline viz {

void WeightDiff::omit(std::string_view name, std::string_view reason) {
  std::string text = printable(reason);
  if (omissions.empty() || omissions.back().reason != text) omissions.push_back({std::move(text)});
  omissions.back().names.push_back(printable(name));
}

void WeightDiff::add(std::string_view name, OpId later_op, const std::optional<ValueGap>& gap) {
  if (!gap) return;
  if (!gap->is_within_slack) return changed.push_back({printable(name), later_op, *gap});
  ++rounded_count;
  if (gap->relative >= most_rounded.gap.relative) most_rounded = {printable(name), later_op, *gap};
}

void WeightDiff::rank() {
  std::ranges::stable_sort(changed, std::greater(), [](const Changed& weight) {
    return std::pair(weight.gap.nonfinite > 0, weight.gap.relative);
  });
}

std::string WeightDiff::summary() const {
  std::string text;
  if (!changed.empty()) text = counted(std::ssize(changed), "weight") + (changed.size() == 1 ? " differs" : " differ");
  if (changed.empty() && compared_count > 0)
    text = counted(compared_count, "weight") + (rounded_count > 0 ? " equal up to rounding" : " equal");
  int64_t omitted = 0;
  for (const Omission& omission : omissions) omitted += std::ssize(omission.names);
  if (omitted > 0) text += (text.empty() ? "" : ", ") + counted(omitted, "value") + " not compared";
  return text;
}

std::vector<std::string> WeightDiff::notes() const {
  std::vector<std::string> lines;
  if (compared_count > 0) lines.push_back(fmt::format("Compared {}: {}", counted(compared_count, "variable"), origins));
  if (rounded_count > 0) {
    lines.push_back(fmt::format(
        "Rounding or quantisation explains the difference in {}: the relative error is at most {:.2g}, in {}",
        counted(rounded_count, "weight"), most_rounded.gap.relative, most_rounded.name));
  }
  if (!rewritten.empty())
    lines.push_back("Written as other ops, so only their weights are compared: " + enumerated(rewritten));
  for (const auto& [reason, names] : omissions) {
    const std::string others = names.size() > 1 ? " and " + with_commas(std::ssize(names) - 1) + " more" : "";
    lines.push_back(fmt::format("Not compared: {}{}: {}", names[0], others, reason));
  }
  return lines;
}

}  // namespace tracescope::inline viz
