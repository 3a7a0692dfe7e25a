#pragma once

#include "app/workspace/document/document.h"
#include "engine/analysis/layer_table.h"

namespace tracescope {

/// The layers of one of the document's graphs, with a note if its checkpoint stores more than it uses.
LayerTable summarize_model(const Document& document, const ModelFacts& facts,
                           int depth = std::numeric_limits<int>::max());

}  // namespace tracescope
