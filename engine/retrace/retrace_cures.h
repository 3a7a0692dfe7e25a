#pragma once

#include "engine/retrace/retrace_causes.h"
#include "engine/retrace/source_loops.h"

namespace tracescope {

/// Given a history's causes, works out its cures, which traces are harmless, and how like traces fold into rows.
void prescribe_cures(const TraceLog& log, const SourceLoops& loops, FunctionHistory& history);

}  // namespace tracescope
