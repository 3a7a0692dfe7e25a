#include "engine/retrace/retrace_causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "engine/retrace/retrace_cures.h"
#include "engine/retrace/trace_findings.h"
#include "formats/support/text.h"
#include "formats/values/signature_match.h"

namespace tracescope {
namespace {

using Kind = ArgumentType::Kind;

// A trace is compared with this many of the latest ones, which keeps a history of any length linear.
constexpr int32_t kTracesCompared = 512;

std::string shape_detail(const Shape& before, const Shape& after) {
  if (!before.has_rank() || !after.has_rank()) return "";
  if (before.rank() != after.rank()) return fmt::format("rank {} → {}", before.rank(), after.rank());
  const auto dim_text = [](int64_t dim) { return dim < 0 ? "None" : std::to_string(dim); };
  std::string detail;
  for (int axis = 0; axis < before.rank(); ++axis) {
    if (before.dim(axis) == after.dim(axis)) continue;
    detail += fmt::format("{}axis {}: {} → {}", detail.empty() ? "" : ", ", axis, dim_text(before.dim(axis)),
                          dim_text(after.dim(axis)));
  }
  return detail;
}

std::string structure_text(const ArgumentType& type) {
  if (type.kind == Kind::kSequence) return fmt::format("{} of {}", printable(type.text), type.children.size());
  std::string keys;
  for (const ArgumentType& child : type.children) keys += (keys.empty() ? "" : ", ") + printable(child.name);
  return fmt::format("{} with {}", printable(type.text), keys.empty() ? "nothing" : shortened(keys, 100));
}

class Comparison {
 public:
  void compare_parameters(const Signature& before, const Signature& after) {
    for (const ArgumentType& parameter : after) {
      argument_ = parameter.name;
      const auto earlier = std::ranges::find(before, parameter.name, &ArgumentType::name);
      if (earlier != before.end()) {
        compare(*earlier, parameter, parameter.name);
      } else {
        add(CauseKind::kStructure, parameter.name, "absent", parameter.to_string());
      }
    }
    for (const ArgumentType& parameter : before) {
      argument_ = parameter.name;
      if (std::ranges::find(after, parameter.name, &ArgumentType::name) == after.end()) {
        add(CauseKind::kStructure, parameter.name, parameter.to_string(), "absent");
      }
    }
  }

  std::vector<Cause> causes;

 private:
  void compare(const ArgumentType& before, const ArgumentType& after, const std::string& path) {
    if (before.is_container() && after.is_container()) {
      compare_containers(before, after, path);
    } else if (before.kind != after.kind) {
      add(CauseKind::kType, path, before.to_string(), after.to_string());
    } else if (after.is_graph_input()) {
      compare_tensors(before, after, path);
    } else if (before.identity != after.identity) {
      add(after.kind == Kind::kValue ? CauseKind::kValue : CauseKind::kObject, path, before.to_string(),
          after.to_string());
    }
  }

  void compare_tensors(const ArgumentType& before, const ArgumentType& after, const std::string& path) {
    const TensorType& old_type = before.tensor;
    const TensorType& new_type = after.tensor;
    if (old_type.dtype != new_type.dtype) {
      add(CauseKind::kDType, path, std::string(dtype_name(old_type.dtype)), std::string(dtype_name(new_type.dtype)));
    }
    if (old_type.shape != new_type.shape) {
      add(CauseKind::kShape, path, old_type.shape.to_string(), new_type.shape.to_string());
      causes.back().detail = shape_detail(old_type.shape, new_type.shape);
      for (int axis = 0; old_type.shape.rank() == new_type.shape.rank() && axis < new_type.shape.rank(); ++axis) {
        if (old_type.shape.dim(axis) != new_type.shape.dim(axis)) causes.back().axes.push_back(axis);
      }
    }
    if (before.identity != after.identity) {
      add(CauseKind::kObject, path, "variable " + printable(before.identity), "variable " + printable(after.identity));
      causes.back().detail = "the variables alias differently";
    }
  }

  void compare_containers(const ArgumentType& before, const ArgumentType& after, const std::string& path) {
    const bool same_names =
        std::ranges::equal(before.children, after.children, {}, &ArgumentType::name, &ArgumentType::name);
    if (before.kind != after.kind || before.identity != after.identity || !same_names) {
      add(CauseKind::kStructure, path, structure_text(before), structure_text(after));
      return;
    }
    for (size_t index = 0; index < after.children.size(); ++index) {
      const ArgumentType& child = after.children[index];
      if (accepts(before.children[index], child) && accepts(child, before.children[index])) continue;
      compare(before.children[index], child, after.child_path(path, index));
    }
  }

  void add(CauseKind kind, const std::string& path, std::string before, std::string after) {
    causes.push_back({kind, printable(argument_), printable(path), std::move(before), std::move(after), {}});
  }

