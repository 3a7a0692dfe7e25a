#pragma once

#include "app/workspace/document/document.h"
#include "engine/analysis/layer_table.h"

namespace tracescope {

/// The costs of a graph. Where following the batch from op to op leaves multiply-adds unknown, all shapes are inferred
/// anew at a batch of 1.
Costs costs_of(const ModelFacts& facts);

/// The layers of one of the document's graphs, with a note if its checkpoint stores more than it uses.
LayerTable summarize_model(const Document& document, const ModelFacts& facts,
                           int depth = std::numeric_limits<int>::max());

}  // namespace tracescope
