#include "engine/run/nonfinite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/kernels/rules.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

using NamedValues = std::vector<std::pair<std::string, const Array*>>;

bool works_element_by_element(const OpNode& node) {
  if (node.def == nullptr) return false;
  const auto shapes = node.def->shapes;
  const OpTraits& traits = op_traits(node.type);
  return !traits.runs_along_axis && (shapes == same_as_first_input || shapes == broadcast_of_inputs ||
                                     shapes == same_for_all_inputs || traits.is_elementwise || traits.is_update);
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

/// The array must have one.
int64_t first_index_at(const Array& array, Finiteness level) {
  int64_t index = 0;
  while (finiteness_of(array.number_at(index)) != level) ++index;
  return index;
}

bool broadcasts_to(const Dims& from, const Dims& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](int64_t own, int64_t other) { return own == 1 || own == other; });
}

NonFinite::Source source_at(const OpNode& node, const std::string& name, const Array& input, const NonFinite& found) {
  if (!is_numeric(input) || input.size() == 0) {
    return {printable(name), is_variable_handle(input) ? "the variable " + printable(state_of(input).name)
                                                       : (input.has_value() ? input.type().to_string() : "no value")};
  }
  if (input.size() == 1) return {printable(name), fmt::format("{:g}", input.number_at(0)), true, input.data()};
  const bool is_aligned = works_element_by_element(node) && broadcasts_to(input.dims(), found.dims);
  return {printable(name), is_aligned ? element_at(input, found.coordinates) : ArrayStatistics(input).to_string(),
          is_aligned, input.data()};
}

}  // namespace

std::string NonFinite::to_string() const {
  return fmt::format("{} {} {}{}", std::isnan(value) ? "NaN" : fmt::format("{}", value),
                     coordinates.empty() ? "in" : fmt::format("at [{}] of", fmt::join(coordinates, ", ")),
                     printable(tensor), count > 1 ? ", and in " + counted(count - 1, "more place") : "");
}

bool can_make_nonfinite(const Stepper::Entry& entry) {
  const auto computes_from = [&](const Array& input) {
    return entry.step.is_fed_back ? is_floating(wide_type(input.dtype())) : is_storable(input.dtype());
  };
  return std::ranges::any_of(entry.step.inputs, computes_from) &&
         std::ranges::none_of(entry.step.inputs, [](const Array& input) { return input.dtype() == DType::kVariant; });
}

std::optional<NonFinite> describe_nonfinite(const Stepper::Entry& entry, Finiteness level, bool is_brought_in) {
  const Step& step = entry.step;
  NamedValues candidates;
  for (const Stepper::VariableUse& use : entry.variables) {
    if (is_brought_in || use.has_changed()) candidates.emplace_back(use.name, is_brought_in ? &use.before : &use.after);
  }
  for (int32_t port = 0; port < std::ssize(step.outputs); ++port)
    candidates.emplace_back(step.graph->tensor_name({step.node, port}), &step.outputs[port]);
  const auto bad =
      std::ranges::find_if(candidates, [&](const auto& each) { return finiteness_of(*each.second) == level; });
  if (bad == candidates.end()) return std::nullopt;

  const Array& value = *bad->second;
  const ArrayStatistics statistics(value);
  const int64_t index = first_index_at(value, level);
  NonFinite found{bad->first,
                  value.dims(),
                  coordinates_of(value.dims(), index),
                  value.number_at(index),
                  level == Finiteness::kNaN ? statistics.nan_count : statistics.infinity_count,
                  is_brought_in,
                  {}};
  for (const auto& [name, input] : is_brought_in ? NamedValues() : inputs_of(entry))
    found.sources.push_back(source_at(step.graph->node(step.node), name, *input, found));
  return found;
}

std::string worst_element_text(const Array& array) {
  const Finiteness level = finiteness_of(array);
  if (level == Finiteness::kFinite) return "";
  const int64_t index = first_index_at(array, level);
  const std::string number = level == Finiteness::kNaN ? "nan" : fmt::format("{}", array.number_at(index));
  return array.rank() == 0 ? number
                           : fmt::format("[{}] = {}", fmt::join(coordinates_of(array.dims(), index), ", "), number);
}

}  // namespace tracescope::inline engine
