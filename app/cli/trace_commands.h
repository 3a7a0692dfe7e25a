#pragma once

#include <filesystem>
#include <optional>

#include "app/cli/history_report.h"

namespace tracescope::inline app {

/// Returns and throws as the commands of commands.h do.
int run_history(const std::filesystem::path& path, const HistoryOptions& options, std::optional<int64_t> max_traces);

}  // namespace tracescope::inline app
