#include "app/workspace/script/timeline.h"

#include <deque>
#include <set>

#include "formats/support/error.h"
#include "formats/support/text.h"

// The recursion here follows opened calls and nested arguments, both of which are bounded.

#include "formats/graph/op_traits.h"
#include "formats/trace/kept_call.h"

namespace tracescope {
namespace {

using Kind = Moment::Kind;
using Moments = std::vector<Moment>;

/// Tells how one trace was made. A call that it made while tracing is told where its call op appears.
class TraceTeller {
 public:
  TraceTeller(const Document& document, int32_t trace, std::deque<int32_t> prints, std::vector<Moments>& inner_calls)
      : document_(document),
        log_(*document.log()),
        entry_(document.graphs[document.graph_of_trace[trace]]),
        flat_(entry_.module->get(), entry_.graph(), true),
        prints_(std::move(prints)) {
    birth_order.resize(flat_.size());
    size_t call_count = 0;
    for (OpId op = 0; op < flat_.size(); ++op) call_count += flat_.is_plain_call(op) && !is_inside_call(op) ? 1 : 0;
    for (; call_count > 0 && !inner_calls.empty(); --call_count, inner_calls.pop_back())
      inner_calls_.push_front(std::move(inner_calls.back()));
    const TraceRecord& record = log_.traces[trace];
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
    moment.trace = entry_.trace;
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
      const bool is_input = node.op == kArgumentOp || inputs.contains(node.name);
      // A recording of real TensorFlow does not say when it printed, so there the prints come first.
      const auto is_due = [&](const OutputRecord& print) {
        return print.graph.empty() || (print.graph == name && print.ops_before <= own_count);
      };
      if (!is_input) tell_prints(is_due);
      tell_bodies(op);
      birth_order[op] = made_count_++;
      own_count += is_input ? 0 : 1;
      // Constants and variable reads are drawn on the op that uses them, so they appear with that.
      const bool is_silent = !flat_.is_stored(op) || op_traits(node.op).is_constant || op_traits(node.op).is_read ||
                             node.name.ends_with("resource");
      if (!is_silent) add({Kind::kOp, document_.line_of(entry_, *instance.graph, flat_.node_id(op)), -1, -1, op});
    }
    tell_prints([&](const OutputRecord& print) { return print.graph == name; });
  }

  const Document& document_;
  const TraceLog& log_;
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
    flush();
    const bool is_run = output.phase == OutputPhase::kRunTime;
    timeline_.moments.push_back(
        {is_run ? Kind::kRunPrint : Kind::kPrint, output.written_at, shown_trace(), -1, kNoOp, -1, index + 1});
  }

  void on_trace(int32_t trace) {
    const TraceRecord& record = log_.traces[trace];
    std::deque<int32_t> own;
    std::erase_if(prints_, [&](int32_t index) {
      const std::string& graph = log_.outputs[index].graph;
      const bool is_own = graph.empty() || graph == record.name || record.lines.contains(graph);
      if (is_own) own.push_back(index);
      return is_own;
    });
    TraceTeller teller(document_, trace, std::move(own), inner_calls_);
    timeline_.birth_order[trace] = std::move(teller.birth_order);
    waiting_.insert(waiting_.end(), teller.moments.begin(), teller.moments.end());
    told_count_ += teller.moments.size();
  }

  void on_call(int32_t index) {
    const CallRecord& call = log_.calls[index];
    if (!call.traced || waiting_.empty()) {
      if (!call.while_tracing) flush();
      waiting_.push_back({Kind::kHit, call.called_at, call.trace, index});
    }
    const auto lookup = std::ranges::find_if(
        waiting_, [&](const Moment& moment) { return moment.kind == Kind::kMiss && moment.trace == call.trace; });
    if (call.traced && lookup != waiting_.end()) lookup->call = index;
    ++told_count_;
    if (call.while_tracing) return inner_calls_.push_back(std::exchange(waiting_, {}));
    waiting_.push_back({Kind::kRun, call.called_at, call.trace});
    flush();
  }

  void flush() {
    for (const Moments& unplaced : std::exchange(inner_calls_, {}))
      timeline_.moments.insert(timeline_.moments.end(), unplaced.begin(), unplaced.end());
    timeline_.moments.insert(timeline_.moments.end(), waiting_.begin(), waiting_.end());
    waiting_.clear();
  }

  bool is_full() const { return std::max(told_count_, timeline_.moments.size()) >= Timeline::kMostMoments; }

 private:
  int32_t shown_trace() const { return timeline_.moments.empty() ? -1 : timeline_.moments.back().trace; }

  const Document& document_;
  const TraceLog& log_;
  Timeline& timeline_;
  Moments waiting_;
  std::vector<Moments> inner_calls_;
  std::vector<int32_t> prints_;
  size_t told_count_ = 0;
};

void use_real_shapes(ArgumentType& type, std::span<const KeptValue>& values) {
  const bool is_handle = type.handle_dtype() != DType::kInvalid;
  for (ArgumentType& child : is_handle ? std::span<ArgumentType>() : type.children) use_real_shapes(child, values);
  if ((!type.is_graph_input() && !is_handle) || values.empty()) return;
  if (type.tensor.dtype == values[0].value.dtype() && type.tensor.shape.accepts(values[0].value.shape()))
    type.tensor = values[0].value.type();
  values = values.subspan(1);
}

}  // namespace

Timeline::Timeline(const Document& document) : birth_order(document.log()->traces.size()) {
  Teller teller(document, *this);
  std::array<int32_t, 3> counts{};
  for (const EventKind event : document.log()->events) {
    const int32_t index = counts[static_cast<size_t>(event)]++;
    if (event == EventKind::kOutput) teller.on_output(index);
    if (event == EventKind::kTrace) teller.on_trace(index);
    if (event == EventKind::kCall) teller.on_call(index);
    if (teller.is_full()) break;
  }
  teller.flush();
  for (size_t index = 1; index < moments.size(); ++index)
    moments[index].output_count = std::max(moments[index].output_count, moments[index - 1].output_count);
}

Signature key_of(const TraceLog& log, const Moment& lookup) {
  Signature key = log.traces[lookup.trace].signature;
  if (lookup.call < 0 || log.calls[lookup.call].values < 0) return key;
  try {
    const std::vector<KeptValue> values = load_call_values(log, log.calls[lookup.call]);
    std::span<const KeptValue> rest = values;
    for (ArgumentType& parameter : key) use_real_shapes(parameter, rest);
  } catch (const FormatError&) {
    return log.traces[lookup.trace].signature;
  }
  return key;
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

}  // namespace tracescope
