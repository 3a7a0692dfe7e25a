// TensorFlow Lite's loops, branches and variables, and the lists of tensors that converted loops fill.

#include "formats/graph/ops/tflite_ops.h"

namespace tracescope::lite {
namespace {

constexpr int64_t kMostTrips = int64_t{1} << 31;

/// Makes `known` true of `others` as well. Returns whether that changed it.
bool relax_all(TensorFacts& known, TensorFacts others) {
  others.resize(known.size());
  bool has_changed = false;
  for (size_t index = 0; index < known.size(); ++index) has_changed |= relax(known[index], others[index]);
  return has_changed;
}

/// A loop whose counters grow by the same step on each trip. A converted recurrent layer splices each step's result
/// into its output at the counter, so its shapes are known only from trips with known counters.
class CountedLoop {
 public:
  explicit CountedLoop(OpContext& context) : context_(context), steady_(after(context.inputs)) {
    const TensorFacts first = steady_;
    const TensorFacts second = after(first);
    for (size_t index = 0; index < first.size(); ++index) {
      const int64_t start = known_integer(context.inputs[index]);
      const int64_t step = difference(known_integer(first[index]), start);
      if (step != kOpenInteger && step == difference(known_integer(second[index]), known_integer(first[index])))
        counters_.push_back({index, start, step});
    }
    relax_all(steady_, second);
  }

  /// Nothing unless the condition turns false at a known trip, and the last trip bears out the first two.
  std::optional<int64_t> trips() {
    int64_t passed = -1;
    int64_t failed = kNone;
    while (failed == kNone || failed - passed > 1) {
      const int64_t trip = failed == kNone ? std::max<int64_t>(2 * passed, passed + 1) : (passed + failed) / 2;
      const TensorFacts verdict = context_.flow_body("cond", before(trip));
      if (trip > kMostTrips || verdict.size() != 1 || known_integer(verdict[0]) == kOpenInteger) return {};
      (known_integer(verdict[0]) != 0 ? passed : failed) = trip;
    }
    TensorFacts expected = before(failed);
    if (failed > 2 && relax_all(expected, after(before(failed - 1)))) return {};
    return failed;
  }

  TensorFacts before(int64_t trip) const {
    if (trip == 0) return context_.inputs;
    TensorFacts values = steady_;
    for (const Counter& counter : counters_) values[counter.index].integers = {counter.start + trip * counter.step};
    return values;
  }

  TensorFacts after(const TensorFacts& values) const {
    TensorFacts results = context_.flow_body("body", values);
    results.resize(values.size());
    return results;
  }

 private:
  struct Counter {
    size_t index;
    int64_t start;
    int64_t step;
  };

  static int64_t difference(int64_t later, int64_t earlier) {
    const auto is_small = [](int64_t value) { return value > -kMostTrips / 4 && value < kMostTrips / 4; };
    return is_small(later) && is_small(earlier) ? later - earlier : kOpenInteger;
  }

  OpContext& context_;
  TensorFacts steady_;  ///< What holds after each of the first two trips.
  std::vector<Counter> counters_;
};

void loop(OpContext& context) {
  if (!context.flow_body) return;
  CountedLoop counted(context);
  context.trip_count = counted.trips();
  TensorFacts inside = context.inputs;
  relax_all(inside, counted.before(1));
  if (context.trip_count) relax_all(inside, counted.before(*context.trip_count));
  // Shapes only get vaguer, which takes a round for each variable that passes the vagueness on.
  constexpr int kMostRounds = 8;
  for (int round = 0; round <= kMostRounds; ++round) {
    if (round == kMostRounds) relax_all(inside, {});
    TensorFacts next = counted.after(inside);
    if (context.trip_count || !relax_all(inside, std::move(next))) break;
  }
  context.flow_body("cond", inside);
  const TensorFacts results = context.trip_count ? counted.before(*context.trip_count) : inside;
  for (size_t port = 0; port < std::min(results.size(), context.outputs.size()); ++port)
    context.outputs[port] = results[port];
}

// A list is a scalar. Its fact's integers are the sizes that its elements have when they are stacked.

void give_list(OpContext& context, int64_t length, const Shape& element) {
  context.give(Shape());
  Dims sizes = {length};
  if (element.has_rank()) sizes.insert(sizes.end(), element.dims().begin(), element.dims().end());
  std::ranges::replace(sizes, kNone, kOpenInteger);
  if (element.has_rank()) context.output().integers = std::move(sizes);
}

Shape stacked_list(const OpContext& context) {
  return context.input(0).integers ? shape_from(context.input(0)) : Shape::unknown();
}

Shape without_first_axis(const Shape& shape) { return shape.has_rank() ? dims_between(shape, 1) : shape; }

}  // namespace

void list_control_flow(OpTable& table) {
  using enum OpClass;
  table.add(kControl, flow_through_branches, "IF");
  table.add(kControl, loop, "WHILE STABLEHLO_WHILE");
  table.add(kControl, nullptr, "CALL_ONCE");
  table.mark(ControlKind::kIf, "IF");
  table.mark(ControlKind::kWhile, "WHILE STABLEHLO_WHILE");

  // The reader gives a variable's first handle the variable as its input.
  table.add(kVariable, nullptr, "VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE");
  table.mark(&OpTraits::prepares_constant, "VAR_HANDLE READ_VARIABLE");
  table.mark(&OpTraits::is_read, "READ_VARIABLE");
  table.mark(&OpTraits::is_update, "ASSIGN_VARIABLE");

  const auto add_list_op = [&](const std::string& name, OpRule rule) {
    table.add(kIndexing, rule, "FlexTensorList" + name);
  };
  add_list_op("Reserve", [](OpContext& c) {
    give_list(c, known_integer(c.input(1)), c.shape().rank() == 1 ? shape_from(c.input(0)) : Shape::unknown());
  });
  add_list_op("FromTensor", [](OpContext& c) { give_list(c, c.shape().dim(0), without_first_axis(c.shape())); });
  add_list_op("SetItem", [](OpContext& c) {
    give_list(c, c.integer("resize_if_index_out_of_bounds", 0) != 0 ? kNone : stacked_list(c).dim(0), c.shape(2));
  });
  add_list_op("GetItem", [](OpContext& c) { c.give(without_first_axis(stacked_list(c))); });
  add_list_op("Stack", [](OpContext& c) { c.give(stacked_list(c)); });
}

}  // namespace tracescope::lite
