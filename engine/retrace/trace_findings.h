#pragma once

#include "engine/retrace/retrace_causes.h"
#include "engine/retrace/source_loops.h"

namespace tracescope {

/// Adds to a history what its counts hide: traces with the same graph, unrolled loops and rejected calls. A graph that
/// cannot be read is passed over.
void add_findings(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history);

}  // namespace tracescope
