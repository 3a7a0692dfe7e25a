#include "app/workspace/background_worker.h"

#include <atomic>
#include <latch>
#include <semaphore>

#include "tests/support.h"

namespace tracescope::testing {
namespace {

/// A worker whose completions write their names down. Tests wait for its wake, never for a time.
struct WatchedWorker {
  BackgroundWorker::Job job_named(const std::string& name) {
    return [this, name](const std::stop_token&) { return [this, name] { finished += name; }; };
  }

  /// Returns once the job is running. It ends when it is told to stop.
  void start_endless_job() {
    worker->submit("Waiting", [this](const std::stop_token& stop) {
      std::latch stopped(1);
      const std::stop_callback on_stop(stop, [&] { stopped.count_down(); });
      started.release();
      stopped.wait();
      has_stopped = true;
      return [this] { finished += "endless"; };
    });
    started.acquire();
  }

  void finish() {
    woken.acquire();
    worker->finish_pending();
  }

  std::string finished;
  std::atomic<bool> has_stopped = false;
  std::counting_semaphore<> started{0};
  std::counting_semaphore<> woken{0};
  std::unique_ptr<BackgroundWorker> worker = std::make_unique<BackgroundWorker>([this] { woken.release(); });
};

}  // namespace

TEST_CASE("a background worker runs a job on its own thread, and then the completion once on the owner's") {
  WatchedWorker watched;
  std::vector<std::thread::id> threads;
  watched.worker->submit("Counting", [&](const std::stop_token&) {
    threads.push_back(std::this_thread::get_id());
    return [&] { threads.push_back(std::this_thread::get_id()); };
  });
  watched.woken.acquire();
  CHECK(threads.size() == 1);
  CHECK(watched.worker->activity() == "Counting");
  watched.worker->finish_pending();
  watched.worker->finish_pending();
  REQUIRE(threads.size() == 2);
  CHECK(threads[0] != std::this_thread::get_id());
  CHECK(threads[1] == std::this_thread::get_id());
  CHECK(watched.worker->activity().empty());
}

TEST_CASE("a background worker's new job stops the running one and drops its result") {
  WatchedWorker watched;
  watched.start_endless_job();
  watched.worker->submit("Next", watched.job_named("next"));
  watched.finish();
  CHECK(watched.has_stopped.load());
  CHECK(watched.finished == "next");
}

TEST_CASE("a background worker never starts a job that was superseded while it waited") {
  WatchedWorker watched;
  std::string started;
  watched.worker->submit("Deaf to a stop", [&](const std::stop_token&) {
    watched.woken.release();
    watched.started.acquire();
    return [] {};
  });
  watched.woken.acquire();
  for (const char name : {'a', 'b', 'c'}) {
    watched.worker->submit("Waiting", [&, name](const std::stop_token&) {
      started += name;
      return [] {};
    });
  }
  watched.started.release();
  watched.finish();
  CHECK(started == "c");
}

TEST_CASE("cancelling a background worker drops its job, running or ended, and the next one works") {
  WatchedWorker watched;
  SUBCASE("running") { watched.start_endless_job(); }
  SUBCASE("ended") {
    watched.worker->submit("Early", watched.job_named("early"));
    watched.woken.acquire();
  }
  watched.worker->cancel();
  CHECK(watched.worker->activity().empty());
  watched.worker->finish_pending();
  watched.worker->submit("Next", watched.job_named("next"));
  watched.finish();
  CHECK(watched.finished == "next");
}

TEST_CASE("a background worker hands a job's exception to its owner, and goes on") {
  WatchedWorker watched;
  watched.worker->submit(
      "Failing", [](const std::stop_token&) -> BackgroundWorker::Completion { throw std::runtime_error("no luck"); });
  CHECK(message_of<std::runtime_error>([&] { watched.finish(); }) == "no luck");
  CHECK(watched.worker->activity().empty());
  watched.worker->submit("Next", watched.job_named("next"));
  watched.finish();
  CHECK(watched.finished == "next");
}

TEST_CASE("destroying a busy background worker stops its job, waits for it, and tells nobody") {
  WatchedWorker watched;
  watched.start_endless_job();
  watched.worker.reset();
  CHECK(watched.has_stopped.load());
  CHECK(watched.finished.empty());
  CHECK(!watched.woken.try_acquire());
}

}  // namespace tracescope::testing
