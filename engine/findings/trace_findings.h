#pragma once

#include "engine/findings/body_notes.h"
#include "engine/findings/retrace_causes.h"

namespace tracescope::inline engine {

/// Adds to a history what its counts hide: traces with the same graph, unrolled loops, values that were frozen into a
/// graph, and rejected calls. A graph that cannot be read is passed over.
void add_findings(const TraceLog& log, const BodyNotes& notes, FunctionHistory& history);

}  // namespace tracescope::inline engine
