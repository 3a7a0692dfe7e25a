#pragma once

// Leaving out the ops that a run can do without, inside functions too. The graphs must come from a file, and must not
// have been planned yet. Nodes keep their ids: one that is left out becomes a kLeftOutOp.

#include <set>
#include <span>
#include <string>

#include "engine/run/dependencies.h"

namespace tracescope::inline engine {

/// Variables and tables, by the shared names that they are declared with.
using ResourceNames = std::set<std::string>;

/// Null unless the node declares a variable, a table or the like.
const std::string* declared_resource(const OpNode& node);

/// After feeding: `cut` are the tensors that the fed ones were computed from. Leaves out whatever served only those,
/// and the assertions, reads and unused results that look at what is left out. All that `wanted` needs stays, and so do
/// assignments and prints. With `heeds_root_controls`, as for a Session, so do the outermost graph's control inputs.
void prune_behind_feeds(OpGraph& root, std::span<const Dependencies::Place> cut,
                        std::span<const Dependencies::Place> wanted, bool heeds_root_controls);

/// For a graph that restores or initialises: leaves only the ops that fill the `needed` resources. Those that these ops
/// read are added to `needed`. Returns the ones that it fills.
ResourceNames prune_to_resources(OpGraph& root, ResourceNames& needed);

}  // namespace tracescope::inline engine
