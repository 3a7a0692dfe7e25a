#include "engine/analysis/cost_counter.h"

#include <fmt/format.h>

#include "engine/analysis/op_rules.h"
#include "engine/analysis/shape_flow.h"
#include "engine/analysis/trip_count.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

/// Names the first size, other than a batch, that an input leaves open.
std::string first_open_size(const FlatGraph& flat) {
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!brings_data(flat, op)) continue;
    const TensorType type = flat.output_type(op, 0);
    for (int axis = 1; axis < type.shape.rank(); ++axis) {
      if (type.shape.dim(axis) != kNone) continue;
      const bool is_sequence =
          axis == 1 && (type.shape.rank() == 3 || (type.shape.rank() == 2 && is_integer(type.dtype)));
      return fmt::format("{} (axis {} of {})", is_sequence ? "the sequence length" : "a size", axis,
                         printable(shortened(flat.node(op).name, 60)));
    }
  }
  return "";
}

void repeat_bodies(const FlatGraph& flat, Costs& costs) {
  const auto& instances = flat.instances();
  std::vector<Amount> totals(instances.size());
  for (OpId op = 0; op < flat.size(); ++op) totals[flat.instance_index(op)] += costs.multiply_adds[op];

  // A body comes after its caller's, so going backwards finds each total complete.
  std::vector<Amount> runs(instances.size(), Amount{1});
  for (size_t end = instances.size(); end > 1;) {
    const OpId caller = instances[end - 1].caller;
    const size_t first = end - flat.bodies(caller).size();
    const OpTraits& traits = flat.traits(caller);
    const Amount* costliest =
        std::ranges::max_element(totals.data() + first, totals.data() + end, {},
                                 [](Amount total) { return std::pair(!total.is_known(), total.value); });
    for (size_t index = first; index < end; ++index) {
      if (totals[index].is_zero()) continue;
      if (traits.control == ControlKind::kWhile) {
        const auto& counted =
            (costs.at_batch_of_one.starts.empty() ? flat.inferred() : costs.at_batch_of_one).trip_counts;
        const auto trips = counted.contains(caller) ? counted.at(caller) : trip_count(flat, caller);
        runs[index] = trips ? Amount{*trips + (instances[index].role == "cond" ? 1 : 0)} : Amount{0, Gap::kTripCount};
      } else if (traits.is_branching() && &totals[index] != costliest) {
        runs[index] = {};
        costs.skips_branches = true;
      }
      totals[flat.instance_index(caller)] += totals[index] * runs[index];
    }
    end = first;
  }
  for (size_t index = 1; index < instances.size(); ++index)
    runs[index] = runs[index] * runs[flat.instance_index(instances[index].caller)];
  for (OpId op = 0; op < flat.size(); ++op)
    costs.multiply_adds[op] = costs.multiply_adds[op] * runs[flat.instance_index(op)];
}

/// Such a loop is all that lies between its Enter and Exit ops.
void doubt_version1_loops(const FlatGraph& flat, Costs& costs) {
  std::vector<bool> is_inside(flat.size());
  std::vector<OpId> waiting;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (flat.traits(op).control == ControlKind::kEnter) waiting.push_back(op);
  }
  while (!waiting.empty()) {
    const OpId op = waiting.back();
    waiting.pop_back();
    if (is_inside[op] || flat.traits(op).control == ControlKind::kExit) continue;
    is_inside[op] = true;
    costs.multiply_adds[op] = Amount{0, Gap::kTripCount} * costs.multiply_adds[op];
    for (const EdgeId edge : flat.outputs(op)) waiting.push_back(flat.edges()[edge].to);
  }
}

}  // namespace

Costs count_costs(const ModelFacts& facts) {
  const FlatGraph& flat = facts.flat();
  Costs costs{&flat, std::vector<Amount>(flat.size())};
  for (const Weight& weight : facts.weights()) {
    if (weight.is_parameter())
      costs.parameters[weight.user != kNoOp ? weight.user : weight.op] += weight.element_count();
  }
  costs.open_size = first_open_size(flat);
  if (has_open_batch(flat)) costs.at_batch_of_one = infer_at_batch(flat, flat.inferred().given, 1);
  costs.multiply_adds.reserve(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) costs.multiply_adds.push_back(products_of(flat, costs, op));
  repeat_bodies(flat, costs);
  doubt_version1_loops(flat, costs);
  return costs;
}

}  // namespace tracescope
