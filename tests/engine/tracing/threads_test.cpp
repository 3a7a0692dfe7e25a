#include <tracescope.h>

#include <atomic>
#include <latch>
#include <set>
#include <thread>

#include "tests/support.h"

namespace tracescope::testing {
namespace {

constexpr int kThreadCount = 8;
constexpr int kRoundsPerThread = 200;

/// Gives `work` the numbers from 0 to below kThreadCount * kRoundsPerThread.
void from_many_threads(const std::function<void(int)>& work) {
  std::latch start(kThreadCount);
  std::vector<std::jthread> threads;
  threads.reserve(kThreadCount);
  for (int thread = 0; thread < kThreadCount; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      for (int round = 0; round < kRoundsPerThread; ++round) work(thread * kRoundsPerThread + round);
    });
  }
}

}  // namespace

TEST_CASE("threads run eager ops on a shared tensor, each in its own scope") {
  const Tensor shared = constant(2.0);
  std::atomic<int> wrong = 0;
  from_many_threads([&](int number) {
    const NameScope scope(std::to_string(number));
    if ((shared * number).value().number_at(0) != 2 * number || current_name_scope() != std::to_string(number)) ++wrong;
  });
  CHECK(wrong == 0);
}

TEST_CASE("threads that share a function trace it once, and lose no update and no record") {
  const TemporaryFolder folder;
  const Variable total(0.0);
  std::atomic<int> bodies_run = 0;
  auto count = function("count", {"step"}, [&](const Tensor& step) {
    ++bodies_run;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    total.assign(total.value() + step);
  });
  {
    const Recording recording(folder / "run");
    from_many_threads([&](int) { count(constant(1.0)); });
  }
  CHECK(bodies_run == 1);
  CHECK(count.tracing_count() == 1);
  CHECK(total.value().value().number_at(0) == kThreadCount * kRoundsPerThread);
  const TraceLog log = read_trace_log(read_file(folder / "run"));
  CHECK(log.traces.size() == 1);
  CHECK(log.calls.size() == kThreadCount * kRoundsPerThread);
}

TEST_CASE("threads that share a seeded function draw what one thread would") {
  auto draw = function("draw", {}, [] { return random_normal(Dims{1}); });
  const auto next = [&] { return draw().value().number_at(0); };
  std::vector<double> alone(static_cast<size_t>(kThreadCount) * kRoundsPerThread);
  std::vector<double> together(alone.size());
  set_random_seed(7);
  std::ranges::generate(alone, next);
  set_random_seed(7);
  from_many_threads([&](int number) { together[number] = next(); });
  set_random_seed(std::nullopt);
  CHECK(std::multiset(together.begin(), together.end()) == std::multiset(alone.begin(), alone.end()));
}

TEST_CASE("threads share variables, the seed and a function's gradient outside any function") {
  const Variable total(0.0);
  auto square = function("square", {"x"}, [](const Tensor& x) { return x * x; });
  std::vector<double> drawn(static_cast<size_t>(kThreadCount) * kRoundsPerThread);
  set_random_seed(7);
  from_many_threads([&](int number) {
    drawn[number] = random_normal(Dims{1}).value().number_at(0);
    const Tensor x = constant(0.5);
    Tape tape;
    tape.start();
    tape.watch(x);
    const Tensor y = square(x);
    tape.stop();
    total.assign_add(tape.gradient({y}, {x})[0]);
  });
  set_random_seed(7);
  std::vector<double> alone(drawn.size());
  std::ranges::generate(alone, [] { return random_normal(Dims{1}).value().number_at(0); });
  set_random_seed(std::nullopt);
  CHECK(total.value().value().number_at(0) == kThreadCount * kRoundsPerThread);
  CHECK(std::multiset(drawn.begin(), drawn.end()) == std::multiset(alone.begin(), alone.end()));
}

TEST_CASE("a recording keeps a file that is no trace") {
  const TemporaryFolder folder;
  CHECK_THROWS_AS(Recording(folder.add("model.pb", "weights")), std::runtime_error);
  CHECK(read_file(folder / "model.pb").view() == "weights");
  CHECK(Recording::active() == nullptr);
}

}  // namespace tracescope::testing
