#pragma once

#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope {

struct GradientLinks {
  std::vector<OpId> forward;   ///< The op that this one helps to differentiate, once for each place that calls it.
  std::vector<OpId> backward;  ///< The ops that differentiate this one.
};

/// A trace records them. In other graphs only a forward op is inferred, from TensorFlow's naming and the dataflow, and
/// none where those leave a choice.
GradientLinks gradient_links(const FlatGraph& flat, OpId op);

}  // namespace tracescope
