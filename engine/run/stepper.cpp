#include "engine/run/stepper.h"

#include <chrono>

#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

constexpr double kFirstSecondsBetweenSnapshots = 0.002;
// Dropping many more at once, on a jump, would take longer than a frame.
constexpr size_t kMostEntries = 10'000;
constexpr size_t kMostSnapshots = 1024;
constexpr int64_t kBytesPerArray = sizeof(Array) + 96;

int64_t size_of(const Stepper::Entry& entry) {
  const size_t arrays = entry.step.inputs.size() + entry.step.outputs.size() + 2 * entry.variables.size();
  return entry.new_bytes +
         static_cast<int64_t>(sizeof(entry) + arrays * kBytesPerArray + entry.printed.size() +
                              entry.step.path.size() * sizeof(CallSite) + entry.step.skipped.size() * sizeof(NodeId));
}

int64_t bytes_made_by(const Stepper::Entry& entry) {
  const Step& step = entry.step;
  const OpNode& node = step.graph->node(step.node);
  // These hand on values that exist already.
  if (node.def == nullptr || node.def->kernel == nullptr || node.attrs.find("value") != nullptr ||
      op_traits(node.type).is_read)
    return 0;
  const auto bytes_if_new = [&](const Array& value) {
    const auto few = std::span(step.inputs).first(std::min<size_t>(step.inputs.size(), 4));
    return std::ranges::any_of(few, [&](const Array& input) { return input.data() == value.data(); })
               ? 0
               : value.byte_size();
  };
  int64_t bytes = 0;
  for (const Array& output : step.outputs) bytes += bytes_if_new(output);
  for (const Stepper::VariableUse& use : entry.variables) bytes += use.has_changed() ? bytes_if_new(use.after) : 0;
  return bytes;
}

}  // namespace

Stepper::Stepper(std::shared_ptr<OpGraph> graph, Runtime runtime, HistoryBudget budget, OutsideOps* outside)
    : graph_(std::move(graph)),
      runtime_(std::move(runtime)),
      budget_(budget),
      executor_(plan_of(*graph_), {}, runtime_, outside),
      has_seen_end_(executor_.finished()),
      seconds_between_snapshots_(kFirstSecondsBetweenSnapshots) {
  runtime_.print = [this](std::string_view text, bool /*to_stderr*/) { entries_.back().printed += text; };
  runtime_.replay_seed = runtime_.replay_seed.value_or(0);
  if (budget_.snapshot_bytes == 0) return;
  take_snapshot();
  // The first one holds the weights and the inputs, which the run needs anyway.
  snapshot_bytes_ = 0;
}

const Stepper::Entry* Stepper::recent(int64_t distance) const {
  const int64_t index = position_ - 1 - distance - first_entry_;
  return index >= 0 ? &entries_[index] : nullptr;
}

void Stepper::note_variables(Entry& entry) {
  for (Arrays* values : {&entry.step.inputs, &entry.step.outputs}) {
    for (Array& value : *values) {
      if (value.dtype() != DType::kReference) continue;
      const Array now = state_of(value).value;
      const auto use = std::ranges::find(entry.variables, state_of(value).name, &VariableUse::name);
      const Array& shown = values == &entry.step.inputs && use != entry.variables.end() ? use->before : now;
      if (shown.has_value()) value = shown;
    }
  }
}