  std::string argument_;
};

/// Explains the last trace of `history`. `same_object` lists the earlier ones made by the same `tf.function`.
void explain_last(const TraceLog& log, FunctionHistory& history, const std::vector<int32_t>& same_object) {
  TraceHistory& entry = history.traces.back();
  const TraceRecord& trace = log.traces[entry.trace];
  const auto position = static_cast<int32_t>(history.traces.size()) - 1;
  if (position == 0) {
    entry.causes = {{CauseKind::kFirst}};
  } else if (same_object.empty()) {
    // A new wrapper starts with an empty cache, whatever the arguments are.
    entry.closest = position - 1;
    entry.causes = differences(log.traces[history.traces[entry.closest].trace].signature, trace.signature);
    // A method gets such a wrapper for each instance, and then the instance is the cause.
    std::erase_if(entry.causes,
                  [](const Cause& cause) { return cause.kind != CauseKind::kObject || cause.path != "self"; });
    if (entry.causes.empty()) entry.causes = {{CauseKind::kNewFunction}};
  } else if (same_object.size() == 1 && log.traces[history.traces[same_object[0]].trace].created_variables) {
    entry.closest = same_object[0];
    entry.causes = {{CauseKind::kVariables}};
  } else {
    const auto oldest = std::max<int64_t>(0, std::ssize(same_object) - kTracesCompared);
    for (int64_t index = std::ssize(same_object) - 1; index >= oldest && entry.causes.size() != 1; --index) {
      auto causes = differences(log.traces[history.traces[same_object[index]].trace].signature, trace.signature);
      if (causes.empty() || (entry.closest >= 0 && causes.size() >= entry.causes.size())) continue;
      entry.closest = same_object[index];
      entry.causes = std::move(causes);
    }
    if (entry.causes.empty()) entry.causes = {{CauseKind::kObject, "", "", "", "", "called from another graph"}};
  }
}

}  // namespace

std::string_view cause_name(CauseKind kind) {
  constexpr std::array kNames = {"first", "shape",  "dtype",     "value",       "structure",
                                 "type",  "object", "variables", "new-function"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Cause::to_string() const {
  if (kind == CauseKind::kFirst) return "first trace";
  if (kind == CauseKind::kVariables) return "traced again because the first trace created variables";
  if (kind == CauseKind::kNewFunction) return "the same code was wrapped in a new tf.function";
  if (path.empty()) return detail;
  return fmt::format("{}: {} {} → {}{}", path, kind == CauseKind::kValue ? "Python value" : cause_name(kind), before,
                     after, detail.empty() ? "" : " (" + detail + ")");
}

std::vector<Cause> differences(const Signature& before, const Signature& after) {
  Comparison comparison;
  comparison.compare_parameters(before, after);
  return std::move(comparison.causes);
}

std::vector<FunctionHistory> explain_traces(const TraceLog& log) {
  std::vector<FunctionHistory> histories;
  std::vector<size_t> history_of_function;
  std::map<std::tuple<std::string_view, int32_t, int32_t>, size_t> by_definition;
  for (const FunctionRecord& function : log.functions) {
    const auto key = std::tuple(std::string_view(function.name), function.defined_at.source, function.defined_at.line);
    const auto [entry, is_new] = by_definition.emplace(key, histories.size());
    if (is_new) histories.push_back({function, {}, {}});
    history_of_function.push_back(entry->second);
  }

  std::vector<std::vector<int32_t>> positions_by_function(log.functions.size());
  std::vector<size_t> position_of_trace;
  for (int32_t index = 0; index < std::ssize(log.traces); ++index) {
    const int32_t function = log.traces[index].function;
    FunctionHistory& history = histories[history_of_function[function]];
    position_of_trace.push_back(history.traces.size());
    history.traces.push_back({index});
    explain_last(log, history, positions_by_function[function]);
    positions_by_function[function].push_back(static_cast<int32_t>(position_of_trace.back()));
  }
  for (int32_t index = 0; index < std::ssize(log.calls); ++index) {
    const int32_t trace = log.calls[index].trace;
    FunctionHistory& history = histories[history_of_function[log.traces[trace].function]];
    history.calls.push_back(index);
    ++history.traces[position_of_trace[trace]].calls;
  }
  for (int32_t index = 0; index < std::ssize(log.rejections); ++index)
    histories[history_of_function[log.rejections[index].function]].rejections.push_back(index);
  std::erase_if(histories, [](const FunctionHistory& history) {
    return history.traces.empty() && (history.rejections.empty() || history.function.explicit_graph);
  });
  const SourceLoops loops(log);
  for (FunctionHistory& history : histories) {
    prescribe_cures(log, loops, history);
    add_findings(log, loops, history);
  }
  return histories;
}

}  // namespace tracescope
