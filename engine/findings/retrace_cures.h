#pragma once

#include "engine/findings/body_notes.h"
#include "engine/findings/retrace_causes.h"

namespace tracescope::inline engine {

/// Given a history's causes, works out its cures, which traces are harmless, and how like traces fold into rows.
void prescribe_cures(const TraceLog& log, const BodyNotes& notes, FunctionHistory& history);

}  // namespace tracescope::inline engine