void Stepper::compute_next() {
  Entry& entry = entries_.emplace_back();
  std::vector<Array> handles;
  runtime_.before_kernel = [&](std::span<const Array> inputs) {
    for (const Array& input : inputs) {
      if (!is_variable_handle(input)) continue;
      handles.push_back(input);
      entry.variables.push_back({state_of(input).name, state_of(input).value, {}});
    }
  };
  const auto start = std::chrono::steady_clock::now();
  try {
    executor_.step(&entry.step);
  } catch (const EngineError& error) {
    const bool is_unsupported = error.kind() == ErrorKind::kUnsupported;
    entry.error = is_unsupported ? fmt::format("The built-in engine does not support {}.", error.what()) : error.what();
    if (entry.step.graph == nullptr)
      entry.step = entries_.size() > 1 ? entries_[entries_.size() - 2].step : Step{{}, graph_.get(), 0};
  }
  runtime_.before_kernel = nullptr;
  entry.seconds = std::chrono::duration<float>(std::chrono::steady_clock::now() - start).count();
  for (size_t index = 0; index < handles.size(); ++index) entry.variables[index].after = state_of(handles[index]).value;
  note_variables(entry);
  entry.new_bytes = bytes_made_by(entry);
  entry_bytes_ += size_of(entry);

  const int64_t reached = first_entry_ + std::ssize(entries_);
  if (reached > furthest_) {
    furthest_ = reached;
    has_seen_end_ = !entry.error.empty() || executor_.finished();
    seconds_since_snapshot_ += entry.seconds;
    if (!has_seen_end_ && !snapshots_.empty() && seconds_since_snapshot_ >= seconds_between_snapshots_) take_snapshot();
  }
  // Two always stay, so that a look at the next step can be undone.
  for (; (entry_bytes_ > budget_.step_bytes || entries_.size() > kMostEntries) && entries_.size() > 2; ++first_entry_) {
    entry_bytes_ -= size_of(entries_.front());
    entries_.pop_front();
  }
}

void Stepper::account_for(const Snapshot& snapshot, int change) {
  const auto count = [&](const Array& value) {
    snapshot_bytes_ += change * static_cast<int64_t>(sizeof(Array));
    if (!value.has_value()) return;
    const int holders = holders_[value.data()] += change;
    if (holders == (change > 0 ? 1 : 0)) snapshot_bytes_ += change * (value.byte_size() + kBytesPerArray);
    if (holders == 0) holders_.erase(value.data());
  };
  snapshot.executor.for_each_value(count);
  for (const auto& [resource, state] : snapshot.runtime.resources) {
    snapshot_bytes_ += change * kBytesPerArray;
    std::ranges::for_each(state->held_values(), count);
  }
}

void Stepper::take_snapshot() {
  seconds_since_snapshot_ = 0;
  account_for(snapshots_.emplace_back(Snapshot{furthest_, executor_, runtime_.snapshot()}), 1);
  while (snapshots_.size() > 1 && (snapshots_.size() > kMostSnapshots || snapshot_bytes_ > budget_.snapshot_bytes)) {
    std::vector<Snapshot> kept;
    for (size_t index = 0; index < snapshots_.size(); ++index) {
      if (index % 2 == 0) {
        kept.push_back(std::move(snapshots_[index]));
      } else {
        account_for(snapshots_[index], -1);
      }
    }
    snapshots_ = std::move(kept);
    seconds_between_snapshots_ *= 2;
  }
}

bool Stepper::forward() {
  if (at_end()) return false;
  if (position_ == first_entry_ + std::ssize(entries_)) compute_next();
  ++position_;
  return true;
}

void Stepper::jump_towards(int64_t target) {
  target = std::clamp<int64_t>(target, 0, furthest_);
  const int64_t end = first_entry_ + std::ssize(entries_);
  const bool is_after_first = target > first_entry_ || first_entry_ == 0;
  // The step before the target must be computed again too, since it is the one on show.
  const auto after = std::ranges::lower_bound(snapshots_, std::max<int64_t>(target, 1), {}, &Snapshot::position);
  if (after == snapshots_.begin() || (is_after_first && std::prev(after)->position <= end)) {
    if (is_after_first) position_ = std::min(target, end);
    return;
  }
  const Snapshot& snapshot = *std::prev(after);
  executor_ = snapshot.executor;
  runtime_.restore(snapshot.runtime);
  entries_.clear();
  entry_bytes_ = 0;
  position_ = first_entry_ = snapshot.position;
}

}  // namespace tracescope::inline engine
