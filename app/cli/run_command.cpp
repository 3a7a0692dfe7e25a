#include "app/cli/run_command.h"

#include <fmt/format.h>

#include <cmath>

#include "app/cli/commands.h"
#include "app/cli/json.h"
#include "app/workspace/debug/debugger.h"
#include "app/workspace/document/gradient_links.h"
#include "app/workspace/document/output_guard.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"
#include "formats/values/npy.h"

namespace tracescope {
namespace {

constexpr int64_t kMostValuesInJson = 1024;

std::pair<std::string, std::string> split_at_equals(const std::string& text) {
  const size_t equals = text.find('=');
  return equals == std::string::npos ? std::pair(text, std::string())
                                     : std::pair(text.substr(0, equals), text.substr(equals + 1));
}

int32_t chosen_graph(const Document& document, const RunOptions& options) {
  if (options.signature.empty()) return document.find_listed_graph(options.graph);
  std::vector<std::string> names;
  for (const GraphEntry& entry : document.graphs) {
    if (entry.module->signature() != nullptr) names.push_back(entry.name);
  }
  if (std::ranges::count(names, options.signature) > 0) return document.find_graph(options.signature);
  throw UsageError(fmt::format(
      "{}: there is no signature '{}'{}", document.path.string(), options.signature,
      names.empty() ? "; the file has none" : "; did you mean " + nearest_names(options.signature, names) + "?"));
}

/// A call may belong to another trace of the function than the one that was named.
std::pair<int32_t, int32_t> graph_and_call(const Document& document, const RunOptions& options) {
  const int32_t graph = chosen_graph(document, options);
  const GraphEntry& entry = document.graphs[graph];
  const std::vector<int32_t> replayable = replayable_calls(document, entry);
  if (options.call == 0) return {graph, replayable.empty() ? -1 : replayable[0]};
  const auto count = entry.history < 0 ? 0 : std::ssize(document.histories[entry.history].calls);
  if (options.call > count)
    throw UsageError(fmt::format("'{}' has {} on record", entry.heading, counted(count, "call")));
  const int32_t call = document.histories[entry.history].calls[options.call - 1];
  if (document.log()->calls[call].values < 0)
    throw UsageError(fmt::format("the inputs of call {} were not kept", options.call));
  return {document.graph_of_trace[document.log()->calls[call].trace], call};
}

std::string value_text(const Array& value) {
  if (!is_storable(value.dtype())) return value.has_value() ? std::string(dtype_name(value.dtype())) : "dead";
  const bool has_range = is_numeric(value) && value.size() > 8;
  return fmt::format("{} {}{}", value.type().to_string(), array_preview(value, 72),
                     has_range ? "  (" + ArrayStatistics(value).to_string() + ")" : "");
}

Json number_json(double value) {
  return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "nan" : fmt::format("{}", value));
}

Json value_json(const std::string& name, const Array& value) {
  Json json = {{"name", name}, {"dtype", dtype_name(value.dtype())}, {"shape", value.dims()}};
  if (!is_storable(value.dtype()) || value.size() > kMostValuesInJson) return json;
  Json& values = json["values"] = Json::array();
  if (value.dtype() == DType::kUInt64) {
    for (const uint64_t element : value.elements<uint64_t>()) values.push_back(element);
  } else if (is_integer(wide_type(value.dtype()))) {
    values = value.to_integers();
  }
  for (int64_t index = std::ssize(values); index < value.size(); ++index) {
    if (value.dtype() == DType::kString) {
      values.push_back(value.elements<std::string>()[index]);
    } else {
      values.push_back(value.dtype() == DType::kBool ? Json(value.number_at(index) != 0)
                                                     : number_json(value.number_at(index)));
    }
  }
  return json;
}

/// Prints one JSON object, whose list of steps goes out as it grows: a long run has more steps than memory holds.
class JsonReport {
 public:
  void add_step(const Json& step) {
    constexpr size_t kBatchSize = 1 << 16;
    waiting_ += std::exchange(has_steps_, true) ? "," : R"({"steps":[)";
    waiting_ += dump(step, -1);
    if (waiting_.size() >= kBatchSize) print(std::exchange(waiting_, {}));
  }
  bool has_steps() const { return has_steps_; }
  /// All that is still to be printed. `rest` has the other keys, of which there must be one.
  std::string ending(const Json& rest) const {
    return (has_steps_ ? waiting_ + "]," + dump(rest, -1).substr(1) : dump(rest, -1)) + "\n";
  }

