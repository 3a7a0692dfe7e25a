#pragma once

// The commands that run scripts and read their histories. They return and throw as those of commands.h do.

#include <filesystem>
#include <optional>

#include "app/cli/history_report.h"
#include "app/workspace/script/script_runner.h"

namespace tracescope {

/// What is wrong with the value of `--keep-calls`; empty if nothing is.
std::string problem_with_call_ranges(const std::string& text);

[[noreturn]] void run_trace(ScriptRun run);
int run_history(const std::filesystem::path& path, const HistoryOptions& options, std::optional<int64_t> max_traces);

}  // namespace tracescope
