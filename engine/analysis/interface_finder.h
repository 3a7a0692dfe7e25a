#pragma once

#include "formats/facts/graph_interface.h"
#include "formats/reader/graph_file.h"

namespace tracescope {

/// Taken from the signature or the trace's outputs, either of which may be null, or from the graph's own results.
/// Otherwise the inputs are its placeholders and the outputs are a guess.
GraphInterface find_interface(const ModelFacts& facts, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs);

/// For a run, which must supply every handle that the graph takes: those of iterators and tables are among the
/// variables here, without a type. With `notes`, a variable is listed under its path and then under its node's name.
GraphInterface find_interface(const FlatGraph& flat, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs, const ModelNotes* notes = nullptr);

}  // namespace tracescope
