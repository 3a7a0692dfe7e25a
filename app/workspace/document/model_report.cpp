#include "app/workspace/document/model_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kLongestEntry = 4000;
constexpr size_t kLongestShownEntry = 200;

/// A file with several graphs may state a property for each, so the values of one name are joined.
ModelReport::Entries merged_entries(const ModelReport::Entries& stated) {
  ModelReport::Entries entries;
  std::map<std::string, size_t> places;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const auto& [name, value] : stated) {
    if (!seen.emplace(name, value).second) continue;
    const auto [place, is_new] = places.emplace(shortened(name, kLongestShownEntry), entries.size());
    if (is_new) entries.emplace_back(place->first, "");
    entries[place->second].second += (is_new ? "" : "; ") + shortened(value, kLongestEntry);
  }
  for (auto& [name, value] : entries) value = shortened(value, kLongestEntry);
  return entries;
}

std::vector<ReportedTensor> with_quantization(const std::vector<NamedTensor>& tensors,
                                              std::span<const ServingSignature::Tensor> declared) {
  std::vector<ReportedTensor> reported;
  reported.reserve(tensors.size());
  for (size_t index = 0; index < tensors.size(); ++index) {
    ReportedTensor& tensor = reported.emplace_back(ReportedTensor{tensors[index]});
    if (index >= declared.size() || declared[index].key != tensor.name) continue;
    tensor.scales = declared[index].scales;
    tensor.zero_points = declared[index].zero_points;
  }
  return reported;
}

std::string quantization_text(const ReportedTensor& tensor) {
  if (tensor.scales.empty()) return "";
  if (tensor.scales.size() == 1)
    return fmt::format("  scale {}, zero point {}", tensor.scales[0],
                       tensor.zero_points.empty() ? 0 : tensor.zero_points[0]);
  const auto [least, most] = std::ranges::minmax(tensor.scales);
  return fmt::format("  {} from {} to {}, one for each channel", counted(std::ssize(tensor.scales), "scale"), least,
                     most);
}

DetailSection entries_section(std::string heading, const ModelReport::Entries& entries) {
  DetailSection section{std::move(heading), {}, true};
  for (const auto& [name, value] : entries)
    section.lines.push_back({printable(name), printable(shortened(value, kLongestShownEntry))});
  return section;
}

DetailSection tensors_section(std::string heading, const std::vector<ReportedTensor>& tensors) {
  DetailSection section{std::move(heading)};
  for (const ReportedTensor& tensor : tensors)
    section.lines.push_back({shown_name(tensor.name), tensor.type.to_string() + quantization_text(tensor), tensor.op});
  return section;
}

void add_feature_sections(const GraphInterface& interface, std::vector<DetailSection>& sections) {
  OpId input = kNoOp;
  for (const ExampleFeature& feature : interface.features) {
    if (std::exchange(input, feature.input) != feature.input) {
      sections.push_back({"Features of each tf.Example in " +
                          shown_name(std::ranges::find(interface.inputs, input, &NamedTensor::op)->name)});
    }
    sections.back().lines.push_back({shown_name(feature.name),
                                     fmt::format("{}  {}, {}", feature.type.to_string(), feature.kind,
                                                 feature.is_required ? "required" : "optional"),
                                     feature.parser});
  }
}

}  // namespace

ModelReport report_on_model(const Document& document, const GraphEntry& entry, const ModelFacts& facts) {
  ModelReport report{document.file.properties, merged_entries(document.file.metadata), facts.interface()};
  // It comes after a GraphDef's nodes, so the readers do not look for it.
  if (const Module& module = facts.flat().module(); !module.is_translated() && document.file.kind != FileKind::kTrace) {
    const int64_t version =
        integer_field(field_at(module.bytes().view(), {fields::kGraphVersions}), fields::kVersionsProducer);
    if (version > 0) report.properties.emplace_back("GraphDef version", std::to_string(version));
  }
  report.properties = merged_entries(report.properties);
  const ServingSignature none;
  const ServingSignature& signature = entry.origin.signature != nullptr ? *entry.origin.signature : none;
  report.inputs = with_quantization(report.interface.inputs, signature.inputs);
  report.outputs = with_quantization(report.interface.outputs, signature.outputs);
  report.weights = facts.weights();
  // No one deploys what TensorFlow's optimiser or XLA made of a graph, and those have ops of their own.
  if (entry.form == Form::kTraced) report.warnings = find_model_warnings(facts);
  return report;
}

std::vector<DetailSection> report_sections(const ModelReport& report, bool lists_constants) {
  std::vector<DetailSection> sections = {
      {"Warnings", {}, true}, entries_section("File", report.properties), tensors_section("Inputs", report.inputs)};
  for (const ModelWarning& warning : report.warnings) sections[0].lines.push_back({"", warning.text()});
  add_feature_sections(report.interface, sections);
  sections.push_back(tensors_section(report.interface.outputs_heading(), report.outputs));
  sections.push_back(entries_section("Metadata", report.metadata));
  for (const auto& [heading, kind] : {std::pair("Variables", WeightKind::kVariable),
                                      {"Constant weights", WeightKind::kConstant},
                                      {"Optimiser's state", WeightKind::kOptimizerState},
                                      {"Other state", WeightKind::kOtherState}}) {
    DetailSection& section = sections.emplace_back(DetailSection{heading});
    for (const Weight& weight : report.weights) {
      if (weight.kind != kind || (kind == WeightKind::kConstant && !lists_constants)) continue;
      const bool is_frozen = kind == WeightKind::kVariable && weight.is_trainable == false;
      section.lines.push_back(
          {shown_name(weight.name), weight.type.to_string() + (is_frozen ? "  not trainable" : ""), weight.op});
    }
  }
  return sections;
}

}  // namespace tracescope::inline app
