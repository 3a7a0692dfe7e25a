#include "engine/analysis/trip_count.h"

#include "formats/graph/scope_names.h"

namespace tracescope::inline engine {
namespace {

/// Reads the counters of one of TensorFlow's loops. A budget of steps bounds its time and depth.
class CounterReader {
 public:
  using Number = std::optional<int64_t>;
  using Edge = FlatGraph::Edge;

  CounterReader(const FlatGraph& flat, OpId loop, const IntegerOf& integer_of)
      : flat_(flat), integer_of_(integer_of), condition_(body_of(loop, "cond")), body_(body_of(loop, "body")) {}

  Number trips() {
    if (condition_ == nullptr || condition_->graph->result_count() != 1) return {};
    return trips_while(input(condition_->first_op + condition_->graph->result(0), 0));
  }

  /// The first value of the loop's variable of that number, and what each trip adds to it.
  std::optional<std::pair<int64_t, int64_t>> counter(NodeId index) {
    if (body_ == nullptr || index >= std::min(body_->graph->result_count(), body_->graph->argument_count())) return {};
    const OpId variable = body_->first_op + index;
    const Edge next = skip_copies(input(body_->first_op + body_->graph->result(index), 0));
    if (!is_one_of(type_of(next), {"AddV2", "Add"})) return {};
    for (const size_t side : {0, 1}) {
      if (skip_copies(input(next.from, side)).from != variable) continue;
      const Number start = value(input(variable, 0));
      const Number step = value(input(next.from, 1 - side));
      if (start && step) return std::pair(*start, *step);
    }
    return {};
  }

 private:
  const FlatGraph::Instance* body_of(OpId loop, std::string_view role) const {
    const auto bodies = flat_.bodies(loop);
    const auto found = std::ranges::find(bodies, role, &FlatGraph::Instance::role);
    return found != bodies.end() ? &*found : nullptr;
  }
  /// It comes from kNoOp if there is none, or the budget is spent.
  Edge input(OpId op, size_t index) {
    const auto inputs = flat_.inputs(op);
    return --budget_ > 0 && index < inputs.size() && !inputs[index].is_control() ? inputs[index] : Edge();
  }
  std::string_view type_of(const Edge& edge) const { return edge.from == kNoOp ? "" : flat_.node(edge.from).op; }
  Edge skip_copies(Edge edge) {
    while (is_one_of(type_of(edge), {"Identity", kResultOp})) edge = input(edge.from, 0);
    return edge;
  }
  Number value(Edge edge) {
    constexpr int64_t kLargest = int64_t{1} << 40;
    edge = skip_copies(edge);
    const Number number = edge.from == kNoOp ? Number() : integer_of_(edge.from, edge.port);
    return number && *number > -kLargest && *number < kLargest ? number : Number();
  }

  Number trips_while(Edge test) {
    test = skip_copies(test);
    if (type_of(test) == "LogicalAnd") {
      const Number first = trips_while(input(test.from, 0));
      const Number second = trips_while(input(test.from, 1));
      return first && second ? std::min(first, second) : Number();
    }
    const bool includes_limit = type_of(test) == "LessEqual";
    if (!includes_limit && type_of(test) != "Less") return {};
    const Edge variable = skip_copies(input(test.from, 0));
    if (type_of(variable) != kArgumentOp || &flat_.instance(variable.from) != condition_) return {};
    const auto counted = counter(flat_.node_id(variable.from));
    const Number limit = value(input(test.from, 1));
    if (!counted || !limit || counted->second <= 0) return {};
    const auto [start, step] = *counted;
    return std::max<int64_t>(*limit + (includes_limit ? 1 : 0) - start + step - 1, 0) / step;
  }

  const FlatGraph& flat_;
  const IntegerOf& integer_of_;
  const FlatGraph::Instance* condition_;
  const FlatGraph::Instance* body_;
  int budget_ = 400;
};

}  // namespace

std::optional<int64_t> trip_count(const FlatGraph& flat, OpId loop, const IntegerOf& integer_of) {
  return CounterReader(flat, loop, integer_of).trips();
}

std::optional<int64_t> counter_after(const FlatGraph& flat, OpId loop, NodeId variable, int64_t trips,
                                     const IntegerOf& integer_of) {
  const auto counted = CounterReader(flat, loop, integer_of).counter(variable);
  int64_t value = 0;
  if (!counted || __builtin_mul_overflow(counted->second, trips, &value) ||
      __builtin_add_overflow(value, counted->first, &value))
    return {};
  return value;
}

}  // namespace tracescope::inline engine
