#include "app/workspace/script/story.h"

#include <fmt/format.h>

#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

constexpr int64_t kMostKeysListed = 12;
constexpr size_t kMostCausesListed = 6;
constexpr size_t kLongestQuotation = 300;

std::string quotation(std::string_view text) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  return printable(shortened(text, kLongestQuotation), true);
}

std::string key_text(const Signature& signature) {
  return signature.empty() ? "no arguments" : quotation(to_string(signature));
}

/// A dataset that is passed in may call Python without an op of this graph saying so.
std::string python_in_run(const Module& module) {
  bool uses_data = false;
  bool calls_python = false;
  const auto scan = [&](const Graph& graph) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      uses_data |= graph.traits(id).is_pipeline;
      calls_python |= graph.traits(id).calls_python;
    }
  };
  scan(module.main());
  for (const Graph& function : module.functions()) scan(function);
  if (calls_python) return "Its py_function op calls back into Python each time that it runs.";
  return uses_data ? "The function's own Python does not run." : "No Python runs.";
}

class Narrator {
 public:
  Narrator(const Document& document, const Timeline& timeline, size_t index)
      : document_(document),
        log_(*document.log()),
        earlier_(timeline.moments.data(), index),
        moment_(timeline.moments[index]),
        entry_(moment_.graph >= 0 ? &document.graphs[moment_.graph] : nullptr) {}

  Telling tell(bool with_values, const std::stop_token& stop) && {
    if (moment_.kind == Moment::Kind::kRun && with_values)
      telling_.values = values_of_call(document_, moment_.record, stop);
    list_variables();
    caption();
    if (entry_ != nullptr && !log_.functions[trace().function].explicit_graph) list_cache();
    if (moment_.kind == Moment::Kind::kMiss || moment_.kind == Moment::Kind::kHit) explain_lookup();
    return std::move(telling_);
  }

 private:
  using Kind = Moment::Kind;
  using Tone = Telling::Tone;

  const TraceRecord& trace() const { return trace_of(document_, moment_.graph); }
  const FunctionHistory& history() const { return document_.histories[entry_->history]; }

  void say(Tone tone, std::string heading, std::string text) {
    telling_.tone = tone;
    telling_.heading = std::move(heading);
    telling_.text = std::move(text);
  }

  void caption() {
    const std::string name = entry_ != nullptr ? entry_->heading : "";
    const std::string printed = moment_.output_count > 0 ? quotation(log_.outputs[moment_.output_count - 1].text) : "";
    switch (moment_.kind) {
      case Kind::kMiss: return say(Tone::kTraceTime, "A miss", miss_text());
      case Kind::kHit: return say(Tone::kRunTime, "A hit", name + " has a graph for this key. Python skips its body.");
      case Kind::kOp: return say(Tone::kTraceTime, "Trace time", op_text());
      case Kind::kTracePrint:
        return say(Tone::kTraceTime, "Trace time", "Python prints, and leaves no node: " + printed);
      case Kind::kChange: return say(Tone::kTraceTime, "Trace time", change_text());
      case Kind::kFailure:
        return say(Tone::kError, "The trace fails",
                   "No graph is kept. " + quotation(log_.failures[entry_->failure].error));
      case Kind::kRefusal:
        return say(Tone::kError, "The call is refused", quotation(log_.rejections[moment_.record].reason));
      case Kind::kRun: return say(Tone::kRunTime, "Run time", run_text());
      case Kind::kRunPrint: return say(Tone::kRunTime, "Run time", "An op runs, and this is printed: " + printed);
      case Kind::kPrint: return say(Tone::kPlain, "Plain Python", "Outside any trace, Python prints: " + printed);
      case Kind::kError: return say(Tone::kError, "The script fails", quotation(log_.errors.back().summary));
    }
  }

  std::string miss_text() const {
    const auto is_trace = [](const Moment& moment) { return moment.kind == Kind::kMiss || moment.kind == Kind::kRun; };
    const auto last = std::find_if(earlier_.rbegin(), earlier_.rend(), is_trace);
    const TraceRecord* before =
        last != earlier_.rend() && last->kind == Kind::kMiss ? &trace_of(document_, last->graph) : nullptr;
    if (before != nullptr && before->created_variables && before->function == trace().function)
      return "The first trace made a variable. So " + entry_->heading +
             " is traced again, to see that it makes no more.";
    return entry_->heading + " has no graph for this key. So Python runs its body, on stand-ins, to make one.";
  }

