#include "app/workspace/document/model_summary.h"

#include "app/workspace/document/runs/time_report.h"
#include "engine/analysis/checkpoint_surplus.h"

namespace tracescope {

LayerTable summarize_model(const Document& document, const ModelFacts& facts, int depth) {
  LayerTable table = tabulate_layers(facts, depth);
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
