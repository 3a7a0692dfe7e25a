#include "engine/analysis/optimizer_slots.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/analysis/layer_meaning.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

constexpr WeightId kSeveralWeights = kNoWeight - 1;

/// Per op: the parameter into whose update its value goes.
std::vector<WeightId> served_parameters(const FlatGraph& flat, const std::vector<Role>& roles,
                                        const FoundWeights& weights) {
  std::vector<WeightId> served(flat.size(), kNoWeight);
  std::vector<OpId> waiting;
  const auto serve = [&](OpId op, WeightId parameter) {
    if (served[op] == parameter || served[op] == kSeveralWeights) return;
    served[op] = served[op] == kNoWeight ? parameter : kSeveralWeights;
    waiting.push_back(op);
  };
  for (OpId op = 0; op < flat.size(); ++op) {
    const WeightId target = roles[op] == Role::kOptimizer ? updated_weight(flat, weights, op) : kNoWeight;
    if (target != kNoWeight && weights.all[target].is_parameter()) serve(op, target);
  }
  while (!waiting.empty()) {
    const OpId op = waiting.back();
    waiting.pop_back();
    for (const FlatGraph::Edge& edge : flat.inputs(op)) {
      if (!edge.is_control() && roles[edge.from] == Role::kOptimizer) serve(edge.from, served[op]);
    }
  }
  return served;
}

/// Whether a square root is taken of the value, at most `hops` ops later. A value that many ops take is not followed.
bool leads_to_root(const FlatGraph& flat, OpId op, int hops) {
  constexpr size_t kMostUsers = 8;
  if (primitive_of(flat, op) == Primitive::kRoot) return true;
  return hops > 0 && flat.outputs(op).size() <= kMostUsers && std::ranges::any_of(flat.outputs(op), [&](EdgeId id) {
           return !flat.edges()[id].is_control() && leads_to_root(flat, flat.edges()[id].to, hops - 1);
         });
}

}  // namespace

void name_optimizer_slots(const FlatGraph& flat, const std::vector<Role>& roles, FoundWeights& weights) {
  const auto lacks_name = [&](const Weight& weight) {
    const std::string_view own = flat.node(weight.op).name;
    if (weight.kind != WeightKind::kOptimizerState || !own.ends_with("resource") || !own.starts_with(weight.name))
      return false;
    // A learning rate is only read, and a count of steps is a whole number.
    return !is_integer(weight.type.dtype) && std::ranges::any_of(flat.outputs(weight.op), [&](EdgeId id) {
      return !flat.traits(flat.edges()[id].to).only_reads && !flat.traits(flat.edges()[id].to).is_read;
    });
  };
  if (std::ranges::none_of(weights.all, lacks_name)) return;
  const std::vector<WeightId> served = served_parameters(flat, roles, weights);
  std::map<WeightId, std::vector<Weight*>> slots;
  for (Weight& weight : weights.all) {
    if (served[weight.op] >= 0 && lacks_name(weight)) slots[served[weight.op]].push_back(&weight);
  }
  const auto holds_squares = [&](const Weight* slot) { return leads_to_root(flat, slot->op, 3); };
  for (const auto& [parameter, own] : slots) {
    // Keras's words are certain only for a momentum alone, or with a mean of squares beside it.
    const bool has_words = own.size() <= 2 && std::ssize(own) - std::ranges::count_if(own, holds_squares) == 1;
    for (int number = 0; Weight * slot : own) {
      std::string word = own.size() == 1 ? "state" : fmt::format("state {}", ++number);
      if (has_words) word = holds_squares(slot) ? "velocity" : "momentum";
      slot->name = fmt::format("{} {}", weights.all[parameter].name, word);
    }
  }
}

}  // namespace tracescope::inline engine
