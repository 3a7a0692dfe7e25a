#include "engine/kernels/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "engine/core/error.h"
#include "engine/core/subnormals.h"
#include "formats/system/system.h"

namespace tracescope::inline engine {
namespace {

constexpr int kMostThreads = 16;
// One op follows another within microseconds, and waking a sleeping thread takes far longer.
constexpr std::chrono::microseconds kWakefulness{300};

thread_local std::stop_token interrupt;

struct Job {
  const std::function<void(int64_t, int64_t)>& work;
  int64_t count;
  int64_t grain;
  const std::stop_token& stop;
  std::atomic<int64_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;  ///< The first. To be read only when no thread takes part any more.

  void take_part() noexcept {
    // A result must not depend on which thread took its stretch.
    const FlushedSubnormals flushing;
    try {
      for (int64_t begin = 0; !stop.stop_requested() && (begin = next.fetch_add(grain)) < count;)
        work(begin, std::min(begin + grain, count));
    } catch (...) {
      next = count;
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
};

class Helpers {
 public:
  Helpers() {
    const int cores = processor_count();
    for (int index = 1; index < std::min(cores, kMostThreads); ++index) std::thread([this] { serve(); }).detach();
  }

  void run(Job& job) {
    if (process_id() != owner_ || is_in_use_.exchange(true)) return job.take_part();
    job_ = &job;
    ++generation_;
    generation_.notify_all();
    job.take_part();
    job_ = nullptr;
    while (busy_count_ > 0) std::this_thread::yield();
    is_in_use_ = false;
  }

 private:
  [[noreturn]] void serve() {
    for (uint32_t seen = 0;;) {
      const auto deadline = std::chrono::steady_clock::now() + kWakefulness;
      while (generation_ == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
      generation_.wait(seen);
      seen = generation_;
      if (job_ == nullptr) continue;
      ++busy_count_;
      if (Job* job = job_) job->take_part();
      --busy_count_;
    }
  }

  int owner_ = process_id();
  // Not a mutex, which the thread that holds it may not even try again, as a nested call would.
  std::atomic<bool> is_in_use_ = false;
  std::atomic<Job*> job_ = nullptr;
  std::atomic<uint32_t> generation_ = 0;
  std::atomic<int> busy_count_ = 0;
};

}  // namespace

void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& work) {
  Job job{work, count, std::max<int64_t>(grain, 1), interrupt};
  if (count <= job.grain) {
    job.take_part();
  } else {
    // Never destroyed, because its threads outlive main.
    static Helpers& helpers = *new Helpers;
    helpers.run(job);
  }
  if (job.failure) std::rethrow_exception(job.failure);
  if (interrupt.stop_requested()) fail(ErrorKind::kRuntime, "it was interrupted");
}

KernelInterrupt::KernelInterrupt(std::stop_token stop) : previous_(std::exchange(interrupt, std::move(stop))) {}

KernelInterrupt::~KernelInterrupt() { interrupt = std::move(previous_); }

}  // namespace tracescope::inline engine
