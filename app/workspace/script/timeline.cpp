#include "app/workspace/script/timeline.h"

#include <deque>
#include <set>

#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

// The recursion here follows opened calls, whose depth is bounded.

namespace tracescope::inline app {
namespace {

using Kind = Moment::Kind;
using Moments = std::vector<Moment>;

/// Tells how one trace was made. A call that it made while tracing is told where its call op appears.
class TraceTeller {
 public:
  TraceTeller(const Document& document, int32_t graph, std::deque<int32_t> prints, std::vector<Moments>& inner_calls)
      : document_(document),
        log_(*document.log()),
        graph_(graph),
        entry_(document.graphs[graph]),
        flat_(entry_.module->get(), entry_.graph(), true),
        prints_(std::move(prints)) {
    birth_order.resize(flat_.size());
    size_t call_count = 0;
    for (OpId op = 0; op < flat_.size(); ++op) call_count += flat_.is_plain_call(op) && !is_inside_call(op) ? 1 : 0;
    for (; call_count > 0 && !inner_calls.empty(); --call_count, inner_calls.pop_back())
      inner_calls_.push_front(std::move(inner_calls.back()));
    const TraceRecord& record = trace_of(document, graph);
    const std::set<std::string_view> inputs(record.inputs.begin(), record.inputs.end());
    if (!log_.functions[record.function].explicit_graph) add({Kind::kMiss, record.called_at});
    tell(flat_.instances()[0], record.name, inputs);
    tell_prints([](const OutputRecord&) { return true; });
  }

  Moments moments;
  std::vector<int32_t> birth_order;

 private:
  bool is_inside_call(OpId op) const {
    for (; flat_.instance(op).caller != kNoOp; op = flat_.instance(op).caller) {
      if (flat_.instance(op).role.empty()) return true;
    }
    return false;
  }

  void add(Moment moment) {
    moment.graph = graph_;
    moment.made_count = made_count_;
    moments.push_back(moment);
  }

  template <typename Condition>
  void tell_prints(Condition is_due) {
    for (; !prints_.empty() && is_due(log_.outputs[prints_.front()]); prints_.pop_front()) {
      add({Kind::kTracePrint, log_.outputs[prints_.front()].written_at});
      moments.back().output_count = prints_.front() + 1;
    }
  }

  void appear_at_once(const FlatGraph::Instance& body) {
    for (OpId op = body.first_op; op < body.first_op + body.graph->size(); ++op) {
      birth_order[op] = made_count_;
      for (const FlatGraph::Instance& inner : flat_.bodies(op)) appear_at_once(inner);
    }
  }

  void tell_bodies(OpId op) {
    if (!flat_.is_plain_call(op)) {
      for (const FlatGraph::Instance& body : flat_.bodies(op)) tell(body, body.graph->name(), {});
      return;
    }
    appear_at_once(flat_.bodies(op)[0]);
    if (inner_calls_.empty()) return;
    moments.insert(moments.end(), inner_calls_.front().begin(), inner_calls_.front().end());
    inner_calls_.pop_front();
  }

  void tell(const FlatGraph::Instance& instance, std::string_view name, const std::set<std::string_view>& inputs) {
    int32_t own_count = 0;
    for (OpId op = instance.first_op; op < instance.first_op + instance.graph->size(); ++op) {
      const Node& node = flat_.node(op);
      const bool is_input = flat_.traits(op).is_argument || inputs.contains(node.name);
      // A recording of real TensorFlow does not say when it printed, so there the prints come first.
      const auto is_due = [&](const OutputRecord& print) {
        return print.graph.empty() || (print.graph == name && print.ops_before <= own_count);
      };
      if (!is_input) tell_prints(is_due);
      tell_bodies(op);
      birth_order[op] = made_count_++;
      own_count += is_input ? 0 : 1;
      // Constants and variable reads are drawn on the op that uses them, so they appear with that.
      const bool is_silent = !flat_.is_stored(op) || flat_.traits(op).is_constant || flat_.traits(op).is_read ||
                             node.name.ends_with("resource");
      if (is_silent) continue;
      add({.kind = Kind::kOp,
           .line = document_.line_of(entry_, *instance.graph, flat_.node_id(op)),
           .op = op,
           .op_type = node.op});
    }
    tell_prints([&](const OutputRecord& print) { return print.graph == name; });
  }

