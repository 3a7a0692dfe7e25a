#include "app/cli/diff_report.h"

#include <fmt/format.h>

#include "app/cli/json.h"
#include "app/workspace/document/comparison.h"
#include "formats/profile/rewrites.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

Json change_json(const GraphDiff& diff, const OpChange& change) {
  Json json = {{"name", diff.name_of(change, change.side())}, {"op", diff.type_of(change)}};
  if (change.differences.empty() || change.change == Change::kAdded || change.change == Change::kRemoved) return json;
  json["earlier_name"] = diff.name_of(change, kBefore);
  for (const Difference& difference : change.differences) {
    Json entry = {{"kind", difference.kind}, {"before", difference.before}, {"after", difference.after}};
    if (!difference.name.empty()) entry["name"] = difference.name;
    json["differences"].push_back(std::move(entry));
  }
  return json;
}

std::string weights_json(const WeightDiff& weights) {
  Json values = Json::array();
  for (const WeightDiff::Changed& weight : weights.changed) {
    values.push_back(
        {{"name", weight.name}, {"largest_difference", weight.gap.largest ? Json(*weight.gap.largest) : Json()}});
    values.back()["relative_difference"] = weight.gap.largest ? Json(weight.gap.relative) : Json();
    if (weight.gap.nonfinite > 0) values.back()["nonfinite"] = weight.gap.nonfinite;
  }
  Json omitted = Json::array();
  for (const auto& [reason, names] : weights.omissions) omitted.push_back({{"names", names}, {"reason", reason}});
  return fmt::format(",\n\"values\": {},\n\"not_compared\": {}", dump(values, -1), dump(omitted, -1)) +
         (weights.rewritten.empty() ? "" : ",\n\"rewritten\": " + dump(Json(weights.rewritten), -1));
}

std::string rewrites_json(const GraphDiff& diff) {
  if (diff.rewrites() == nullptr) return "";
  const auto ops_json = [&](size_t side, const std::vector<OpId>& ops) {
    Json all = Json::array();
    for (const OpId op : ops)
      all.push_back({{"name", diff.side(side).flat().path(op)}, {"op", diff.side(side).flat().node(op).op}});
    return all;
  };
  std::string text = ",\n\"rewrites\": [";
  for (const Rewrite& rewrite : diff.rewrites()->all) {
    text += (text.back() == '[' ? "\n" : ",\n") + dump({{"kind", rewrite_name(rewrite.kind)},
                                                        {"text", rewrite.text},
                                                        {"traced", ops_json(kBefore, rewrite.traced)},
                                                        {"optimized", ops_json(kAfter, rewrite.ran)}},
                                                       -1);
  }
  return text + "]";
}

std::string rewrites_text(const GraphDiff& diff) {
  std::string text;
  for (const Rewrite& rewrite : diff.rewrites()->all) {
    const std::string place = place_of(diff, rewrite);
    text += (place.empty() ? "" : place + ": ") + rewrite.text + "\n";
  }
  return text;
}

/// One op per line, which for a large diff is much quicker to write than a whole tree.
std::string diff_json(const GraphDiff& diff, const WeightDiff& weights, const std::array<std::string, 2>& labels) {
  std::string text =
      fmt::format("{{\"before\": {}, \"after\": {}, \"unchanged\": {}, \"renamed\": {}", dump(labels[kBefore], -1),
                  dump(labels[kAfter], -1), diff.unchanged_count(), diff.renamed_count());
  for (const Change listed : {Change::kAdded, Change::kRemoved, Change::kChanged}) {
    text += fmt::format(",\n\"{}\": [", change_name(listed));
    for (const OpChange& change : diff.changes()) {
      if (change_sign(change.change) == change_sign(listed))
        text += (text.back() == '[' ? "\n" : ",\n") + dump(change_json(diff, change), -1);
    }
    text += "]";
  }
  return text + weights_json(weights) + rewrites_json(diff) + "}\n";
}

}  // namespace

std::string diff_report(const GraphDiff& diff, const WeightDiff& weights, const std::array<std::string, 2>& labels,
                        bool as_json) {
  if (as_json) return diff_json(diff, weights, labels);
  std::string text = diff.rewrites() != nullptr ? rewrites_text(diff) : "";
  for (const OpChange& change : diff.changes()) {
    if (change.rewrite >= 0) continue;
    const std::string name = diff.name_of(change, change.side());
    const bool is_renamed =
        !change.differences.empty() &&
        (change.layer ? diff.name_of(change, kBefore) != name
                      : diff.side(kBefore).name(change.ops[kBefore]) != diff.side(kAfter).name(change.ops[kAfter]));
    text += fmt::format("{} {} ({}){}\n", change_sign(change.change), printable(name), printable(diff.type_of(change)),
                        is_renamed ? ", was " + printable(diff.name_of(change, kBefore)) : "");
    for (const Difference& difference : change.differences)
      text.append("    ").append(difference.to_string()).push_back('\n');
  }
  for (const WeightDiff::Changed& weight : weights.changed) {
    const bool tells_error = diff.is_by_layers() && weight.gap.largest;
    text += fmt::format("~ {} (weight): {}{}\n", weight.name, weight.gap.to_string(),
                        tells_error ? fmt::format(", relative error {:.3g}", weight.gap.relative) : "");
  }
  for (const std::string& note : weights.notes()) text += note + "\n";
  return text + fmt::format("{} → {}: {}\n", labels[kBefore], labels[kAfter], comparison_summary(diff, weights));
}

}  // namespace tracescope::inline app
