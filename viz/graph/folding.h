#pragma once

#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// Which constants, variables and reads of them are drawn as chips on the ops that use them, instead of as boxes.
struct Folding {
  /// Per op: the constant or variable that it is or reads, or kNoOp if it is not folded.
  std::vector<OpId> origin;
  /// Per op: the first unfolded op that uses it, or itself if it is not folded.
  std::vector<OpId> host;

  bool is_folded(OpId op) const { return origin[op] != kNoOp; }
};

/// Without `enabled`, nothing is folded.
Folding fold_constants_and_reads(const FlatGraph& flat, bool enabled);

/// "W1 4×8" or "0.5": what the chip for a folded input says.
std::string chip_text(const FlatGraph& flat, const Folding& folding, const FlatGraph::Edge& input);

}  // namespace tracescope
