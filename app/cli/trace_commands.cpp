#include "app/cli/trace_commands.h"

#include <charconv>

#include "app/cli/commands.h"
#include "app/cli/trace_budget.h"
#include "formats/system/text.h"
#include "formats/trace/run_files.h"

namespace tracescope {
namespace {

RecordedRun open_recorded_run(const std::filesystem::path& path) {
  RecordedRun run{open_and_warn(path)};
  if (run.program->log() == nullptr)
    throw FileError(path.string(), "it holds a graph but no history; `tracescope trace SCRIPT.py` records one");
  WorkerFiles files = find_worker_files(path, run.program->log()->run);
  for (const std::filesystem::path& file : files.of_run) run.workers.push_back(open_and_warn(file));
  run.unreadable = std::move(files.unreadable);
  return run;
}

}  // namespace

std::string problem_with_call_ranges(const std::string& text) {
  const auto number_in = [](std::string_view digits) {
    int64_t number = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, number).ptr == end ? number : 0;
  };
  for (const std::string_view range : split(text, ',')) {
    const size_t dash = range.find('-');
    const int64_t first = number_in(range.substr(0, dash));
    const int64_t last = dash == std::string_view::npos ? first : number_in(range.substr(dash + 1));
    if (first < 1 || last < first)
      return "'" + printable(range) + "' is neither a call's number, from 1, nor a range such as 298-302";
  }
  return "";
}

void run_trace(ScriptRun run) {
  if (run.trace.empty()) {
    run.trace = run.script.filename().replace_extension(".tftrace");
    std::error_code absent;
    if (std::filesystem::exists(run.script, absent)) complain("recording to " + run.trace.string());
  }
  become_script(run);
}

int run_history(const std::filesystem::path& path, const HistoryOptions& options, std::optional<int64_t> max_traces) {
  const RecordedRun run = open_recorded_run(path);
  print(history_report(run, options));
  if (!max_traces) return 0;
  const std::vector<std::string> failures = budget_failures(run, options, *max_traces);
  for (const std::string& failure : failures) complain(failure);
  return failures.empty() ? 0 : kCheckFailed;
}

}  // namespace tracescope
