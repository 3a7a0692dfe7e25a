#include "engine/run/nonfinite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/kernels/rules.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

constexpr size_t kMostSources = 8;

using NamedValues = std::vector<std::pair<std::string, const Array*>>;

bool works_element_by_element(const OpNode& node) {
  const auto shapes = node.def->shapes;
  const bool scans = node.type.starts_with("Cum") || node.type.starts_with("Reverse");
  return !scans && (shapes == same_as_first_input || shapes == broadcast_of_inputs || shapes == same_for_all_inputs ||
                    node.type == "Cast" || node.type == "AddN" || node.type.starts_with("Assign"));
}

std::string element_at(const Array& input, const Dims& coordinates) {
  const View view = broadcast_view(input.dims(), coordinates.size());
  int64_t index = 0;
  for (size_t axis = 0; axis < coordinates.size(); ++axis) index += coordinates[axis] * view.strides[axis];
  return fmt::format("{:g}", input.number_at(index));
}

NamedValues inputs_of(const Stepper::Entry& entry) {
  NamedValues inputs;
  const OpNode& node = entry.step.graph->node(entry.step.node);
  for (size_t index = 0; index < entry.step.inputs.size(); ++index)
    inputs.emplace_back(entry.step.graph->tensor_name(node.inputs[index]), &entry.step.inputs[index]);
  for (const Stepper::VariableUse& use : entry.variables) inputs.emplace_back(use.name, &use.before);
  return inputs;
}

NonFinite describe(const OpNode& node, std::string name, const Array& output, Finiteness level,
                   const NamedValues& inputs) {
  const ArrayStatistics statistics(output);
  int64_t index = 0;
  while (finiteness_of(output.number_at(index)) != level) ++index;
  NonFinite found{std::move(name),
                  coordinates_of(output.dims(), index),
                  output.number_at(index),
                  level == Finiteness::kNaN ? statistics.nan_count : statistics.infinity_count,
                  {}};
  for (const auto& [input_name, input] : inputs) {
    if (!is_numeric(*input) || input->size() == 0 || found.sources.size() == kMostSources) continue;
    const bool is_aligned = input->size() == 1 || works_element_by_element(node);
    found.sources.push_back({printable(input_name), is_aligned && input->rank() <= output.rank()
                                                        ? element_at(*input, found.coordinates)
                                                        : ArrayStatistics(*input).to_string()});
  }
  return found;
}

}  // namespace

std::string NonFinite::to_string() const {
  return fmt::format("{} {} {}{}", std::isnan(value) ? "NaN" : fmt::format("{}", value),
                     coordinates.empty() ? "in" : fmt::format("at [{}] of", fmt::join(coordinates, ", ")),
                     printable(tensor), count > 1 ? ", and in " + counted(count - 1, "more place") : "");
}

std::optional<NonFinite> find_nonfinite(const Stepper::Entry& entry) {
  const Step& step = entry.step;
  const OpNode& node = step.graph->node(step.node);
  if (!entry.error.empty() || step.inputs.empty() || node.def == nullptr || node.def->kernel == nullptr)
    return std::nullopt;
  const Array* worst = nullptr;
  Finiteness level = Finiteness::kFinite;
  std::string name;
  const auto is_worse = [&](const Array& value) {
    const Finiteness own = finiteness_of(value);
    if (own <= level) return false;
    worst = &value;
    level = own;
    return true;
  };
  for (int32_t port = 0; port < std::ssize(step.outputs); ++port) {
    if (is_worse(step.outputs[port])) name = step.graph->tensor_name({step.node, port});
  }
  for (const Stepper::VariableUse& use : entry.variables) {
    if (use.has_changed() && is_worse(use.after)) name = use.name;
  }
  if (worst == nullptr) return std::nullopt;
  const NamedValues inputs = inputs_of(entry);
  // What comes out of a list was put there by another op.
  const auto explains = [&](const auto& input) {
    return input.second->dtype() == DType::kVariant || finiteness_of(*input.second) >= level;
  };
  return std::ranges::any_of(inputs, explains) ? std::nullopt
                                               : std::optional(describe(node, name, *worst, level, inputs));
}

}  // namespace tracescope
