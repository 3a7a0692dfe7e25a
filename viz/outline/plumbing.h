#pragma once

// The ops of a model that compute nothing: wrapper calls, their parameters and results, Identities that nobody named,
// and the NoOps that gather control edges.

#include <string>
#include <vector>

#include "formats/facts/model_facts.h"
#include "viz/graph/folding.h"

namespace tracescope::inline viz {

/// An input or output of a model.
struct Terminal {
  OpId op = kNoOp;
  bool is_output = false;
  /// False for an op that also computes, and so stays in its layer and keeps its look.
  bool stands_alone = true;
  std::string key;  ///< The signature's; may be empty. Any bytes.
};

/// Gives each plumbing op a host in `folding`, and returns the terminals, sorted by op. An op that hands a value on
/// joins the box that the value comes from, or the output that it leads to, so edges run straight through it.
std::vector<Terminal> fold_plumbing(const ModelFacts& facts, Folding& folding);

}  // namespace tracescope::inline viz
