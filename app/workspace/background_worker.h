#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>

namespace tracescope::inline app {

/// Runs one job at a time on a thread of its own. A new job supersedes the one before, whose result is then dropped.
/// All methods are for the thread that owns it. Destroying it stops the running job and waits for that.
class BackgroundWorker {
 public:
  /// What a job leaves for the owner's thread to do with its result.
  using Completion = std::function<void()>;
  /// May throw; the exception comes out of `finish_pending`. So does a FileError if a file that it mapped has changed.
  using Job = std::function<Completion(const std::stop_token&)>;

  /// `wake` is called on the worker's thread when a result is ready.
  explicit BackgroundWorker(std::function<void()> wake);
  ~BackgroundWorker();

  void submit(std::string activity, Job job);
  void cancel();
  /// Runs the completion of the latest job, if that has ended or does so within `patience`.
  void finish_pending(std::chrono::milliseconds patience = {});

  /// What the latest job does, until its completion has run; otherwise empty.
  const std::string& activity() const { return activity_; }

 private:
  void serve(const std::stop_token& quit);

  std::function<void()> wake_;
  std::string activity_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Job waiting_;
  Completion completed_;
  std::stop_source stop_;
  std::jthread thread_;
};

}  // namespace tracescope::inline app
