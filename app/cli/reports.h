#pragma once

// What the reporting commands print, as text for people or as JSON. All throw FileError.

#include <string>

#include "app/workspace/document/document.h"
#include "formats/graph/flat_graph.h"

namespace tracescope::inline app {

/// With a graph's name, that graph is described in place of the file's stored one. Also throws UsageError.
std::string info_report(const Document& document, const std::string& graph_name, bool as_json);
/// Of the top-level graph. With `inside`, each call, branch or loop is followed by the ops of its bodies.
std::string ops_report(const FlatGraph& flat, const OpTimes* times, bool inside, bool as_json);

}  // namespace tracescope::inline app
