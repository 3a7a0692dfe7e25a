#include "engine/kernels/parallel.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <thread>

#include "engine/core/error.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

/// Also false if a stretch is empty, too long or out of range.
bool visits_each_index_once(int64_t count, int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  std::atomic<bool> has_bad_stretch = false;
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    if (begin < 0 || begin >= end || end > count || end - begin > std::max<int64_t>(grain, 1)) {
      has_bad_stretch = true;
      return;
    }
    for (int64_t index = begin; index < end; ++index) ++visits[index];
  });
  return !has_bad_stretch && std::ranges::all_of(visits, [](const auto& times) { return times == 1; });
}

}  // namespace

TEST_CASE("parallel_for flushes subnormals on every thread, and leaves the caller as it was") {
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  std::vector<float> halves(1000, 1);
  parallel_for(std::ssize(halves), 1, [&](int64_t index, int64_t /*end*/) {
    std::this_thread::yield();
    halves[index] = smallest_normal / 2;
  });
  CHECK(std::ranges::count(halves, 0.0F) == std::ssize(halves));
  CHECK(smallest_normal / 2 > 0);
}

TEST_CASE("parallel_for visits every index once") {
  for (const int64_t count : {0, 1, 2, 63, 64, 65, 10'007}) {
    for (const int64_t grain : {-1, 0, 1, 7, 64, 20'000})
      CHECK_MESSAGE(visits_each_index_once(count, grain), count, " in stretches of ", grain);
  }
}

TEST_CASE("parallel_for can be nested") {
  std::atomic<int> whole = 0;
  parallel_for(40, 1, [&](int64_t, int64_t) { whole += visits_each_index_once(500, 3) ? 1 : 0; });
  CHECK(whole == 40);
}

TEST_CASE("parallel_for serves several calling threads at once") {
  std::atomic<int> whole = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 50; ++round) whole += visits_each_index_once(1000, 8) ? 1 : 0;
    });
  }
  callers.clear();
  CHECK(whole == 200);
}

TEST_CASE("parallel_for hands an exception to its caller, from whichever thread, and works afterwards") {
  for (int64_t failing = 0; failing < 20'000; failing += 999) {
    const auto work = [&](int64_t begin, int64_t) {
      if (begin == failing) throw std::range_error(std::to_string(begin));
    };
    CHECK(message_of<std::range_error>([&] { parallel_for(20'000, 1, work); }) == std::to_string(failing));
  }
  std::atomic<int> begun = 0;
  const auto always_fail = [&](int64_t, int64_t) {
    ++begun;
    throw std::range_error("always");
  };
  CHECK_THROWS_AS(parallel_for(1000, 1, always_fail), std::range_error);
  CHECK(begun < 1000);
  CHECK(visits_each_index_once(1000, 1));
}

TEST_CASE("parallel_for gives up when it is interrupted, but only on that thread and while the interrupt lives") {
  {
    const std::stop_source stop;
    const KernelInterrupt interrupt(stop.get_token());
    std::atomic<int> begun = 0;
    const auto work = [&](int64_t, int64_t) {
      ++begun;
      stop.request_stop();
    };
    CHECK_THROWS_AS(parallel_for(1000, 1, work), EngineError);
    CHECK(begun < 1000);

    begun = 0;
    CHECK_THROWS_AS(parallel_for(1, 1, work), EngineError);
    CHECK(begun == 0);

    bool other_thread_finished = false;
    std::thread([&] { other_thread_finished = visits_each_index_once(1000, 1); }).join();
    CHECK(other_thread_finished);
  }
  CHECK(visits_each_index_once(1000, 1));
}

}  // namespace tracescope::testing
