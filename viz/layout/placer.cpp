#include "viz/layout/placer.h"

#include <algorithm>

#include "formats/system/system.h"
#include "viz/layout/chain_placement.h"

namespace tracescope::inline viz {
namespace {

constexpr int kMostWorkers = 4;
// How soon a stop or a missed deadline is noticed.
constexpr std::chrono::milliseconds kLongestWait{20};
constexpr size_t kMostCachedWords = 4'000'000;
// dot bends the lines of a short chain more gently, and takes no time for it.
constexpr size_t kSmallestOwnChain = 40;

/// With one node in each row there is nothing to decide.
bool is_single_column(const PlacementJob& job) {
  return job.nodes.empty() ||
         std::ranges::max(job.nodes, {}, &PlacementJob::Node::row).row + 1 == std::ssize(job.nodes);
}

}  // namespace

Placer::Placer(std::filesystem::path worker_program, std::chrono::milliseconds time_limit)
    : worker_program_(std::move(worker_program)),
      time_limit_(time_limit),
      slots_(std::min(processor_count(), kMostWorkers)) {
  if (worker_program_.empty()) worker_program_ = program_folder() / "tracescope-layout";
}

void Placer::warm_up() {
  if (!slots_[0].worker) slots_[0].worker = std::make_unique<LayoutWorker>(worker_program_);
}

std::vector<const Placer::Answer*> Placer::place(const std::vector<const PlacementJob*>& jobs,
                                                 const std::stop_token& stop) {
  if (cached_words_ > kMostCachedWords) {
    cache_.clear();
    cached_words_ = 0;
  }
  std::vector<const Answer*> answers;
  std::vector<Request> queue;
  for (const PlacementJob* job : jobs) {
    const auto [entry, is_new] = cache_.try_emplace(job->encode());
    answers.push_back(&entry->second);
    if (!is_new) continue;
    cached_words_ += entry->first.size();
    if (is_single_column(*job)) {
      entry->second.placement.resize(job->nodes.size());
    } else if (auto chain = job->nodes.size() >= kSmallestOwnChain ? chain_placement(*job) : std::nullopt) {
      entry->second.placement = std::move(*chain);
    } else if (std::max(job->nodes.size(), job->edges.size()) > kLargestDotJob) {
      entry->second = {plain_placement(*job), true};
    } else {
      queue.push_back({job, &entry->first, &entry->second});
    }
  }
  // The largest go first, from the back, so that the workers finish together.
  std::ranges::stable_sort(queue, {}, [](const Request& request) { return request.encoded->size(); });
  run(queue, stop);
  has_fallen_back_ |= std::ranges::any_of(answers, &Answer::is_plain);
  return answers;
}

void Placer::start(Slot& slot, const Request& request) {
  if (!slot.worker) slot.worker = std::make_unique<LayoutWorker>(worker_program_);
  slot.request = request;
  slot.deadline = std::chrono::steady_clock::now() + time_limit_;
  if (!slot.worker->send(*request.encoded)) settle(slot, {});
}

void Placer::settle(Slot& slot, Placement placement) {
  const Request request = std::exchange(slot.request, {});
  if (is_valid_placement(*request.job, placement)) {
    request.answer->placement = std::move(placement);
    return;
  }
  *request.answer = {plain_placement(*request.job), true};
  slot.worker.reset();
}

void Placer::run(std::vector<Request>& queue, const std::stop_token& stop) {
  for (;;) {
    std::vector<const ChildProcess*> busy;
    for (Slot& slot : slots_) {
      for (; slot.request.job == nullptr && !queue.empty(); queue.pop_back()) start(slot, queue.back());
      if (slot.request.job != nullptr) busy.push_back(slot.worker->process());
    }
    if (busy.empty()) return;
    if (stop.stop_requested()) {
      for (Slot& slot : slots_) slot = {};
      std::erase_if(cache_, [](const auto& entry) { return entry.second.placement.empty(); });
      throw Cancelled();
    }
    ChildProcess::wait_for_output(busy, kLongestWait);
    for (Slot& slot : slots_) {
      if (slot.request.job == nullptr) continue;
      auto placement = slot.worker->receive();
      if (placement || std::chrono::steady_clock::now() > slot.deadline) settle(slot, placement.value_or(Placement()));
    }
  }
}

}  // namespace tracescope::inline viz