 private:
  std::string waiting_;
  bool has_steps_ = false;
};

class Runner {
 public:
  Runner(const Document& document, const GraphEntry& entry, const RunOptions& options, const RunRequest& request)
      : document_(document),
        entry_(entry),
        options_(options),
        debugger_(PreparedRun(document, entry, request), {0, 0}),
        values_(debugger_.setup().fetches.size()) {
    for (const std::string& text : options.breakpoints) debugger_.breakpoints.emplace_back(text, debugger_.flat());
    for (const std::string& pattern : options.excused) {
      const std::vector<bool> matches = ops_matching(debugger_.flat(), pattern);
      for (size_t op = 0; op < matches.size(); ++op) debugger_.is_excused[op] = debugger_.is_excused[op] || matches[op];
    }
    debugger_.excuses_infinity = options.allows_infinity;
    for (size_t index = 0; index < values_.size(); ++index)
      fetches_by_op_.emplace(debugger_.setup().fetches[index].op, index);
  }

  RunOutcome run() {
    try {
      run_and_report();
    } catch (const std::runtime_error& error) {
      // What has been printed already must still end as valid JSON.
      if (report_.has_steps()) print(report_.ending({{"error", error.what()}}));
      throw;
    }
    if (options_.as_json) outcome_.report = report_.ending(json_);
    return outcome_;
  }

 private:
  void run_and_report() {
    for (const std::string& warning : debugger_.setup().warnings) complain("warning: " + warning);
    if (!debugger_.setup().missing_kernels.empty())
      complain("warning: " + describe_missing_kernels(debugger_.setup().missing_kernels));
    debugger_.on_new_step = [this](OpId op, const Stepper::Entry& entry) { observe(op, entry); };
    options_.stops_on_nonfinite ? debugger_.run_to_nonfinite(true) : debugger_.resume();
    const auto is_over_limit = [&] {
      return options_.max_steps > 0 && debugger_.stepper().position() >= options_.max_steps &&
             !debugger_.stepper().at_end();
    };
    while (debugger_.is_running() && !is_over_limit()) debugger_.advance({});

    json_["step_count"] = debugger_.stepper().position();
    if (options_.stops_on_nonfinite) json_["first_nonfinite"] = nullptr;
    if (debugger_.is_running()) {
      fail(fmt::format("stopped after {}, the limit of --max-steps", counted(options_.max_steps, "step")));
    } else if (debugger_.nonfinite()) {
      report_nonfinite(*debugger_.nonfinite());
    } else if (debugger_.current() != nullptr && !debugger_.current()->error.empty()) {
      fail(debugger_.current()->error);
      report_current("failed_at");
    } else {
      if (!debugger_.stop_reason().empty()) outcome_.report += debugger_.stop_reason() + "\n";
      if (!debugger_.stop_reason().empty() && !options_.stops_on_nonfinite) report_current("stopped_at");
    }
    report_fetches();
  }

  std::string path_of(OpId op, const Step& step) const {
    return op != kNoOp ? debugger_.flat().path(op) : step.graph->node(step.node).name;
  }

  void fail(const std::string& message) {
    outcome_.has_passed = false;
    json_["error"] = outcome_.failure = message;
  }

  void observe(OpId op, const Stepper::Entry& entry) {
    const Step& step = entry.step;
    std::fputs(printable(entry.printed, true).c_str(), stderr);
    for (auto [fetch, end] = fetches_by_op_.equal_range(op); fetch != end; ++fetch) {
      const int32_t port = debugger_.setup().fetches[fetch->second].port;
      const bool is_own_step = step.graph->node(step.node).name == debugger_.flat().node(op).name;
      if (!is_own_step || port < 0 || port >= std::ssize(step.outputs)) continue;
      const Array& output = step.outputs[port];
      values_[fetch->second] = is_variable_handle(output) ? state_of(output).value : output;
    }
    if (!options_.lists_steps) return;
    const std::string& type = step.graph->node(step.node).type;
    if (options_.as_json) {
      report_.add_step({{"name", path_of(op, step)},
                        {"op", type},
                        {"iteration", step.iteration < 0 ? Json() : Json(step.iteration)},
                        {"seconds", entry.seconds}});
      return;
    }
    std::string line =
        fmt::format("{:>5}  {}  {}", debugger_.stepper().position(), printable(path_of(op, step)), printable(type));
    if (step.iteration >= 0) line += fmt::format("  iteration {}", step.iteration);
    for (const Array& output : step.outputs)
      line += "  " + (is_storable(output.dtype()) ? output.type().to_string() + " " + array_preview(output, 32)
                                                  : value_text(output));
    print(line + "\n");
  }

  std::string place_of(OpId op) const {
    const FlatGraph& flat = debugger_.flat();
    return op == kNoOp || entry_.trace < 0
               ? ""
               : document_.log()->describe(document_.line_of(entry_, flat.graph(op), flat.node_id(op)));
  }

