#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "app/cli/history_report.h"

namespace tracescope::inline app {

/// Why a run does not keep to `--max-traces`, or cannot be shown to. Empty if it does.
std::vector<std::string> budget_failures(const RecordedRun& run, const HistoryOptions& options, int64_t max_traces);

}  // namespace tracescope::inline app
