#include "app/cli/trace_commands.h"

#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/workspace/script/script_buffer.h"

namespace tracescope {

void run_trace(ScriptRun run) {
  if (run.trace.empty()) {
    run.trace = run.script.filename().replace_extension(".tftrace");
    std::error_code absent;
    if (std::filesystem::exists(run.script, absent)) complain("recording to " + run.trace.string());
  }
  become_script(run);
}

int run_history(const std::filesystem::path& path, const HistoryOptions& options, std::optional<int64_t> max_traces) {
  const auto document = open_and_warn(path);
  int status = print(history_report(*document, options));
  for (const FunctionHistory& history : document->histories) {
    if (!options.includes(history)) continue;
    if (!max_traces || history.function.explicit_graph || std::ssize(history.traces) <= *max_traces) continue;
    complain(fmt::format("{} was traced {} times, more than --max-traces {}", history.function.name,
                         history.traces.size(), *max_traces));
    status = kCheckFailed;
  }
  return status;
}

int run_lesson(const std::filesystem::path& path, bool uses_solution) {
  ScriptRun run{path};
  const auto lesson = parse_lesson(read_script(path));
  if (!lesson || lesson->checks.empty())
    throw FileError(path.string(), "it has no '# lesson:' line, or no '# check:' line");
  if (uses_solution) run.text = with_solution(ScriptBuffer(path).text, *lesson);
  int status = 0;
  for (const CheckResult& result : check_exercise(*lesson, *trace_and_open(run, {}))) {
    print(fmt::format("{}: {}\n", result.has_passed ? "passed" : "failed", result.text));
    if (!result.has_passed) status = kCheckFailed;
  }
  return status;
}

}  // namespace tracescope
