#include "formats/facts/graph_interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/system/text.h"

namespace tracescope::inline formats {

std::string describe_parameters(const GraphInterface& interface) {
  if (interface.is_frozen)
    return interface.parameter_count == 0 ? "none" : with_commas(interface.parameter_count) + " in constants";
  const auto count = std::ranges::count(interface.variables, WeightKind::kVariable, &NamedTensor::kind);
  std::string text = count == 0 ? "none" : with_commas(interface.parameter_count) + " in " + counted(count, "variable");
  if (const auto trainable = interface.trainable_count; trainable && *trainable < interface.parameter_count) {
    text += fmt::format(" ({} trainable, {} non-trainable)", with_commas(*trainable),
                        with_commas(interface.parameter_count - *trainable));
  }
  if (interface.variables_without_shape > 0)
    text += fmt::format(", not counting {} of unknown shape", interface.variables_without_shape);
  if (interface.optimizer_state_count > 0)
    text += fmt::format("; {} more in the optimiser's state", with_commas(interface.optimizer_state_count));
  if (interface.other_state_count > 0)
    text += fmt::format("; {} in other state, such as counters", with_commas(interface.other_state_count));
  return text;
}

}  // namespace tracescope::inline formats
