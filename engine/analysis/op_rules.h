#pragma once

// Runs the op table's rules on the ops of a graph whose shapes are settled.

#include "formats/facts/costs.h"
#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// The multiply-adds of one run of the op, at the costs' shapes.
Amount products_of(const FlatGraph& flat, const Costs& costs, OpId op);

/// The `input` of each of its operands is an index into the op's edges in the flat graph.
OpMeaning meaning_of(const ModelFacts& facts, OpId op);

}  // namespace tracescope::inline engine