  const Document& document_;
  const TraceLog& log_;
  int32_t graph_;
  const GraphEntry& entry_;
  FlatGraph flat_;
  std::deque<int32_t> prints_;
  std::deque<Moments> inner_calls_;
  int32_t made_count_ = 0;
};

/// A trace is recorded when it ends, and its call after that. So what is told waits here until its place is known.
class Teller {
 public:
  Teller(const Document& document, Timeline& timeline)
      : document_(document), log_(*document.log()), timeline_(timeline) {}

  void on_output(int32_t index) {
    const OutputRecord& output = log_.outputs[index];
    if (output.phase == OutputPhase::kTraceTime) return prints_.push_back(index);
    add_now({.kind = output.phase == OutputPhase::kRunTime ? Kind::kRunPrint : Kind::kPrint,
             .line = output.written_at,
             .output_count = index + 1});
  }

  void on_trace(int32_t trace) {
    const Moments told = tell_graph(document_.graph_of_trace[trace]);
    waiting_.insert(waiting_.end(), told.begin(), told.end());
  }

  void on_failure(int32_t index) {
    const FailureRecord& failure = log_.failures[index];
    const int32_t graph = document_.graph_of_failure[index];
    Moments told = tell_graph(graph);
    // An error in an inner function fails its caller too, whose trace began first.
    const bool is_caller = index > 0 && !waiting_.empty() && waiting_.back().kind == Kind::kFailure &&
                           log_.failures[index - 1].raised_at == failure.raised_at &&
                           log_.failures[index - 1].trace.function != failure.trace.function;
    if (!is_caller) failing_from_ = std::ssize(waiting_);
    waiting_.insert(waiting_.begin() + failing_from_, told.begin(), told.end());
    waiting_.push_back({.kind = Kind::kFailure, .line = failure.raised_at, .graph = graph, .state = state_});
  }

  void on_rejection(int32_t index) {
    add_now({.kind = Kind::kRefusal, .line = log_.rejections[index].called_at, .record = index});
  }

  void on_state(int32_t index) {
    state_ = index;
    Moments& told = timeline_.moments;
    const StateRecord::Occasion occasion = log_.states[index].occasion;
    if (occasion == StateRecord::Occasion::kAfterRun) {
      for (auto moment = told.rbegin(); moment != told.rend(); ++moment) {
        if (moment->kind == Kind::kRun || moment->kind == Kind::kRunPrint) moment->state = index;
        if (moment->kind != Kind::kRunPrint) break;
      }
    }
    if (occasion != StateRecord::Occasion::kAfterTrace || waiting_.empty()) return;
    const bool has_failed = waiting_.back().kind == Kind::kFailure;
    waiting_.back().state = has_failed ? index : waiting_.back().state;
    const int32_t graph = waiting_.back().graph;
    const SourceLine definition = log_.functions[trace_of(document_, graph).function].defined_at;
    if (!has_failed) waiting_.push_back({.kind = Kind::kChange, .line = definition, .graph = graph, .state = index});
  }

  void on_call(int32_t index) {
    const CallRecord& call = log_.calls[index];
    const int32_t graph = document_.graph_of_trace[call.trace];
    if (!call.traced || waiting_.empty()) {
      if (!call.while_tracing) flush();
      waiting_.push_back(
          {.kind = Kind::kHit, .line = call.called_at, .graph = graph, .record = index, .state = state_});
    }
    const auto lookup = std::ranges::find_if(
        waiting_, [&](const Moment& moment) { return moment.kind == Kind::kMiss && moment.graph == graph; });
    if (call.traced && lookup != waiting_.end()) lookup->record = index;
    ++told_count_;
    if (call.while_tracing) return inner_calls_.push_back(std::exchange(waiting_, {}));
    waiting_.push_back({.kind = Kind::kRun, .line = call.called_at, .graph = graph, .record = index, .state = state_});
    flush();
  }

