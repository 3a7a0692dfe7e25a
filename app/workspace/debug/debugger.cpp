#include "app/workspace/debug/debugger.h"

#include <cmath>
#include <set>

#include "formats/support/text.h"

namespace tracescope {

Debugger::Debugger(PreparedRun prepared, HistoryBudget budget)
    : is_excused(prepared.flat->size()),
      setup_(std::move(prepared)),
      stepper_(std::move(setup_.graph), std::move(setup_.runtime), budget),
      records_(flat().size()),
      needed_count_(std::count(setup_.is_needed.begin(), setup_.is_needed.end(), true)) {}

OpId Debugger::op_at(const Step& step, NodeId node) const {
  const FlatGraph::Instance* instance = flat().instances().data();
  for (const CallSite& site : step.path) {
    const auto bodies = flat().bodies(instance->first_op + site.node);
    const auto is_called = [&](const FlatGraph::Instance& body) {
      return body.graph->name() == site.body->function_name();
    };
    // Two branches may be one function.
    const bool is_in_place = site.body_index < std::ssize(bodies) && is_called(bodies[site.body_index]);
    const auto body = is_in_place ? bodies.begin() + site.body_index : std::ranges::find_if(bodies, is_called);
    if (body == bodies.end()) return instance->first_op + site.node;
    instance = &*body;
  }
  return node < instance->graph->size() ? instance->first_op + node : kNoOp;
}

std::optional<int64_t> Debugger::steps_since(const std::vector<OpId>& ops) const {
  for (int64_t distance = 0; stepper_.recent(distance) != nullptr; ++distance) {
    if (std::ranges::binary_search(ops, op_of(stepper_.recent(distance)->step))) return distance;
  }
  return std::nullopt;
}

int64_t Debugger::position_after(const std::vector<OpId>& ops) const {
  int64_t position = 0;
  for (const OpId op : ops) position = std::max(position, records_[op].first_step + 1);
  return position;
}

int64_t Debugger::expected_length() const {
  return stepper_.has_seen_end() ? stepper_.furthest() : std::max(needed_count_, stepper_.furthest() + 1);
}

void Debugger::pursue(Goal goal, std::function<void()> at_end) {
  goal_ = std::move(goal);
  at_end_ = std::move(at_end);
  heeds_breakpoints_ = true;
  stop_reason_.clear();
  nonfinite_.reset();
}

void Debugger::seek(int64_t position) {
  position = std::max<int64_t>(position, 0);
  pursue([this, position](OpId, const Stepper::Entry&) {
    return stepper_.position() >= position ? Verdict::kStop : Verdict::kGoOn;
  });
  heeds_breakpoints_ = false;
  stepper_.jump_towards(position);
  if (stepper_.position() >= position) goal_ = nullptr;
}

void Debugger::resume() {
  pursue([](OpId, const Stepper::Entry&) { return Verdict::kGoOn; });
}

void Debugger::run_to_last_of(const std::vector<OpId>& ops) {
  std::set<OpId> awaited;
  for (const OpId op : ops) {
    if (!has_run(op)) awaited.insert(op);
  }
  if (awaited.empty()) awaited.insert(std::ranges::max(ops, {}, [&](OpId op) { return records_[op].first_step; }));
  pursue(
      [awaited = std::move(awaited)](OpId op, const Stepper::Entry&) mutable {
        awaited.erase(op);
        return awaited.empty() ? Verdict::kStop : Verdict::kGoOn;
      },
      [this, ops] {
        if (const int64_t position = position_after(ops); position > 0) return seek(position);
        stop_reason_ = ops.size() == 1 ? "That op did not run." : "Those ops did not run.";
      });
}

void Debugger::run_through(std::function<std::function<bool(OpId)>(OpId)> group_of) {
  pursue([group_of = std::move(group_of), is_inside = std::function<bool(OpId)>()](OpId op,
                                                                                   const Stepper::Entry&) mutable {
    if (op == kNoOp) return Verdict::kGoOn;
    if (is_inside) return is_inside(op) ? Verdict::kGoOn : Verdict::kStopBefore;
    is_inside = group_of(op);
    return Verdict::kGoOn;
  });
}

void Debugger::run_while_then_step(std::function<bool(OpId)> is_inside) {
  pursue([is_inside = std::move(is_inside)](OpId op, const Stepper::Entry&) {
    return op == kNoOp || is_inside(op) ? Verdict::kGoOn : Verdict::kStop;
  });
}

void Debugger::run_to_next_iteration() {
  if (current() == nullptr) return step();
  pursue([wanted = current_op(), round = current()->step.iteration](OpId op, const Stepper::Entry& entry) {
    const bool has_left = entry.step.iteration < 0;
    return has_left || (op == wanted && entry.step.iteration != round) ? Verdict::kStop : Verdict::kGoOn;
  });
}

void Debugger::run_to_nonfinite(bool from_start) {
  if (from_start) stepper_.jump_towards(0);
  auto carrier = std::make_shared<std::string>();
  pursue(
      [this, carrier](OpId op, const Stepper::Entry& entry) {
        const auto holds_nan = [](const Array& output) { return finiteness_of(output) == Finiteness::kNaN; };
        const bool is_source = entry.step.inputs.empty() || !entry.variables.empty();
        if (carrier->empty() && is_source && std::ranges::any_of(entry.step.outputs, holds_nan))
          *carrier = entry.step.graph->node(entry.step.node).name;
        if (op == kNoOp || !is_excused[op]) nonfinite_ = find_nonfinite(entry);
        if (nonfinite_ && excuses_infinity && std::isinf(nonfinite_->value)) nonfinite_.reset();
        return nonfinite_ ? Verdict::kStop : Verdict::kGoOn;
      },
      [this, carrier] {
        stop_reason_ = carrier->empty() ? "No op made a NaN or an infinity."
                                        : "No op made a NaN, but '" + printable(*carrier) + "' brought one in.";
      });
  heeds_breakpoints_ = false;
}

void Debugger::pause() {
  goal_ = nullptr;
  // Just after a jump to a snapshot, there is no step to show.
  if (current() == nullptr && stepper_.position() > 0) step();
}

void Debugger::note_new_step(OpId op, const Stepper::Entry& entry) {
  const int64_t index = stepper_.position() - 1;
  for (const NodeId node : entry.step.skipped) {
    const OpId skipped = op_at(entry.step, node);
    if (skipped != kNoOp && records_[skipped].first_skipped < 0) records_[skipped].first_skipped = index;
  }
  if (on_new_step) on_new_step(op, entry);
  if (op == kNoOp) return;
  Record& record = records_[op];
  if (record.first_step < 0) record.first_step = index;
  record.seconds += entry.seconds;
  int64_t bytes = 0;
  for (const Array& output : entry.step.outputs)
    bytes += output.size() * static_cast<int64_t>(dtype_size(output.dtype()));
  record.output_bytes = std::max(record.output_bytes, bytes);
}

void Debugger::advance(std::chrono::steady_clock::time_point deadline) {
  while (goal_) {
    const int64_t furthest = stepper_.furthest();
    if (!stepper_.forward()) {
      goal_ = nullptr;
      const bool has_failed = current() != nullptr && !current()->error.empty();
      if (const auto at_end = std::exchange(at_end_, {}); at_end && !has_failed) at_end();
      continue;
    }
    const Stepper::Entry& entry = *current();
    const OpId op = op_of(entry.step);
    if (stepper_.furthest() > furthest) note_new_step(op, entry);
    const Verdict verdict = goal_(op, entry);
    if (verdict == Verdict::kStopBefore) stepper_.jump_towards(stepper_.position() - 1);
    for (const Breakpoint& breakpoint : breakpoints) {
      if (heeds_breakpoints_ && verdict != Verdict::kStopBefore && breakpoint.stops_at(op, entry))
        stop_reason_ = "Stopped at the breakpoint '" + printable(breakpoint.text()) + "'.";
    }
    if (verdict != Verdict::kGoOn || !stop_reason_.empty()) goal_ = nullptr;
    if (std::chrono::steady_clock::now() > deadline) return;
  }
}

}  // namespace tracescope
