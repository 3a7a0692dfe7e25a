#include "app/workspace/background_worker.h"

#include <utility>

#include "formats/system/mapped_file.h"

namespace tracescope::inline app {

BackgroundWorker::BackgroundWorker(std::function<void()> wake)
    : wake_(std::move(wake)), thread_([this](const std::stop_token& quit) { serve(quit); }) {}

BackgroundWorker::~BackgroundWorker() { cancel(); }

void BackgroundWorker::cancel() {
  const std::lock_guard lock(mutex_);
  std::exchange(stop_, {}).request_stop();
  waiting_ = nullptr;
  completed_ = nullptr;
  activity_.clear();
}

void BackgroundWorker::submit(std::string activity, Job job) {
  cancel();
  activity_ = std::move(activity);
  const std::lock_guard lock(mutex_);
  waiting_ = std::move(job);
  changed_.notify_one();
}

void BackgroundWorker::finish_pending(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (patience.count() > 0) changed_.wait_for(lock, patience, [this] { return completed_ != nullptr; });
  const Completion completion = std::exchange(completed_, nullptr);
  lock.unlock();
  if (!completion) return;
  activity_.clear();
  completion();
}

void BackgroundWorker::serve(const std::stop_token& quit) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, quit, [this] { return waiting_ != nullptr; })) {
    const std::stop_token stop = stop_.get_token();
    Job job = std::exchange(waiting_, nullptr);
    lock.unlock();
    Completion completion;
    try {
      completion = with_intact_files([&] { return job(stop); });
    } catch (...) {
      completion = [thrown = std::current_exception()] { std::rethrow_exception(thrown); };
    }
    job = nullptr;
    lock.lock();
    if (stop.stop_requested()) continue;
    completed_ = std::move(completion);
    changed_.notify_one();
    wake_();
  }
}

}  // namespace tracescope::inline app
