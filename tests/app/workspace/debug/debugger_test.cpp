#include "app/workspace/debug/debugger.h"

#include <random>

#include "engine/building/control_flow.h"
#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "engine/tracing/recording.h"
#include "formats/system/error.h"
#include "formats/values/array_text.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

template <typename Program>
std::shared_ptr<const Document> record(Program program) {
  const TemporaryFolder folder;
  {
    const Recording recording(folder / "run");
    program();
  }
  return open_document(folder / "run");
}

/// Of the last call.
PreparedRun replay_of(const Document& document) {
  RunRequest request;
  request.call = static_cast<int32_t>(document.log()->calls.size()) - 1;
  return {document, document.graphs[document.graph_of_trace[document.log()->calls.back().trace]], request};
}

void settle(Debugger& debugger) { debugger.advance(std::chrono::steady_clock::time_point::max()); }

std::string state_text(const Debugger& debugger) {
  std::string text = debugger.flat().path(debugger.current_op());
  for (const Array& output : debugger.current()->step.outputs) text += " " + array_preview(output, 200);
  for (const Stepper::VariableUse& use : debugger.current()->variables) text += " " + array_preview(use.after, 200);
  return text;
}

/// A loop that adds unseeded random numbers to a variable.
std::shared_ptr<const Document> record_random_walk(int rounds) {
  return record([&] {
    const Variable place(0.0, {.name = "place"});
    auto walk = function("walk", {}, [&] {
      const auto step = [&](const Tensors& values) {
        place.assign_add(random_uniform(Dims(), 0, 1, DType::kFloat32));
        return Results{values[0] + 1};
      };
      while_loop([&](const Tensors& values) { return values[0] < rounds; }, step, {constant(0)});
      return place.value();
    });
    walk();
  });
}

TEST_CASE("a replay starts from the call's own variables and enters calls") {
  const auto document = record([] {
    const Variable count(10, {.name = "count"});
    auto twice = function("twice", {"x"}, [](const Tensor& x) { return x * 2; });
    auto tick = function("tick", {"x"}, [&](const Tensor& x) { return count.assign_add(twice(x)).value(); });
    tick(constant(1));
    tick(constant(5));
  });
  Debugger debugger(replay_of(*document));
  debugger.breakpoints.emplace_back("Mul", debugger.names());
  debugger.resume();
  settle(debugger);
  CHECK(state_text(debugger) == "PartitionedCall/mul 10");
  debugger.resume();
  settle(debugger);
  CHECK(state_text(debugger) == "Identity 22");
  CHECK(debugger.stepper().at_end());
}

TEST_CASE("a failing op ends the replay with its inputs on show") {
  const auto document = record([] {
    auto pick = function("pick", {"index"}, [](const Tensor& index) { return gather(Dims{1, 2}, index); });
    CHECK_THROWS_AS(pick(constant(7)), EngineError);
  });
  Debugger debugger(replay_of(*document));
  debugger.resume();
  settle(debugger);
  check_contains(debugger.current()->error, "the index 7 is not in [0, 2)");
  CHECK(debugger.current()->step.inputs.size() == 3);
}

TEST_CASE("property: within a small budget, every step looks the same however it is reached") {
  const auto document = record_random_walk(1500);
  const HistoryBudget budget{40'000, 20'000};
  Debugger debugger(replay_of(*document), budget);
  std::vector<std::string> seen;
  int64_t most_bytes = 0;
  while (!debugger.stepper().at_end()) {
    debugger.step();
    settle(debugger);
    seen.push_back(state_text(debugger));
    most_bytes = std::max(most_bytes, debugger.stepper().history_bytes());
  }
  REQUIRE(seen.size() > 15'000);
  CHECK(most_bytes <= budget.step_bytes + budget.snapshot_bytes);

  std::mt19937 random(5);
  for (int round = 0; round < 40; ++round) {
    debugger.seek(1 + static_cast<int64_t>(random() % seen.size()));
    for (int back = 0; back < 3 && (settle(debugger), debugger.stepper().position() > 0); ++back, debugger.back())
      CHECK(state_text(debugger) == seen[debugger.stepper().position() - 1]);
  }
}

TEST_CASE("conditions and iterations say where to stop") {
  const auto document = record_random_walk(50);
  Debugger debugger(replay_of(*document));
  debugger.breakpoints.emplace_back("AddV2 if max >= 20", debugger.names());
  debugger.resume();
  settle(debugger);
  CHECK(debugger.current()->step.iteration == 19);
  debugger.breakpoints.clear();
  const OpId op = debugger.current_op();
  debugger.run_to_next_iteration();
  settle(debugger);
  CHECK(debugger.current()->step.iteration == 20);
  CHECK(debugger.current_op() == op);
  check_contains(message_of<UsageError>([&] { Breakpoint("AddV2 if big", debugger.names()); }), "not a condition");
  check_contains(message_of<UsageError>([&] { Breakpoint("whiel", debugger.names()); }), "did you mean");
}

TEST_CASE("running a damaged graph ends in a value or a message") {
  const TemporaryFolder folder;
  std::mt19937 random(2);
  int failed_ops = 0;
  for (const char* name : {"version1_loops", "branches_and_lists", "older_and_rarer_ops"}) {
    const std::string intact(read_file(data_file("models") / name / "model").view());
    for (int round = 0; round < 150; ++round) {
      std::string bytes = intact;
      for (int flip = 0; flip < 3; ++flip) bytes[random() % bytes.size()] ^= static_cast<char>(1 << (random() % 3));
      try {
        const auto document = open_document(folder.add("model", bytes));
        RunRequest request;
        request.fill = "ones";
        Debugger debugger(PreparedRun(*document, document->graphs[document->find_graph("")], request));
        debugger.seek(20'000);
        settle(debugger);
        failed_ops += debugger.current() != nullptr && !debugger.current()->error.empty() ? 1 : 0;
      } catch (const std::runtime_error& error) {
        CHECK(std::string_view(error.what()).size() > 10);
      }
    }
  }
  CHECK(failed_ops > 0);
}

}  // namespace
}  // namespace tracescope::testing
