#pragma once

#include <string>
#include <vector>

#include "formats/graph/dialect.h"
#include "formats/graph/graph.h"

namespace tracescope::inline formats {

/// The texts are printable, and empty on the side that lacks the attribute.
struct AttrDifference {
  std::string name;
  std::string before;
  std::string after;
};

/// The attributes in which two nodes of one op type differ, by name. One that is left out is at its default, and
/// tensors are compared by value. Those that a NodeDigest leaves out are left out here too.
std::vector<AttrDifference> attr_differences(const Graph& earlier_graph, NodeId earlier, const Graph& later_graph,
                                             NodeId later, Dialect dialect);

}  // namespace tracescope::inline formats
