#include "app/workspace/script/lesson.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "app/workspace/debug/breakpoint.h"
#include "app/workspace/script/script_runner.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/system.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

std::string with_line_feeds(std::string text) {
  for (size_t at = 0; (at = text.find("\\n", at)) != std::string::npos;) text.replace(at, 2, "\n");
  return text;
}

int64_t count_printed(const TraceLog& log, std::string_view quantity, std::string_view text) {
  return std::ranges::count_if(log.outputs, [&](const OutputRecord& output) {
    const bool is_in_phase = quantity == "printed" ||
                             output.phase == (quantity == "run-time" ? OutputPhase::kRunTime : OutputPhase::kTraceTime);
    return is_in_phase && output.text.find(text) != std::string::npos;
  });
}

int64_t count_ops(const GraphEntry& entry, const std::string& pattern) {
  if (pattern.empty()) return entry.graph().stored_count();
  try {
    const std::vector<bool> matches = ops_matching(FlatGraph(entry.module->get(), entry.graph(), true), pattern);
    return std::count(matches.begin(), matches.end(), true);
  } catch (const UsageError&) {
    return 0;
  }
}

/// The count, and what to call it. Throws UsageError for an unknown quantity.
std::pair<int64_t, std::string> measure(const Document& document, const std::string& quantity,
                                        const std::string& subject) {
  if (quantity == "printed" || quantity == "run-time" || quantity == "trace-time")
    return {count_printed(*document.log(), quantity, subject),
            fmt::format("Lines with \"{}\"{}", subject, quantity == "printed" ? "" : " at " + quantity)};
  if (quantity != "traces" && quantity != "calls" && quantity != "ops")
    throw UsageError("it counts nothing that is known");
  const std::string name = subject.substr(0, subject.find(' '));
  const std::string pattern = subject.substr(std::min(name.size() + 1, subject.size()));
  const auto history = std::ranges::find_if(
      document.histories, [&](const FunctionHistory& each) { return name == "*" || each.function.name == name; });
  const std::string label =
      fmt::format("{}{} of {}", pattern.empty() ? "" : pattern + " ", quantity, name == "*" ? "the graph" : name);
  if (history == document.histories.end() || history->traces.empty()) return {0, label};
  if (quantity != "ops")
    return {quantity == "traces" ? std::ssize(history->traces) : std::ssize(history->calls), label};
  return {count_ops(document.graphs[document.graph_of_trace[history->traces.back().trace]], pattern), label};
}

CheckResult run_check(const std::string& check, const Document& document) {
  const size_t first = check.find(' ');
  const size_t last = check.rfind(' ');
  int64_t bound = 0;
  const bool has_bound = last != std::string::npos && last >= first + 5 &&
                         std::from_chars(&check[last + 1], &check[check.size()], bound).ec == std::errc();
  const std::map<std::string, std::string> wording = {{"==", "exactly"}, {"<=", "at most"}, {">=", "at least"}};
  const auto relation = has_bound ? wording.find(check.substr(last - 2, 2)) : wording.end();
  try {
    if (relation == wording.end()) throw UsageError("it must end in ==, <= or >= and a number");
    const auto [count, label] = measure(document, check.substr(0, first), check.substr(first + 1, last - first - 4));
    const bool has_passed = count == bound || relation->first == (count < bound ? "<=" : ">=");
    return {has_passed, fmt::format("{}: {}{}", label, count,
                                    has_passed ? "" : fmt::format(", not {} {}", relation->second, bound))};
  } catch (const UsageError& error) {
    return {false, fmt::format("The check '{}' cannot be read: {}", check, error.what())};
  }
}

fs::path own_lessons_folder() {
  return user_folder("XDG_DATA_HOME", ".local/share").value_or("/.local/share") / "tracescope/lessons";
}

}  // namespace

std::optional<Lesson> parse_lesson(std::string_view script) {
  std::map<std::string_view, std::vector<std::string>> entries;
  std::string* open_entry = nullptr;
  for (std::string_view line : split(script, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    const size_t colon = line.find(": ");
    if (open_entry != nullptr && line.starts_with("#   ")) {
      *open_entry += printable(line.substr(3));
    } else {
      const bool has_key = line.starts_with("# ") && colon != std::string_view::npos;
      open_entry =
          has_key ? &entries[line.substr(2, colon - 2)].emplace_back(printable(line.substr(colon + 2))) : nullptr;
    }
  }
  const auto one = [&](std::string_view key) { return entries[key].empty() ? "" : entries[key][0]; };
  if (entries["lesson"].empty()) return std::nullopt;
  return Lesson{one("lesson"),   entries["step"],  one("predict"),     one("answer"),
                one("exercise"), entries["check"], entries["solution"]};
}

std::string with_solution(std::string script, const Lesson& lesson) {
  constexpr std::string_view kArrow = " ==> ";
  for (const std::string& solution : lesson.solutions) {
    const size_t arrow = solution.find(kArrow);
    const std::string old_text = with_line_feeds(solution.substr(0, arrow));
    const size_t at = script.find(old_text);
    const bool is_in_comment = at != std::string::npos && script[script.rfind('\n', at) + 1] == '#';
    if (arrow == std::string::npos || at == std::string::npos || is_in_comment)
      throw UsageError("the solution does not fit the script as it is now: " + solution);
    script.replace(at, old_text.size(), with_line_feeds(solution.substr(arrow + kArrow.size())));
  }
  return script;
}

std::vector<CheckResult> check_exercise(const Lesson& lesson, const Document& document) {
  std::vector<CheckResult> results;
  if (!document.log()->errors.empty()) results.push_back({false, "The script must run without an error"});
  for (const std::string& check : lesson.checks) results.push_back(run_check(check, document));
  return results;
}

std::vector<ListedLesson> list_lessons() {
  std::vector<ListedLesson> lessons;
  for (const fs::path& folder : {program_folder() / "lessons", own_lessons_folder()}) {
    std::error_code absent;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, absent); !absent && entry != fs::directory_iterator();
         entry.increment(absent))
      paths.push_back(*entry);
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      try {
        if (const auto lesson = is_script(path) ? parse_lesson(read_script(path)) : std::nullopt)
          lessons.push_back({lesson->title, path});
      } catch (const FileError&) {
        continue;
      }
    }
  }
  return lessons;
}

bool is_bundled(const fs::path& script) {
  std::error_code absent;
  const fs::path folder = fs::canonical(script, absent).parent_path();
  return fs::equivalent(folder, program_folder() / "lessons", absent) ||
         fs::equivalent(folder, program_folder() / "examples", absent);
}

}  // namespace tracescope