  std::string introduce(OpId op) const {
    const std::string place = place_of(op);
    return fmt::format("{} ({}){}", printable(debugger_.flat().path(op)), printable(debugger_.flat().node(op).op),
                       place.empty() ? "" : ", made at " + place);
  }

  void report_current(const char* key) {
    const Step& step = debugger_.current()->step;
    const OpId op = debugger_.current_op();
    json_[key] = path_of(op, step);
    if (op != kNoOp)
      outcome_.report +=
          "At " + introduce(op) + (step.iteration >= 0 ? fmt::format(", in iteration {}\n", step.iteration) : "\n");
    for (size_t index = 0; index < step.inputs.size(); ++index) {
      const std::string name = step.graph->tensor_name(step.graph->node(step.node).inputs[index]);
      outcome_.report += fmt::format("  input {}: {}\n", printable(name), value_text(step.inputs[index]));
      json_["inputs"].push_back(value_json(name, step.inputs[index]));
    }
    for (const Array& output : step.outputs) outcome_.report += "  output: " + value_text(output) + "\n";
  }

  void report_nonfinite(const NonFinite& found) {
    outcome_.has_passed = false;
    const OpId op = debugger_.current_op();
    const int64_t iteration = debugger_.current()->step.iteration;
    json_["first_nonfinite"] = debugger_.flat().path(op);
    Json& details = json_["nonfinite"] = {{"tensor", found.tensor},
                                          {"index", found.coordinates},
                                          {"value", number_json(found.value)},
                                          {"count", found.count},
                                          {"iteration", iteration < 0 ? Json() : Json(iteration)},
                                          {"made_at", place_of(op)}};
    outcome_.report += fmt::format("First non-finite value: {}{}\n  {}\n", introduce(op),
                                   iteration < 0 ? "" : fmt::format(", in iteration {}", iteration), found.to_string());
    for (const NonFinite::Source& source : found.sources) {
      outcome_.report += fmt::format("  from {}: {}\n", source.name, source.value);
      details["inputs"].push_back({{"name", source.name}, {"value", source.value}});
    }
    const std::vector<OpId> forward = gradient_links(debugger_.flat(), op).forward;
    details["forward_op"] = forward.empty() ? Json() : Json(debugger_.flat().path(forward[0]));
    if (!forward.empty()) outcome_.report += "  in the gradient of " + introduce(forward[0]) + "\n";
  }

  void report_fetches() {
    json_["outputs"] = Json::array();
    for (size_t index = 0; index < values_.size(); ++index) {
      const PreparedRun::Tensor& fetch = debugger_.setup().fetches[index];
      const Array& value = values_[index];
      if (!value.has_value()) {
        if (fetch.port >= 0 && !options_.fetches.empty() && outcome_.has_passed && debugger_.stepper().at_end())
          fail("'" + fetch.name + "' has no value: it lies on a branch that was not taken, or its op's output was fed");
        continue;
      }
      outcome_.report += fmt::format("{}: {}\n", printable(fetch.name), value_text(value));
      json_["outputs"].push_back(value_json(fetch.name, value));
      const std::string path = options_.fetches.empty() ? "" : split_at_equals(options_.fetches[index]).second;
      if (!path.empty() && !is_storable(value.dtype()))
        throw FileError(path, "a " + std::string(dtype_name(value.dtype())) + " cannot be saved");
      if (!path.empty()) write_file(path, write_npy(value));
    }
  }

  const Document& document_;
  const GraphEntry& entry_;
  const RunOptions& options_;
  Debugger debugger_;
  Arrays values_;
  std::multimap<OpId, size_t> fetches_by_op_;
  Json json_ = Json::object();
  JsonReport report_;
  RunOutcome outcome_;
};

}  // namespace

RunOutcome run_graph(const Document& document, const RunOptions& options) {
  const auto [graph, call] = graph_and_call(document, options);
  RunRequest request = options.request;
  request.call = call;
  for (const std::string& feed : options.feeds)
    request.feeds.push_back(feed.find('=') == std::string::npos ? std::pair(std::string(), feed)
                                                                : split_at_equals(feed));
  std::vector<std::filesystem::path> inputs = {document.path, request.checkpoint, request.fill};
  for (const auto& [name, value] : request.feeds) inputs.emplace_back(value);
  for (const std::string& fetch : options.fetches) {
    const auto [name, path] = split_at_equals(fetch);
    if (!path.empty()) check_spares_inputs_and_models(path, inputs);
    request.fetches.push_back(name);
  }
  try {
    return Runner(document, document.graphs[graph], options, request).run();
  } catch (const EngineError& error) {
    throw FileError(document.path.string(), std::string("it cannot be run: ") + error.what());
  } catch (const FormatError& error) {
    throw FileError(document.path.string(), std::string("it cannot be run: ") + error.what());
  }
}

}  // namespace tracescope
