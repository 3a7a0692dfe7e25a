#include "app/workspace/debug/run_marks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/system/text.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"
#include "viz/paint/cost_coloring.h"

namespace tracescope::inline app {
namespace {

constexpr size_t kValueWidth = 24;
// Only the latest steps show their values, which keeps a long run cheap to draw.
constexpr int64_t kMostValuesShown = 200;

/// Per op: whether the run has gone by without it, or will.
std::vector<bool> passed_over(const Debugger& debugger) {
  const FlatGraph& flat = debugger.flat();
  std::vector<bool> is_entered(flat.size());
  std::vector<bool> has_started(flat.instances().size());
  for (OpId op = flat.size(); op-- > 0;) {
    if (!debugger.has_run(op) && !is_entered[op]) continue;
    has_started[flat.instance_index(op)] = true;
    if (flat.instance(op).caller != kNoOp) is_entered[flat.instance(op).caller] = true;
  }
  std::vector<bool> is_passed(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) {
    const FlatGraph::Instance& instance = flat.instance(op);
    const int64_t skipped = debugger.record(op).first_skipped;
    const bool is_branch = instance.role.find("branch") != std::string::npos;
    const bool is_left_behind = instance.caller != kNoOp &&
                                (is_passed[instance.caller] || debugger.has_run(instance.caller) ||
                                 (is_branch && is_entered[instance.caller] && !has_started[flat.instance_index(op)]));
    is_passed[op] = !debugger.has_run(op) && (is_left_behind || !debugger.setup().is_needed[op] ||
                                              (skipped >= 0 && skipped < debugger.stepper().position()));
  }
  return is_passed;
}

/// The element that is to blame, or that led to the one that is; empty if the tensor has none.
std::string offending_element(const Debugger& debugger, const Array& value, bool is_latest) {
  if (const auto& found = debugger.nonfinite()) {
    const auto source = std::ranges::find(found->sources, value.data(), &NonFinite::Source::buffer);
    if (source != found->sources.end() && source->is_element && value.size() > 1)
      return value.dims() == found->dims ? fmt::format("[{}] = {}", fmt::join(found->coordinates, ", "), source->value)
                                         : source->value;
  }
  return is_latest ? worst_element_text(value) : "";
}

void add_values(const Debugger& debugger, const Scene& scene, Overlay& overlay) {
  for (int64_t distance = 0; distance < kMostValuesShown; ++distance) {
    const Stepper::Entry* entry = debugger.stepper().recent(distance);
    if (entry == nullptr) return;
    const OpId op = op_in_picture(debugger, scene.outline->flat(), debugger.op_of(entry->step));
    const auto value =
        std::ranges::find_if(entry->step.outputs, [](const Array& output) { return is_storable(output.dtype()); });
    if (op == kNoOp || value == entry->step.outputs.end() || scene.boxes[scene.box_of_op(op)].is_open) continue;
    // A folded op has no box, so its value shows on the op that is about to use it.
    const bool is_folded = scene.outline->folding().is_folded(op);
    constexpr int64_t kSmall = 6;
    const bool is_shown = distance == 0 || (!is_folded && value->size() <= kSmall);
    const std::string element = offending_element(debugger, *value, is_shown);
    if (!is_shown && (is_folded || element.empty())) continue;
    overlay.values.try_emplace(
        scene.box_of_op(op),
        (is_folded ? "input " : "") + (element.empty() ? array_preview(*value, kValueWidth) : element));
  }
}

std::string cost_text(double cost, ColorBy mode) {
  if (mode == ColorBy::kTime) return duration_text(cost);
  return cost < 1e3 ? fmt::format("{:.0f} bytes", cost)
                    : (cost < 1e6 ? fmt::format("{:.3g} kB", cost / 1e3) : fmt::format("{:.4g} MB", cost / 1e6));
}

}  // namespace

OpId op_in_picture(const Debugger& debugger, const FlatGraph& pictured, OpId op) {
  while (op >= pictured.size()) op = debugger.flat().instance(op).caller;
  return op;
}

void mark_progress(const Debugger& debugger, const Scene& scene, Overlay& overlay) {
  const FlatGraph& flat = scene.outline->flat();
  for (OpId op = 0; op < flat.size() && !debugger.breakpoints.empty(); ++op) {
    if (std::ranges::any_of(debugger.breakpoints, [&](const Breakpoint& each) { return each.names(op); }))
      overlay.badges[scene.box_of_op(op)] = "break";
  }
  if (debugger.current() == nullptr) return;
  overlay.progress.assign(scene.boxes.size(), Mark::kSkipped);
  const std::vector<bool> is_passed = passed_over(debugger);
  for (OpId op = 0; op < flat.size(); ++op) {
    Mark& mark = overlay.progress[scene.box_of_op(op)];
    if (scene.outline->folding().is_folded(op) || is_passed[op] || mark == Mark::kDone) continue;
    mark = debugger.has_run(op) ? Mark::kDone : Mark::kWaiting;
  }
  const OpId current = op_in_picture(debugger, flat, debugger.current_op());
  const bool is_bad = !debugger.current()->error.empty() || debugger.nonfinite();
  if (current != kNoOp) overlay.progress[scene.box_of_op(current)] = is_bad ? Mark::kFailed : Mark::kCurrent;
  add_values(debugger, scene, overlay);
}

Coloring color_by_cost(const Debugger& debugger, const Scene& scene, ColorBy mode) {
  std::vector<double> costs(scene.boxes.size());
  for (OpId op = 0; op < debugger.flat().size(); ++op) {
    const OpId shown = op_in_picture(debugger, scene.outline->flat(), op);
    const BoxId box = scene.box_of_op(shown);
    if (scene.boxes[box].is_open || scene.outline->folding().is_folded(shown)) continue;
    const Debugger::Record& record = debugger.record(op);
    costs[box] = mode == ColorBy::kTime ? costs[box] + record.seconds
                                        : std::max(costs[box], static_cast<double>(record.output_bytes));
  }
  const double most = std::ranges::max(costs);
  Coloring coloring;
  for (const double cost : costs) coloring.hues.push_back(hue_of_share(most > 0 ? cost / most : 0));
  for (const double share : {1.0, 0.25, 0.0})
    coloring.legend.emplace_back(cost_text(most * share, mode), hue_of_share(share));
  if (mode == ColorBy::kTime) coloring.legend[0].first += " in tracescope's own kernels, not TensorFlow's";
  return coloring;
}

}  // namespace tracescope::inline app
