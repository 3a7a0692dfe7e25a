#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <stop_token>
#include <string_view>
#include <vector>

#include "formats/system/error.h"
#include "viz/layout/layout_worker.h"

namespace tracescope::inline viz {

/// A job with more nodes or edges than this gets the plain placement: dot would take seconds.
inline constexpr size_t kLargestDotJob = 1200;

inline constexpr std::string_view kPlainPlacementWarning =
    "part of the picture was placed without Graphviz, so more of its lines may cross. A scope was too large for it, or "
    "tracescope-layout gave no answer in time";

/// Answers placement jobs from a cache or from worker processes, which it starts when needed and owns. A worker that
/// crashes or runs out of time costs that one job its dot layout and nothing more. For one thread at a time.
class Placer {
 public:
  struct Answer {
    Placement placement;
    bool is_plain = false;  ///< dot was wanted and did not answer.
  };

  /// `worker_program` is tracescope-layout; by default, the one beside the running program.
  explicit Placer(std::filesystem::path worker_program = {},
                  std::chrono::milliseconds time_limit = std::chrono::seconds(3));

  /// Starts a worker now, so that it loads Graphviz while the caller reads its file.
  void warm_up();
  /// One answer per job, valid until the next call. Throws Cancelled.
  std::vector<const Answer*> place(const std::vector<const PlacementJob*>& jobs, const std::stop_token& stop);
  /// Whether any answer so far was plain.
  bool has_fallen_back() const { return has_fallen_back_; }

 private:
  struct Request {
    const PlacementJob* job = nullptr;
    const std::vector<int32_t>* encoded = nullptr;
    Answer* answer = nullptr;
  };
  struct Slot {
    std::unique_ptr<LayoutWorker> worker;
    Request request;
    std::chrono::steady_clock::time_point deadline;
  };

  void run(std::vector<Request>& queue, const std::stop_token& stop);
  void start(Slot& slot, const Request& request);
  static void settle(Slot& slot, Placement placement);

  std::filesystem::path worker_program_;
  std::chrono::milliseconds time_limit_;
  std::vector<Slot> slots_;
  std::map<std::vector<int32_t>, Answer> cache_;
  size_t cached_words_ = 0;
  bool has_fallen_back_ = false;
};

}  // namespace tracescope::inline viz
