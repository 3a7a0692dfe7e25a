#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <string>

#include "app/workspace/export/export_file.h"
#include "app/workspace/messages.h"
#include "app/workspace/picture.h"
#include "formats/values/array.h"

namespace tracescope::inline app {

/// Writes files in the background, one after another, in the order in which they were asked for. Each one's outcome
/// goes to the messages, which must outlive it, and a failure does not hold up the rest. Destroying it gives up the
/// files that are not written yet, so its owner waits until it is idle. For one thread.
class ExportQueue {
 public:
  /// Runs on the queue's own thread, and may throw.
  using Write = std::function<void(const std::stop_token&)>;

  using Inputs = std::function<std::vector<std::filesystem::path>()>;

  /// `inputs` gives the files that are in use, which nothing may replace. `wake` is called from another thread when
  /// `update` has something to do.
  ExportQueue(Messages& messages, Inputs inputs, std::function<void()> wake)
      : messages_(messages), inputs_(std::move(inputs)), worker_(std::move(wake)) {}

  /// The picture as it is now, whatever it shows by the time of writing. Without a scene, nothing happens.
  void export_view(const Picture& picture, const std::filesystem::path& path, ExportOptions options);
  void save_tensor(const std::filesystem::path& path, const Array& value);
  void add(std::string activity, std::filesystem::path path, Write write);

  /// Reports a file that has ended, and starts the next.
  void update();
  /// Gives up the file that is being written, and starts the next.
  void cancel();
  /// Empty when idle.
  std::string activity() const;
  /// How many files could not be written so far.
  int failure_count() const { return failure_count_; }

 private:
  struct Request {
    std::string activity;
    std::filesystem::path path;
    Write write;
  };

  void start_next();

  Messages& messages_;
  Inputs inputs_;
  std::deque<Request> waiting_;
  std::filesystem::path being_written_;
  int failure_count_ = 0;
  BackgroundWorker worker_;
};

}  // namespace tracescope::inline app
