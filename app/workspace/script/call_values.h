#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "formats/graph/flat_graph.h"

namespace tracescope::inline app {

/// What went into one recorded call, through it and out of it, as short printable texts.
struct CallValues {
  /// A larger graph is not run for the values on its edges.
  static constexpr OpId kMostOps = 1000;

  std::vector<std::string> arguments;  ///< "x = [1 2]", as recorded.
  std::vector<std::string> results;    ///< As recorded, or else as computed again.
  /// Per op, with calls opened: its first output in its last run, as computed again. Empty if that was not done.
  std::vector<std::string> outputs;
  std::vector<bool> has_run;  ///< Likewise.
  std::string note;           ///< A sentence on what is missing, or on what the values rest.
};

/// Any thread may call these. A call is an index into the log's.
CallValues values_of_call(const Document& document, int32_t call, const std::stop_token& stop = {});
/// The key that the call was looked up by: its trace's signature, with its real shapes where they were recorded.
Signature key_of_call(const TraceLog& log, int32_t call);

}  // namespace tracescope::inline app
