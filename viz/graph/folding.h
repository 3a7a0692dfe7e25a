#pragma once

#include <string>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline viz {

/// Which ops have no box of their own. Constants, variables and reads of them are folded: they are chips on the ops
/// that use them. In a model, plumbing has no box either, and its data edges end at its host's.
struct Folding {
  /// Per op: the constant or variable that it is or reads, or kNoOp if it is not folded.
  std::vector<OpId> origin;
  /// Per op: the op whose box stands for it.
  std::vector<OpId> host;
  /// Per op: it is folded although it computes, and so counts as plumbing. If it is its own origin, it has no chip.
  std::vector<bool> is_side_work;

  bool has_box(OpId op) const { return host[op] == op; }
  bool is_folded(OpId op) const { return origin[op] != kNoOp; }
  bool is_plumbing(OpId op) const { return !has_box(op) && !is_folded(op); }
};

/// Without `enabled`, nothing is folded.
Folding fold_constants_and_reads(const FlatGraph& flat, bool enabled);

/// Whether a constant's chip has its value. A few numbers are a part of the graph's form. A string may be a password or
/// a path, and pictures are made to be passed on.
bool is_shown_by_value(const TensorType& type);

}  // namespace tracescope::inline viz
