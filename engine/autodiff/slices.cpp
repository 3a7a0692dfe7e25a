#include "engine/autodiff/slices.h"

#include <utility>

#include "engine/ops.h"

namespace tracescope::inline engine {
namespace {

thread_local SliceLog* innermost_slice_log = nullptr;

}  // namespace

SliceLog::SliceLog() : outer_(std::exchange(innermost_slice_log, this)) {}

SliceLog::~SliceLog() { innermost_slice_log = outer_; }

void SliceLog::note(const Tensor& gradient, std::vector<Slices> slices) {
  if (innermost_slice_log == nullptr || slices.empty()) return;
  innermost_slice_log->by_gradient_[gradient.id()] = std::move(slices);
}

std::vector<Slices> SliceLog::find(const Tensor& gradient) {
  if (innermost_slice_log == nullptr || !gradient.exists()) return {};
  const auto found = innermost_slice_log->by_gradient_.find(gradient.id());
  return found != innermost_slice_log->by_gradient_.end() ? found->second : std::vector<Slices>();
}

Tensor SliceLog::sum(const Tensors& terms) {
  Tensor total = op("AddN", {terms});
  std::vector<Slices> all;
  for (const Tensor& term : terms) {
    const std::vector<Slices> slices = find(term);
    if (slices.empty()) return total;
    all.insert(all.end(), slices.begin(), slices.end());
  }
  note(total, std::move(all));
  return total;
}

void SliceLog::reach(const Tensors& gradients) {
  if (innermost_slice_log == nullptr || innermost_slice_log->by_gradient_.empty()) return;
  for (const Tensor& gradient : gradients) {
    if (gradient.exists()) innermost_slice_log->by_gradient_.erase(gradient.id());
  }
}

}  // namespace tracescope::inline engine