  void on_end() {
    flush();
    const bool is_told = !timeline_.moments.empty() && timeline_.moments.back().kind == Kind::kFailure;
    if (!log_.errors.empty() && !is_told && !is_full())
      add_now({.kind = Kind::kError, .line = log_.errors.back().raised_at});
  }

  void flush() {
    for (const Moments& unplaced : std::exchange(inner_calls_, {}))
      timeline_.moments.insert(timeline_.moments.end(), unplaced.begin(), unplaced.end());
    timeline_.moments.insert(timeline_.moments.end(), waiting_.begin(), waiting_.end());
    waiting_.clear();
  }

  bool is_full() const { return std::max(told_count_, timeline_.moments.size()) >= Timeline::kMostMoments; }

 private:
  /// For what happens outside any trace. The graph that was on show stays.
  void add_now(Moment moment) {
    flush();
    moment.graph = timeline_.moments.empty() ? -1 : timeline_.moments.back().graph;
    moment.state = state_;
    timeline_.moments.push_back(moment);
  }

  Moments tell_graph(int32_t graph) {
    const TraceRecord& record = trace_of(document_, graph);
    std::deque<int32_t> own;
    std::erase_if(prints_, [&](int32_t index) {
      const std::string& name = log_.outputs[index].graph;
      // A branch or loop that an error cut short is in no graph's library.
      const bool is_own = name.empty() || name == record.name || record.lines.contains(name) ||
                          (document_.graphs[graph].failure >= 0 && !own.empty());
      if (is_own) own.push_back(index);
      return is_own;
    });
    TraceTeller teller(document_, graph, std::move(own), inner_calls_);
    timeline_.birth_order[graph] = std::move(teller.birth_order);
    told_count_ += teller.moments.size();
    for (Moment& moment : teller.moments) moment.state = state_;
    return std::move(teller.moments);
  }

  const Document& document_;
  const TraceLog& log_;
  Timeline& timeline_;
  Moments waiting_;
  std::vector<Moments> inner_calls_;
  std::vector<int32_t> prints_;
  size_t told_count_ = 0;
  int32_t state_ = -1;
  int64_t failing_from_ = 0;  ///< Where in `waiting_` the traces begin that the latest error ended.
};

}  // namespace

Timeline::Timeline(const Document& document, const std::stop_token& stop) : birth_order(document.graphs.size()) {
  // In the order of EventKind.
  constexpr std::array kHandlers = {&Teller::on_trace,   &Teller::on_call,      &Teller::on_output,
                                    &Teller::on_failure, &Teller::on_rejection, &Teller::on_state};
  Teller teller(document, *this);
  std::array<int32_t, kHandlers.size()> counts{};
  for (const EventKind event : document.log()->events) {
    if (stop.stop_requested()) throw Cancelled();
    (teller.*kHandlers[static_cast<size_t>(event)])(counts[static_cast<size_t>(event)]++);
    if (teller.is_full()) break;
  }
  teller.on_end();
  for (size_t index = 1; index < moments.size(); ++index)
    moments[index].output_count = std::max(moments[index].output_count, moments[index - 1].output_count);
}

const TraceRecord& trace_of(const Document& document, int32_t graph) {
  const GraphEntry& entry = document.graphs[graph];
  return entry.trace >= 0 ? document.log()->traces[entry.trace] : document.log()->failures[entry.failure].trace;
}

std::pair<int32_t, int32_t> body_lines(const TraceLog& log, SourceLine definition) {
  if (!definition.is_known()) return {};
  const std::vector<std::string_view> lines = split(log.sources[definition.source].text, '\n');
  const auto indent_of = [&](int32_t number) { return lines[number - 1].find_first_not_of(" \t"); };
  int32_t head = definition.line;
  while (head < std::ssize(lines) && lines[head - 1].find('@') == indent_of(head)) ++head;
  int32_t end = head + 1;
  while (end <= std::ssize(lines) && indent_of(end) > indent_of(head)) ++end;
  return {head + 1, end};
}

}  // namespace tracescope::inline app
