#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/findings/retrace_causes.h"

namespace tracescope::inline app {

/// The text, whose lines end in line feeds, after the edits. Nothing if there are none, or one does not fit it.
std::optional<std::string> with_edits(const std::string& text, std::vector<SourceEdit> edits);

}  // namespace tracescope::inline app
