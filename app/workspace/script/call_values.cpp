#include "app/workspace/script/call_values.h"

#include <fmt/format.h>

#include "app/workspace/debug/debugger.h"
#include "app/workspace/debug/kept_calls.h"
#include "formats/system/text.h"
#include "formats/trace/kept_call.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"

// The recursion here follows nested arguments, whose depth is bounded.

namespace tracescope::inline app {
namespace {

constexpr size_t kPreviewWidth = 24;
constexpr int64_t kMostStepsForValues = 20'000;
constexpr std::chrono::seconds kPatienceForValues(2);

std::string preview_of(const Array& value) {
  return is_storable(value.dtype()) ? printable(array_preview(value, kPreviewWidth)) : "";
}

/// Calls `visit` with each part of the argument that is an input of the graph, and that input's value.
template <typename Visit>
void pair_with_inputs(ArgumentType& type, const std::string& path, std::span<const KeptValue>& values, Visit visit) {
  const bool is_handle = type.handle_dtype() != DType::kInvalid;
  for (size_t index = 0; !is_handle && index < type.children.size(); ++index)
    pair_with_inputs(type.children[index], type.child_path(path, index), values, visit);
  if ((!type.is_graph_input() && !is_handle) || values.empty()) return;
  if (type.tensor.dtype == values[0].value.dtype() && type.tensor.shape.accepts(values[0].value.shape()))
    visit(type, path, values[0].value);
  values = values.subspan(1);
}

template <typename Visit>
Signature visit_arguments(const TraceLog& log, const CallRecord& call, Visit visit) {
  Signature key = log.traces[call.trace].signature;
  const std::vector<KeptValue> values = load_call_values(log, call);
  std::span<const KeptValue> rest = values;
  for (ArgumentType& parameter : key) pair_with_inputs(parameter, parameter.name, rest, visit);
  return key;
}

/// Returns the results, or nothing if the run did not reach its end on real values.
std::optional<std::vector<std::string>> compute_again(const Document& document, int32_t call, CallValues& values,
                                                      const std::stop_token& stop) {
  Debugger debugger(PreparedRun(document, graph_of_call(document, call), {.call = call}, stop), {0, 0});
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForValues;
  std::vector<std::string> results(debugger.setup().fetches.size());
  std::vector<std::string> outputs(debugger.flat().size());
  for (int64_t steps = 0; !debugger.stepper().at_end(); ++steps) {
    if (steps == kMostStepsForValues || stop.stop_requested() || std::chrono::steady_clock::now() > deadline)
      return std::nullopt;
    debugger.step();
    debugger.advance(deadline);
    const OpId op = debugger.current_op();
    if (op == kNoOp) continue;
    const Step& step = debugger.current()->step;
    if (!step.outputs.empty()) outputs[op] = preview_of(step.outputs[0]);
    debugger.for_each_fetched(op, step, [&](size_t index, const Array& value) { results[index] = preview_of(value); });
  }
  if (!debugger.made_up().empty()) return std::nullopt;
  values.outputs = std::move(outputs);
  for (OpId op = 0; op < debugger.flat().size(); ++op) values.has_run.push_back(debugger.has_run(op));
  if (debugger.has_finished()) return results;
  if (debugger.current() != nullptr) values.note = "Run again here, it stops: " + printable(debugger.current()->error);
  return std::vector<std::string>();
}

}  // namespace

CallValues values_of_call(const Document& document, int32_t call, const std::stop_token& stop) {
  const TraceLog& log = *document.log();
  const CallRecord& record = log.calls[call];
  CallValues values;
  if (record.values < 0) {
    values.note = why_not_kept(document, call);
    return values;
  }
  std::optional<std::vector<std::string>> results;
  try {
    visit_arguments(log, record, [&](const ArgumentType&, const std::string& path, const Array& value) {
      values.arguments.push_back(printable(shortened(path, kPreviewWidth)) +
                                 (is_storable(value.dtype()) ? " = " + preview_of(value) : ""));
    });
    const GraphEntry& entry = graph_of_call(document, call);
    if (FlatGraph(entry.module->get(), entry.graph(), true).size() <= CallValues::kMostOps)
      results = compute_again(document, call, values, stop);
    if (!results) values.note = "The values on the edges are not computed here; the Step tab has them.";
    if (results && values.note.empty() && log.engine.starts_with("TensorFlow"))
      values.note = "The values on the edges are computed again, by tracescope's own kernels.";
  } catch (const std::runtime_error& error) {
    values.note = "The values on the edges are unknown: " + printable(shortened(error.what(), 200));
  }
  values.results = results.value_or(std::vector<std::string>());
  values.results.resize(log.traces[record.trace].outputs.size());
  try {
    for (const Outcome& outcome : load_call_ending(log, record).outcomes) {
      if (outcome.is_variable || outcome.index < 0 || outcome.index >= std::ssize(values.results)) continue;
      std::string& result = values.results[outcome.index];
      // A sample has no shape, and of a large result only some elements.
      const bool is_scalar = outcome.size == 1 && outcome.sample.size() == 1 && !result.starts_with('[');
      if (outcome.stride == 1) result = preview_of(is_scalar ? outcome.sample.reshaped(Shape()) : outcome.sample);
      if (result.empty()) result = counted(outcome.size, "number");
    }
  } catch (const FormatError& error) {
    values.note = "Its results cannot be read: " + printable(error.what());
  }
  std::erase(values.results, "");
  return values;
}

Signature key_of_call(const TraceLog& log, int32_t call) {
  const CallRecord& record = log.calls[call];
  try {
    if (record.values >= 0) {
      return visit_arguments(
          log, record, [](ArgumentType& type, const std::string&, const Array& value) { type.tensor = value.type(); });
    }
  } catch (const FormatError&) {
    // The run's own moment says that its values cannot be read.
  }
  return log.traces[record.trace].signature;
}

}  // namespace tracescope::inline app
