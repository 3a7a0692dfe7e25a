#include "app/workspace/script/exercise.h"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "formats/facts/model_names.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

/// A count, and the sentence that tells it.
struct Measurement {
  int64_t count = 0;
  std::string sentence;
  bool names_no_function = false;
  bool has_graph = true;
};

std::string times_text(int64_t count) { return count == 1 ? "once" : (count == 2 ? "twice" : counted(count, "time")); }

Measurement measure_printed(const TraceLog& log, std::string_view quantity, std::string_view text) {
  const bool is_run_time = quantity == "run-time";
  const int64_t count = std::ranges::count_if(log.outputs, [&](const OutputRecord& output) {
    const bool is_in_phase =
        quantity == "printed" || output.phase == (is_run_time ? OutputPhase::kRunTime : OutputPhase::kTraceTime);
    return is_in_phase && output.text.find(text) != std::string::npos;
  });
  return {count, fmt::format("\"{}\" was {}printed{}{}", text, count == 0 ? "never " : "",
                             count == 0 ? "" : " " + times_text(count),
                             quantity == "printed" ? "" : (is_run_time ? " at run time" : " at trace time"))};
}

/// `patterns` are types or scopes, with "|" between them.
int64_t count_ops(const GraphEntry& entry, const std::string& patterns) {
  if (patterns.empty()) return entry.graph().stored_count();
  const FlatGraph flat(entry.module->get(), entry.graph(), true);
  int64_t count = 0;
  for (const std::string_view pattern : split(patterns, '|')) {
    const std::vector<bool> matches = ops_matching(flat, pattern);
    count += std::count(matches.begin(), matches.end(), true);
  }
  return count;
}

bool is_defined_in(const TraceLog& log, const std::string& name) {
  return std::ranges::any_of(log.sources, [&](const SourceFile& source) {
    return source.text.find("def " + name + "(") != std::string::npos;
  });
}

/// Throws UsageError for an unknown quantity.
Measurement measure(const Document& document, const std::string& quantity, const std::string& subject) {
  if (quantity == "printed" || quantity == "run-time" || quantity == "trace-time")
    return measure_printed(*document.log(), quantity, subject);
  if (quantity != "traces" && quantity != "calls" && quantity != "ops")
    throw UsageError("it counts nothing that is known");
  const std::string name = subject.substr(0, subject.find(' '));
  const std::string pattern = subject.substr(std::min(name.size() + 1, subject.size()));
  const auto history = std::ranges::find_if(
      document.histories, [&](const FunctionHistory& each) { return name == "*" || each.function.name == name; });
  if (history == document.histories.end() && name != "*" && !is_defined_in(*document.log(), name))
    return {0, "The check is about " + name + ", but the script has no function of that name", true};
  if (history == document.histories.end() || history->traces.empty())
    return {0, name == "*" ? "No graph was made" : name + " has no graph", false, false};
  const std::string title = printable(history->function.name);
  if (quantity == "traces")
    return {std::ssize(history->traces), title + " was traced " + times_text(std::ssize(history->traces))};
  if (quantity == "calls")
    return {std::ssize(history->calls), title + " was called " + times_text(std::ssize(history->calls))};
  const int64_t count = count_ops(document.graphs[document.graph_of_trace[history->traces.back().trace]], pattern);
  const std::string kind = pattern.substr(0, pattern.find('|'));
  return {count, fmt::format("{} has {}", name == "*" ? "The graph" : "The graph of " + name,
                             counted(count, kind.empty() ? "op" : kind + " op"))};
}

CheckResult run_check(const Lesson::Check& check, const Document& document) {
  const std::string& rule = check.rule;
  const size_t first = rule.find(' ');
  const size_t last = rule.rfind(' ');
  int64_t bound = 0;
  const bool has_bound = last != std::string::npos && last >= first + 5 &&
                         std::from_chars(&rule[last + 1], &rule[rule.size()], bound).ec == std::errc();
  const std::map<std::string, std::string> wording = {{"==", ""}, {"<=", "at most "}, {">=", "at least "}};
  const auto relation = has_bound ? wording.find(rule.substr(last - 2, 2)) : wording.end();
  try {
    if (relation == wording.end()) throw UsageError("it must end in ==, <= or >= and a number");
    const std::string quantity = rule.substr(0, first);
    const Measurement found = measure(document, quantity, rule.substr(first + 1, last - first - 4));
    if (found.names_no_function) return {false, found.sentence + ".", true};
    if (found.count == bound || relation->first == (found.count < bound ? "<=" : ">="))
      return {true, found.sentence + "."};
    if (!found.has_graph) return {false, found.sentence + ", and needs one."};
    const std::string wanted = bound == 0 ? "none" : (quantity == "ops" ? with_commas(bound) : times_text(bound));
    return {false, fmt::format("{}, and the aim is {}{}.{}{}", found.sentence, bound == 0 ? "" : relation->second,
                               wanted, check.advice.empty() ? "" : " ", check.advice)};
  } catch (const UsageError& error) {
    return {false, fmt::format("The check '{}' cannot be read: {}.", rule, error.what())};
  }
}

}  // namespace

std::vector<CheckResult> check_exercise(const Lesson& lesson, const Document& document) {
  std::vector<CheckResult> results;
  if (!document.log()->errors.empty()) {
    results.push_back({false, "The script must run without an error, but raised " +
                                  printable(shortened(document.log()->errors.back().summary, 200))});
  } else if (!document.log()->is_whole) {
    results.push_back({false, "The script must run to its end."});
  }
  for (const Lesson::Check& check : lesson.checks) {
    CheckResult result = run_check(check, document);
    // Every check on a function without a graph says the same.
    if (std::ranges::count(results, result.text, &CheckResult::text) == 0) results.push_back(std::move(result));
  }
  return results;
}

}  // namespace tracescope::inline app
