#include "engine/executor.h"

#include "engine/evaluate.h"

namespace tracescope {
namespace {

constexpr uint64_t kStepsBetweenInterruptChecks = 1024;

bool is_loop(const OpNode& node) { return node.type == "While" || node.type == "StatelessWhile"; }

const std::string& function_attr(const OpNode& node, std::string_view attr) {
  const auto* function = node.attrs.find_as<FunctionName>(attr);
  require(function != nullptr, "{} '{}' has no attribute '{}'", node.type, node.name, attr);
  return function->name;
}

}  // namespace

bool is_true(const Array& condition) {
  if (condition.rank() > 0) return condition.size() > 0;
  if (condition.dtype() == DType::kString) return !condition.elements<std::string>()[0].empty();
  require(is_element_type(condition.dtype()), "a {} cannot be a condition", dtype_name(condition.dtype()));
  return condition.number_at(0) != 0;
}

Arrays Executor::Frame::gather(const std::vector<int32_t>& from) const {
  Arrays values;
  values.reserve(from.size());
  for (const int32_t slot : from) values.push_back(slots[slot]);
  return values;
}

Executor::Executor(const Plan& plan, Arrays feeds, Runtime& runtime) : runtime_(runtime) {
  push(plan, std::move(feeds));
}

void Executor::push(const Plan& plan, Arrays feeds) {
  require(feeds.size() == plan.feed_slots.size(), "'{}' takes {} inputs, not {}", plan.graph.label(),
          plan.feed_slots.size(), feeds.size());
  require(frames_.size() <= kMaxCallDepth, "calls nest more than {} deep", kMaxCallDepth);
  Frame frame{&plan, 0, Arrays(plan.slot_count)};
  for (size_t index = 0; index < feeds.size(); ++index) frame.slots[plan.feed_slots[index]] = std::move(feeds[index]);
  frames_.push_back(std::move(frame));
}

void Executor::enter(std::string_view function, Arrays arguments) {
  push(frames_.back().plan->graph.function(function)->plan(), std::move(arguments));
}

/// Starts the body of the next op, if it has one.
bool Executor::try_enter(Arrays& inputs) {
  Frame& frame = frames_.back();
  const OpNode& node = frame.node();
  if (frame.instruction().is_fed || (node.def != nullptr && node.def->kernel != nullptr)) return false;
  if (node.type == "PartitionedCall" || node.type == "StatefulPartitionedCall") {
    enter(function_attr(node, "f"), std::move(inputs));
  } else if ((node.type == "If" || node.type == "StatelessIf") && !inputs.empty()) {
    const std::string& branch = function_attr(node, is_true(inputs[0]) ? "then_branch" : "else_branch");
    enter(branch, Arrays(inputs.begin() + 1, inputs.end()));
  } else if (is_loop(node)) {
    frame.loop_values = inputs;
    frame.iteration = 0;
    frame.in_loop_body = false;
    enter(function_attr(node, "cond"), std::move(inputs));
  } else {
    return false;
  }
  return true;
}

/// Ends the innermost body. Returns the outputs of the op that ran it, or nothing if a loop goes on.
std::optional<Arrays> Executor::leave() {
  Arrays results = frames_.back().gather(frames_.back().plan->fetch_slots);
  frames_.pop_back();
  Frame& frame = frames_.back();
  const OpNode& node = frame.node();
  if (!is_loop(node)) return results;

  if (frame.in_loop_body) {
    frame.loop_values = std::move(results);
    ++frame.iteration;
  } else {
    require(results.size() == 1, "the condition of '{}' must return one value", node.name);
    if (!is_true(results[0])) return std::move(frame.loop_values);
  }
  frame.in_loop_body = !frame.in_loop_body;
  enter(function_attr(node, frame.in_loop_body ? "body" : "cond"), frame.loop_values);
  return std::nullopt;
}

Arrays Executor::compute(const Arrays& inputs) {
  const Frame& frame = frames_.back();
  const OpNode& node = frame.node();
  if (frame.instruction().is_fed) return {frame.slots[frame.instruction().first_output]};
  if (node.type == kResultOp) return {};
  if (node.type == "Placeholder") {
    fail(ErrorKind::kInvalidArgument, "You must feed a value for placeholder tensor '{}'", node.name);
  }
  return run_kernel(node, inputs, runtime_);
}

void Executor::describe(Step& report, const Arrays& inputs) const {
  report.path.clear();
  for (size_t depth = 0; depth + 1 < frames_.size(); ++depth) {
    const Frame& caller = frames_[depth];
    const int64_t iteration = is_loop(caller.node()) ? caller.iteration : 0;
    report.path.push_back({caller.instruction().node, &frames_[depth + 1].plan->graph, iteration});
  }
  report.graph = &frames_.back().plan->graph;
  report.node = frames_.back().instruction().node;
  report.inputs = inputs;
  report.outputs.clear();
}

void Executor::complete(Arrays outputs, Step* report) {
  Frame& frame = frames_.back();
  const Plan::Instruction& instruction = frame.instruction();
  require(outputs.size() == frame.node().outputs.size(), "'{}' gave {} outputs instead of {}", frame.node().name,
          outputs.size(), frame.node().outputs.size());
  if (report != nullptr) report->outputs = outputs;
  for (size_t port = 0; port < outputs.size(); ++port) {
    // A slot that is already full was fed, and the feed wins.
    Array& slot = frame.slots[instruction.first_output + port];
    if (!slot.has_value()) slot = std::move(outputs[port]);
  }
  for (const int32_t slot : instruction.last_uses) frame.slots[slot] = {};
  ++frame.position;
}

void Executor::step(Step* report) {
  for (size_t idle_rounds = 0;; ++idle_rounds) {
    require(idle_rounds <= 4 * kMaxCallDepth, "a loop runs without computing anything");
    if (frames_.back().finished()) {
      std::optional<Arrays> outputs = leave();
      if (!outputs) continue;
      if (report != nullptr) describe(*report, frames_.back().gather(frames_.back().instruction().inputs));
      return complete(std::move(*outputs), report);
    }
    Arrays inputs = frames_.back().gather(frames_.back().instruction().inputs);
    if (report != nullptr) describe(*report, inputs);
    if (!try_enter(inputs)) return complete(compute(inputs), report);
  }
}

Arrays Executor::finish() {
  for (uint64_t count = 1; !finished(); ++count) {
    step();
    if (count % kStepsBetweenInterruptChecks == 0 && runtime_.check_interrupt) runtime_.check_interrupt();
  }
  return frames_[0].gather(frames_[0].plan->fetch_slots);
}

}  // namespace tracescope
