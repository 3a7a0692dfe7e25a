#pragma once

#include <span>
#include <string>

#include "app/workspace/document/document.h"

namespace tracescope::inline app {

/// Gives each graph of which a run is known its Execution, and lists its optimised and compiled forms after all other
/// graphs. `graph_of_stored` has the entry of each of the file's stored graphs. Throws FormatError.
void catalogue_runs(Document& document, std::span<const int32_t> graph_of_stored);

/// Why the graph lacks that form, or with kTraced its times, and what to do about it. Printable.
std::string why_not_run(const Document& document, int32_t graph, Form form);

}  // namespace tracescope::inline app
