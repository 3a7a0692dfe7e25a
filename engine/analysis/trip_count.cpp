#include "engine/analysis/trip_count.h"

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"

namespace tracescope {
namespace {

/// Works out small integers from the ops that make them. A budget of steps bounds its time and its depth.
class CounterReader {
 public:
  using Number = std::optional<int64_t>;
  using Edge = FlatGraph::Edge;

  explicit CounterReader(const FlatGraph& flat) : flat_(flat) {}

  Number trips(OpId loop) {
    const FlatGraph::Instance* condition = body_of(loop, "cond");
    if (condition == nullptr || condition->graph->result_count() != 1) return {};
    return trips_while(loop, input(condition->first_op + condition->graph->result(0), 0));
  }

 private:
  static constexpr int64_t kLargest = int64_t{1} << 40;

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

  /// What each trip adds to the loop's variable of that number.
  Number step_of(OpId loop, NodeId index) {
    const FlatGraph::Instance* body = body_of(loop, "body");
    if (body == nullptr || index >= body->graph->result_count()) return {};
    const Edge next = skip_copies(input(body->first_op + body->graph->result(index), 0));
    if (next.from == body->first_op + index) return 0;
    if (!is_one_of(type_of(next), {"AddV2", "Add"}) || skip_copies(input(next.from, 0)).from != body->first_op + index)
      return {};
    return value(input(next.from, 1));
  }

  Number trips_while(OpId loop, Edge test) {
    test = skip_copies(test);
    if (type_of(test) == "LogicalAnd") {
      const Number first = trips_while(loop, input(test.from, 0));
      const Number second = trips_while(loop, input(test.from, 1));
      return first && second ? std::min(first, second) : Number();
    }
    if (!is_one_of(type_of(test), {"Less", "LessEqual"})) return {};
    const Edge counter = skip_copies(input(test.from, 0));
    if (type_of(counter) != kArgumentOp || flat_.instance(counter.from).caller != loop) return {};
    const Number start = value(input(counter.from, 0));
    const Number step = step_of(loop, flat_.node_id(counter.from));
    const Number limit = value(input(test.from, 1));
    if (!start || !step || !limit || *step <= 0) return {};
    return std::max<int64_t>(*limit + (type_of(test) == "LessEqual" ? 1 : 0) - *start + *step - 1, 0) / *step;
  }

  Number constant(OpId op, int64_t index) const {
    const AttrValue attr = flat_.graph(op).attr(flat_.node_id(op), "value");
    const auto* tensor = std::get_if<StoredTensor>(&attr);
    if (tensor == nullptr || !is_integer(tensor->type().dtype)) return {};
    const int64_t count = tensor->type().shape.element_count();
    if (index < 0 || index >= count || count > 32) return {};
    try {
      const int64_t number = tensor->load().to_integers()[index];
      return number > -kLargest && number < kLargest ? number : Number();
    } catch (const FormatError&) {
      return {};
    }
  }

  /// A scalar, or that element of a vector.
  Number value(Edge edge, int64_t index = 0) {
    edge = skip_copies(edge);
    const std::string_view type = type_of(edge);
    const OpId op = edge.from;
    if (type == "Const") return constant(op, index);
    if (type == kArgumentOp) {
      const OpId caller = flat_.instance(op).caller;
      const bool is_in_loop = caller != kNoOp && flat_.traits(caller).control == ControlKind::kWhile;
      return is_in_loop && step_of(caller, flat_.node_id(op)) != 0 ? Number() : value(input(op, 0), index);
    }
    if (type == "Cast") return value(input(op, 0), index);
    if (type == "Shape") {
      const Edge tensor = input(op, 0);
      const int64_t size = tensor.from == kNoOp ? kNone : flat_.output_type(tensor.from, tensor.port).shape.dim(index);
      return size >= 0 && size < kLargest ? size : Number();
    }
    if (type == "StridedSlice" && flat_.output_type(op, 0).shape.rank() == 0) {
      const Number begin = value(input(op, 1));
      return begin ? value(input(op, 0), *begin) : Number();
    }
    if (type == "Max") {
      const Edge reduced = input(op, 0);
      const bool is_scalar = reduced.from != kNoOp && flat_.output_type(reduced.from, reduced.port).shape.rank() == 0;
      return is_scalar ? value(reduced) : Number();
    }
    // A gradient's loop runs as often as the forward one, whose first variable counts its trips.
    if (op_traits(type).control == ControlKind::kWhile && edge.port == 0 && step_of(op, 0) == 1) {
      const Number start = value(input(body_of(op, "body")->first_op, 0));
      return start == 0 ? trips(op) : Number();
    }
    if (!is_one_of(type, {"AddV2", "Add", "Sub", "Maximum", "Minimum"})) return {};
    const Number left = value(input(op, 0), index);
    const Number right = value(input(op, 1), index);
    if (!left || !right) return {};
    if (type.starts_with("M")) return type == "Maximum" ? std::max(left, right) : std::min(left, right);
    return type == "Sub" ? *left - *right : *left + *right;
  }

  const FlatGraph& flat_;
  int budget_ = 400;
};

}  // namespace

std::optional<int64_t> trip_count(const FlatGraph& flat, OpId loop) { return CounterReader(flat).trips(loop); }

}  // namespace tracescope
