#pragma once

#include "formats/facts/graph_interface.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline engine {

/// Taken from the signature or the trace's outputs, either of which may be null, or from the graph's own results.
/// Otherwise the inputs are its placeholders and the outputs are a guess.
GraphInterface find_interface(const ModelFacts& facts, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs);

/// The variables that a signature reads, and that nothing which runs on loading touches.
std::vector<NamedTensor> find_unrestored_variables(const ModelFacts& facts, const ModelNotes& notes);

}  // namespace tracescope::inline engine
