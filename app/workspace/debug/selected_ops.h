#pragma once

// What a selection means to a run. A layer or scope is no op, so it stands for the ops that give its results.

#include <string>
#include <vector>

#include "app/workspace/document/highlights.h"

namespace tracescope::inline app {

/// The selected op, a layer's output, or those ops of another group whose values leave it; if none does, all that
/// compute. In graph order, and empty if nothing is selected. For a group it looks at every op of the graph.
std::vector<OpId> result_ops(const Outline& outline, const Selection& selection);

/// A breakpoint's text: the op, or the group's name scope. A group that has none is stopped at by its last result.
std::string breakpoint_for(const Outline& outline, const Selection& selection);

/// The op's path, or the group's as it is drawn. Printable.
std::string name_of_selection(const Outline& outline, const Selection& selection);

}  // namespace tracescope::inline app