  std::string op_text() const {
    const OpTraits& traits = op_traits(moment_.op_type);
    if (traits.is_placeholder && traits.is_input)
      return "An input becomes a Placeholder: a dtype and a shape, without a value.";
    return fmt::format("{} is added to the graph of {}. {}", quotation(moment_.op_type), entry_->heading,
                       traits.purpose.empty() ? "Nothing is computed." : traits.purpose);
  }

  std::string change_text() const {
    std::vector<std::string> names;
    for (const Telling::Variable& variable : telling_.variables) {
      if (!variable.earlier.empty()) names.push_back(variable.name);
    }
    return fmt::format("While it traced, Python changed {}. The graph has no op for that, so no run repeats it.",
                       names.empty() ? "a variable" : enumerated(names));
  }

  std::string run_text() const {
    const CallValues& values = telling_.values;
    std::string text = "The graph of " + entry_->heading + " runs";
    if (!values.arguments.empty()) text += " on " + enumerated(values.arguments, 4);
    if (!values.results.empty()) text += ", and gives " + enumerated(values.results, 4);
    return text + ". " + python_in_run(*entry_->module->get());
  }

  void list_variables() {
    if (moment_.state < 0) return;
    const int32_t before = earlier_.empty() ? -1 : earlier_.back().state;
    for (const auto& [name, value] : log_.states[moment_.state].variables) {
      telling_.variables.push_back({printable(shortened(name, kLongestQuotation)), quotation(value)});
      if (before < 0) continue;
      for (const auto& [earlier_name, earlier_value] : log_.states[before].variables) {
        if (earlier_name == name && earlier_value != value)
          telling_.variables.back().earlier = quotation(earlier_value);
      }
    }
  }

  /// What had been traced by now, and into this very tf.function.
  void list_cache() {
    telling_.function = entry_->heading;
    const bool is_made = moment_.made_count < 0 && moment_.kind != Kind::kMiss;
    std::vector<int32_t> cached;
    for (const Moment& earlier : earlier_) {
      const int32_t index = earlier.kind == Kind::kMiss ? document_.graphs[earlier.graph].trace : -1;
      if (index >= 0 && log_.traces[index].function == trace().function && !log_.traces[index].created_variables &&
          (index != entry_->trace || is_made))
        cached.push_back(index);
    }
    const auto& traces = history().traces;
    for (int64_t index = 0; index < std::ssize(cached); ++index) {
      const bool fits = cached[index] == entry_->trace;
      if (!fits && std::ssize(cached) - index > kMostKeysListed) continue;
      const auto position = std::ranges::lower_bound(traces, cached[index], {}, &TraceHistory::trace) - traces.begin();
      telling_.cache.push_back(
          {fmt::format("#{} {}", position + 1, key_text(log_.traces[cached[index]].signature)), fits});
    }
  }

  void explain_lookup() {
    telling_.key = key_text(moment_.record >= 0 ? key_of_call(log_, moment_.record) : trace().signature);
    const auto& traces = history().traces;
    const auto own = std::ranges::find(traces, entry_->trace, &TraceHistory::trace);
    if (moment_.kind != Kind::kMiss || own == traces.begin() || own == traces.end()) return;
    for (const Cause& cause : std::span(own->causes).first(std::min(own->causes.size(), kMostCausesListed)))
      telling_.causes.push_back(cause.to_string());
  }

  const Document& document_;
  const TraceLog& log_;
  std::span<const Moment> earlier_;
  const Moment& moment_;
  const GraphEntry* entry_;
  Telling telling_;
};

}  // namespace

Telling tell_moment(const Document& document, const Timeline& timeline, size_t index, bool with_values,
                    const std::stop_token& stop) {
  return Narrator(document, timeline, index).tell(with_values, stop);
}

}  // namespace tracescope::inline app
