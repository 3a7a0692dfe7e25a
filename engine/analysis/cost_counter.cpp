#include "engine/analysis/cost_counter.h"

#include <fmt/format.h>

#include "engine/analysis/needed_ops.h"
#include "engine/analysis/op_rules.h"
#include "engine/analysis/shape_flow.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// Names the first size, other than a batch, that an input leaves open.
std::string first_open_size(const FlatGraph& flat) {
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!brings_data(flat, op)) continue;
    const TensorType type = flat.output_type(op, 0);
    if (!type.shape.has_rank() && type.dtype != DType::kResource && type.dtype != DType::kBool && !is_rate(flat, op))
      return fmt::format("the shape of {}", printable(shortened(flat.node(op).name, 60)));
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
        runs[index] = counted.contains(caller) ? Amount{counted.at(caller) + (instances[index].role == "cond" ? 1 : 0)}
                                               : Amount{0, Gap::kTripCount};
      } else if (is_one_of(flat.node(caller).op, {"ReduceDataset", "For"})) {
        runs[index] = {0, Gap::kTripCount};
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

void count_products(const FlatGraph& flat, Costs& costs) {
  costs.multiply_adds.resize(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) costs.multiply_adds[op] = products_of(flat, costs, op);
}

/// Whether a flow of shapes could tell more of what has been counted: a size, or the trips of a loop.
bool may_gain_from_flow(const FlatGraph& flat, const Costs& costs) {
  if (!flat.inferred().dtypes.empty()) return false;
  const auto is_loop = [&](const FlatGraph::Instance& body) {
    return body.caller != kNoOp && flat.traits(body.caller).control == ControlKind::kWhile;
  };
  return std::ranges::count(costs.multiply_adds, Gap::kSize, &Amount::gap) > 0 ||
         std::ranges::any_of(flat.instances(), is_loop);
}

}  // namespace

Costs count_costs(const ModelFacts& facts, const std::optional<std::vector<OpId>>& outputs) {
  const FlatGraph& flat = facts.flat();
  Costs costs;
  costs.flat = &flat;
  costs.parameters.resize(flat.size());
  for (const Weight& weight : facts.weights()) {
    if (weight.is_parameter())
      costs.parameters[weight.user != kNoOp ? weight.user : weight.op] += weight.element_count();
  }
  costs.open_size = first_open_size(flat);
  costs.has_open_batch = has_open_batch(flat);
  if (!costs.has_open_batch) count_products(flat, costs);
  if (costs.has_open_batch || may_gain_from_flow(flat, costs)) {
    costs.at_batch_of_one = infer_at_batch(flat, flat.inferred().given, 1);
    count_products(flat, costs);
  }
  if (!flat.module().is_translated()) {
    const std::vector<bool> is_needed = find_needed_ops(costs, outputs);
    for (OpId op = 0; op < flat.size(); ++op) {
      if (!is_needed[op]) costs.multiply_adds[op] = {};
    }
  }
  repeat_bodies(flat, costs);
  doubt_version1_loops(flat, costs);
  return costs;
}

}  // namespace tracescope::inline engine
