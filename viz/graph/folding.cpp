#include "viz/graph/folding.h"

#include <algorithm>
#include <numeric>

#include "formats/graph/ops/op_table.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline viz {
namespace {

constexpr int64_t kLargestValueShown = 4;

OpId first_data_consumer(const FlatGraph& flat, OpId op) {
  for (const EdgeId id : flat.outputs(op)) {
    if (!flat.edges()[id].is_control()) return flat.edges()[id].to;
  }
  return kNoOp;
}

int64_t data_input_count(const FlatGraph& flat, OpId op) {
  return std::ranges::count_if(flat.inputs(op), [](const FlatGraph::Edge& edge) { return !edge.is_control(); });
}

}  // namespace

bool is_shown_by_value(const TensorType& type) {
  return is_storable(type.dtype) && type.dtype != DType::kString && type.shape.rank() <= 1 &&
         type.shape.element_count() <= kLargestValueShown;
}

Folding fold_constants_and_reads(const FlatGraph& flat, bool enabled) {
  Folding folding{std::vector(flat.size(), kNoOp), std::vector<OpId>(flat.size()), std::vector<bool>(flat.size())};
  std::iota(folding.host.begin(), folding.host.end(), 0);
  std::vector<OpId> folded;
  const auto try_fold = [&](OpId op, OpId origin) {
    // With no consumer to carry its chip, an op keeps its box.
    if (first_data_consumer(flat, op) == kNoOp) return;
    folding.origin[op] = origin;
    folded.push_back(op);
  };
  for (OpId op = 0; enabled && op < flat.size(); ++op) {
    if ((flat.traits(op).is_constant || is_variable(flat, op)) && data_input_count(flat, op) == 0) try_fold(op, op);
  }
  for (size_t next = 0; next < folded.size(); ++next) {
    const OpId op = folded[next];
    for (const EdgeId id : flat.outputs(op)) {
      const FlatGraph::Edge& edge = flat.edges()[id];
      const OpTraits& traits = flat.traits(edge.to);
      if (!edge.is_control() && (traits.passes_on || traits.prepares_constant) && flat.bodies(edge.to).empty() &&
          data_input_count(flat, edge.to) == 1) {
        try_fold(edge.to, folding.origin[op]);
      }
    }
  }
  // A folded consumer comes later in the list than what it reads, so going backwards finds its host settled.
  for (auto op = folded.rbegin(); op != folded.rend(); ++op)
    folding.host[*op] = folding.host[first_data_consumer(flat, *op)];
  return folding;
}

}  // namespace tracescope::inline viz
