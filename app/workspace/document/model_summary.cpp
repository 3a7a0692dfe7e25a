#include "app/workspace/document/model_summary.h"

#include "app/workspace/document/runs/time_report.h"
#include "engine/analysis/checkpoint_surplus.h"
#include "engine/analysis/shape_flow.h"

namespace tracescope {

Costs costs_of(const ModelFacts& facts) {
  Costs costs(facts);
  if (costs.lacks_sizes() && !facts.flat().module().is_translated() && !costs.sizes().inputs().empty()) {
    std::map<OpId, Shape> given = costs.sizes().inputs();
    // Inference starts from the file, which lacks the shapes that the user gave to other inputs.
    const FlatGraph& flat = facts.flat();
    for (OpId op = 0; flat.inferred().replaces_stored && op < flat.instances()[0].graph->size(); ++op) {
      if (flat.inputs(op).empty() && flat.is_inferred(op, 0)) given.try_emplace(op, flat.output_type(op, 0).shape);
    }
    costs.learn(infer_shapes(flat, given));
  }
  return costs;
}

LayerTable summarize_model(const Document& document, const ModelFacts& facts, int depth) {
  Costs costs = costs_of(facts);
  LayerTable table = tabulate_layers(costs, depth);
  if (const auto surplus = find_checkpoint_surplus(document.file, facts))
    table.notes.push_back(surplus->describe() + ".");
  if (!facts.times()) return table;
  std::ranges::move(time_totals(facts), std::back_inserter(table.totals));
  std::ranges::move(time_notes(*facts.times()), std::back_inserter(table.notes));
  if (facts.is_training() || facts.flat().module().dialect() == Dialect::kKeras)
    table.notes.emplace_back("In training, a layer's time includes that of its gradients.");
  return table;
}

}  // namespace tracescope
