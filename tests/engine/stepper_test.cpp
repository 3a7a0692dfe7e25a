#include "engine/stepper.h"

#include <random>

#include "engine/function.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/retrace_causes.h"
#include "formats/error.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

template <typename Program>
TraceLog record(Program program) {
  const TemporaryFolder folder;
  {
    const Recording recording(folder / "run");
    program();
  }
  return read_trace_log(read_file(folder / "run"));
}

TraceLog record_counter() {
  return record([] {
    const Variable count(10, {.name = "count"});
    auto twice = function("twice", {"x"}, [](const Tensor& x) { return x * 2; });
    auto tick = function("tick", {"x"}, [&](const Tensor& x) { return count.assign_add(twice(x)).value(); });
    tick(constant(1));
    tick(constant(5));
  });
}

}  // namespace

TEST_CASE("a replay starts from the call's own variables, enters calls, and goes back") {
  const TraceLog log = record_counter();
  const CallRecord& call = log.calls.back();
  const Module module(log.traces[call.trace].graph_def);
  Stepper stepper(module, log.traces[call.trace], load_call_values(log, call));
  CHECK(!stepper.back());
  while (stepper.forward()) {
  }

  const auto& history = stepper.history();
  CHECK(history.back().step.outputs.at(0).number_at(0) == 22);
  const auto inner = std::ranges::find_if(
      history, [](const auto& entry) { return entry.step.graph->node(entry.step.node).type == "Mul"; });
  REQUIRE(inner != history.end());
  CHECK(inner->step.path.size() == 1);
  CHECK(inner->step.outputs[0].number_at(0) == 10);

  const size_t steps = stepper.position();
  CHECK(stepper.back());
  CHECK(!stepper.at_end());
  CHECK(stepper.forward());
  CHECK(history.size() == steps);
}

TEST_CASE("a failing op ends the replay with its inputs on show") {
  const TraceLog log = record([] {
    auto pick = function("pick", {"index"}, [](const Tensor& index) { return gather(Dims{1, 2}, index); });
    CHECK_THROWS_AS(pick(constant(7)), EngineError);
  });
  const Module module(log.traces.at(0).graph_def);
  Stepper stepper(module, log.traces[0], load_call_values(log, log.calls.at(0)));
  while (stepper.forward()) {
  }
  check_contains(stepper.history().back().error, "the index 7 is not in [0, 2)");
  CHECK(stepper.history().back().step.inputs.size() == 3);
}

TEST_CASE("replaying a damaged graph ends in a value or a message") {
  const TraceLog log = record_counter();
  const TraceRecord& trace = log.traces[log.calls.back().trace];
  std::mt19937 random(2);
  int failed_ops = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string bytes(trace.graph_def.view());
    bytes[random() % bytes.size()] ^= static_cast<char>(1 << (random() % 7));
    try {
      const Module module{Bytes(bytes)};
      Stepper stepper(module, trace, load_call_values(log, log.calls.back()));
      while (stepper.forward()) failed_ops += stepper.history().back().error.empty() ? 0 : 1;
    } catch (const FormatError&) {
    } catch (const EngineError&) {
    }
  }
  CHECK(failed_ops > 0);
}

TEST_CASE("a retrace is explained against the closest earlier trace") {
  const TraceLog log = record([] {
    auto f = function("f", {"x", "training"}, [](const Tensor& x, bool /*training*/) { return x; });
    f(ones(Dims{8, 2}), true);
    f(ones(Dims{4, 2}), false);
    f(ones(Dims{8, 2}, DType::kFloat64), true);
    f(ones(Dims{8, 2}), true);
  });
  const FunctionHistory history = explain_traces(log).at(0);
  REQUIRE(history.traces.size() == 3);
  CHECK(history.traces[0].calls == 2);
  CHECK(history.traces[1].causes.at(0).to_string() == "x: shape (8, 2) → (4, 2) (axis 0: 8 → 4)");
  CHECK(history.traces[1].causes.at(1).kind == CauseKind::kValue);
  CHECK(history.traces[2].closest == 0);
  CHECK(history.traces[2].causes.at(0).to_string() == "x: dtype float32 → float64");
}

}  // namespace tracescope::testing
