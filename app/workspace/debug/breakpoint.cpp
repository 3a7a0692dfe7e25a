#include "app/workspace/debug/breakpoint.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/array_statistics.h"

namespace tracescope::inline app {

Breakpoint::Breakpoint(std::string text, const ModelNames& names) : text_(std::move(text)) {
  const size_t split_at = text_.starts_with("if ") ? 0 : text_.rfind(" if ");
  if (split_at != 0) ops_ = names.require_ops(text_.substr(0, split_at));
  if (split_at != std::string::npos) parse_condition(text_.substr(split_at + 3));
}

void Breakpoint::parse_condition(std::string condition) {
  std::erase(condition, ' ');
  const size_t relation_at = std::min(condition.find_first_of("<>=!"), condition.size());
  const size_t bound_at = std::min(condition.find_first_not_of("<>=!", relation_at), condition.size());
  quantity_ = lowercased(condition.substr(0, relation_at));
  relation_ = condition.substr(relation_at, bound_at - relation_at);
  if (relation_.empty() && (quantity_ == "nan" || quantity_ == "inf")) return;
  constexpr auto kQuantities = std::to_array<std::string_view>({"min", "max", "mean", "absmax", "iteration"});
  constexpr auto kRelations = std::to_array<std::string_view>({"<", "<=", "==", "!=", ">=", ">"});
  const char* const end = condition.data() + condition.size();
  const auto parsed = std::from_chars(condition.data() + bound_at, end, bound_);
  if (std::ranges::count(kQuantities, quantity_) > 0 && std::ranges::count(kRelations, relation_) > 0 &&
      parsed.ec == std::errc() && parsed.ptr == end)
    return;
  throw UsageError(
      fmt::format("'{}' is not a condition; write nan, inf, or compare min, max, mean, absmax or iteration with a "
                  "number, as in 'max > 10'",
                  printable(condition)));
}

bool Breakpoint::holds_for(double value) const {
  if (relation_ == "!=") return value != bound_;
  return (value < bound_ && relation_[0] == '<') || (value > bound_ && relation_[0] == '>') ||
         (value == bound_ && relation_.back() == '=');
}

bool Breakpoint::stops_at(OpId op, const Stepper::Entry& entry) const {
  if (!ops_.empty() && (op == kNoOp || !ops_[op])) return false;
  if (quantity_.empty()) return true;
  if (quantity_ == "iteration")
    return entry.step.iteration >= 0 && holds_for(static_cast<double>(entry.step.iteration));
  return std::ranges::any_of(entry.step.outputs, [&](const Array& output) {
    if (!is_numeric(output)) return false;
    const ArrayStatistics values(output);
    if (relation_.empty()) return (quantity_ == "nan" ? values.nan_count : values.infinity_count) > 0;
    const double extreme =
        quantity_ == "absmax" ? std::max(-values.min, values.max) : (quantity_ == "min" ? values.min : values.max);
    return values.finite_count > 0 && holds_for(quantity_ == "mean" ? values.mean : extreme);
  });
}

}  // namespace tracescope::inline app
