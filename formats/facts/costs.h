#pragma once

#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/graph/ops/amount.h"

namespace tracescope::inline formats {

/// What the ops of a graph cost in one run. An open first axis of an input is the batch, and counts as 1.
struct Costs {
  const FlatGraph* flat = nullptr;
  /// Per op: the elements of the parameters that it is the first to use.
  std::vector<Amount> parameters;
  /// Per op, over all the trips of the loops around it. Of an If's or Case's branches, only the costliest counts.
  std::vector<Amount> multiply_adds;
  bool skips_branches = false;  ///< A branch with multiply-adds was left out.
  bool has_open_batch = false;
  /// Empty if the graph's own shapes were enough.
  InferredShapes at_batch_of_one;
  /// What else an input leaves open: "the sequence length (axis 1 of words)". Printable; empty if nothing.
  std::string open_size;

  /// The output's type at a batch of 1.
  TensorType sized_type(OpId op, int32_t port) const;
  /// Of one value. A handle counts as nothing, and the size of strings is unknown.
  Amount output_bytes(OpId op, int32_t port) const;
  /// "at a batch of 1", "unknown: a loop's trip count", or empty. Printable.
  std::string basis(const Amount& amount) const;
};

}  // namespace tracescope::inline formats
