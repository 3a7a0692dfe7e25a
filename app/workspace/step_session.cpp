#include "app/workspace/step_session.h"

#include "formats/array_text.h"

namespace tracescope {
namespace {

constexpr size_t kValueWidth = 26;
// Only the latest steps show their values, which keeps a long run cheap to draw.
constexpr size_t kMostValuesShown = 200;

}  // namespace

std::vector<int32_t> replayable_calls(const Document& document, const GraphEntry& entry) {
  std::vector<int32_t> calls;
  if (entry.history < 0) return calls;
  for (const int32_t index : document.histories[entry.history].calls) {
    const CallRecord& call = document.log()->calls[index];
    if (call.trace == entry.trace && call.values >= 0) calls.push_back(index);
  }
  return calls;
}

StepSession::StepSession(const Document& document, const GraphEntry& entry, int32_t call)
    : call_(call),
      stepper_(*entry.module->get(), document.log()->traces[entry.trace],
               load_call_values(*document.log(), document.log()->calls[call])) {}

const Stepper::Entry* StepSession::current() const {
  return stepper_.position() > 0 ? &stepper_.history()[stepper_.position() - 1] : nullptr;
}

void StepSession::run_for(std::chrono::milliseconds budget) {
  const auto deadline = std::chrono::steady_clock::now() + budget;
  while (stepper_.forward() && std::chrono::steady_clock::now() < deadline) {
  }
}

OpId StepSession::op_of(const FlatGraph& flat, const Step& step) {
  if (step.node == kNoNode) return kNoOp;
  OpId first_op = 0;
  for (const CallSite& site : step.path) {
    const auto bodies = flat.bodies(first_op + site.node);
    const auto body = std::ranges::find_if(
        bodies, [&](const auto& each) { return each.graph->name() == site.body->function_name(); });
    if (body == bodies.end()) return first_op + site.node;
    first_op = body->first_op;
  }
  return first_op + step.node;
}

void StepSession::annotate(const Scene& scene, Overlay& overlay) const {
  const Outline& outline = *scene.outline;
  overlay.progress.clear();
  overlay.values.clear();
  if (current() == nullptr) return;
  overlay.progress.resize(scene.boxes.size(), Mark::kWaiting);
  for (size_t index = 0; index < stepper_.position(); ++index) {
    const Stepper::Entry& entry = stepper_.history()[index];
    const OpId op = op_of(outline.flat(), entry.step);
    const bool is_current = &entry == current();
    const bool is_folded = op != kNoOp && outline.folding().is_folded(op);
    if (op == kNoOp || (is_folded && !is_current)) continue;

    const BoxId box = scene.box_of_op(op);
    overlay.progress[box] = !is_current ? Mark::kDone : (entry.error.empty() ? Mark::kCurrent : Mark::kFailed);
    if (entry.step.outputs.empty() || scene.boxes[box].is_open || stepper_.position() - index > kMostValuesShown)
      continue;
    // A folded op has no box, so its value shows on the op that is about to use it.
    overlay.values[box] = (is_folded ? "input " : "") + array_preview(entry.step.outputs[0], kValueWidth);
  }
}

}  // namespace tracescope
