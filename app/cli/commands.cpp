#include "app/cli/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "app/cli/reports.h"
#include "formats/error.h"
#include "formats/file_io.h"
#include "formats/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Document> open_and_warn(const fs::path& path) {
  std::error_code absent;
  if (is_script(path) && fs::exists(path, absent)) {
    throw FileError(path.string(),
                    "it is a Python script, which this command does not run; record it first with `tracescope trace`");
  }
  auto document = open_document(path);
  for (const std::string& warning : document->warnings)
    complain(fmt::format("warning: {}: {}", path.string(), warning));
  return document;
}

int print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text))
    throw FileError("standard output", std::string("cannot write: ") + std::strerror(errno));
  return 0;
}

}  // namespace

void complain(std::string_view message) {
  std::fputs(("tracescope: " + printable(message, true) + "\n").c_str(), stderr);
}

void run_trace(ScriptRun run) {
  if (run.trace.empty()) {
    run.trace = run.script.filename().replace_extension(".tftrace");
    std::error_code absent;
    if (fs::exists(run.script, absent)) complain("recording to " + run.trace.string());
  }
  become_script(run);
}

int run_history(const fs::path& path, bool as_json, std::optional<int64_t> max_traces) {
  const auto document = open_and_warn(path);
  int status = print(history_report(*document, as_json));
  for (const FunctionHistory& history : document->histories) {
    if (!max_traces || history.function.explicit_graph || std::ssize(history.traces) <= *max_traces) continue;
    complain(fmt::format("{} was traced {} times, more than --max-traces {}", history.function.name,
                         history.traces.size(), *max_traces));
    status = kCheckFailed;
  }
  return status;
}

int run_info(const fs::path& path, const std::string& graph, bool as_json) {
  return print(info_report(*open_and_warn(path), graph, as_json));
}

int run_ops(const fs::path& path, const std::string& graph, bool as_json) {
  const auto document = open_and_warn(path);
  return print(ops_report(document->graphs[document->find_graph(graph)], as_json));
}

int run_export(const fs::path& path, const fs::path& output, ViewRequest request, const std::string& scope,
               ExportOptions options) {
  check_export_target(output, path);
  // Raw DOT has one node per op, and a closed scope would be another node.
  if (request.presentation.simplifications == Simplifications::none() &&
      lowercased(output.extension().string()) == ".dot")
    request.depth = kAllDepths;
  Placer placer;
  placer.warm_up();
  const auto document = open_and_warn(path);
  const auto outline = outline_of(document->graphs[document->find_graph(request.graph)], request.presentation);
  options.color_by = request.presentation.color_by;
  if (!scope.empty()) options.scope = require_groups(*outline, scope)[0];
  export_file(output, outline, requested_view(*outline, request), options, placer);
  return 0;
}

}  // namespace tracescope
