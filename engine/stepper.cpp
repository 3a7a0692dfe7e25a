#include "engine/stepper.h"

#include "engine/graph_import.h"

namespace tracescope {
namespace {

Arrays make_feeds(const TraceRecord& trace, const std::vector<InputValue>& values) {
  require(values.size() == trace.inputs.size(), "the call's values do not match the trace's inputs");
  std::map<int32_t, Array> variables;
  Arrays feeds;
  for (const InputValue& input : values) {
    if (input.variable > 0 && !variables.contains(input.variable)) {
      variables[input.variable] = make_variable_handle({trace.inputs[feeds.size()], input.value.type(), input.value});
    }
    feeds.push_back(input.variable > 0 ? variables[input.variable] : input.value);
  }
  return feeds;
}

}  // namespace

Stepper::Stepper(const Module& module, const TraceRecord& trace, const std::vector<InputValue>& values)
    : graph_(load_graph(module)) {
  const auto find = [&](const std::string& name) {
    const auto endpoint = module.main().find_tensor(name);
    require(endpoint.has_value(), "the trace's graph has no tensor '{}'", name);
    return *endpoint;
  };
  for (const std::string& name : trace.inputs) graph_->parameters.push_back(find(name).node);
  for (const std::string& name : trace.outputs) graph_->outputs.push_back(find(name));
  // Ops with effects run even when the function returns nothing. A read has none.
  for (NodeId id = 0; id < graph_->size(); ++id) {
    const OpNode& node = graph_->node(id);
    if (node.is_stateful() && node.type != "ReadVariableOp") graph_->control_outputs.push_back(id);
  }
  runtime_.print = [this](std::string_view text, bool /*to_stderr*/) { history_.back().printed += text; };
  executor_ = std::make_unique<Executor>(graph_->plan(), make_feeds(trace, values), runtime_);
}

void Stepper::compute_next() {
  Entry& entry = history_.emplace_back();
  try {
    executor_->step(&entry.step);
  } catch (const EngineError& error) {
    const bool is_unsupported = error.kind() == ErrorKind::kUnsupported;
    entry.error = is_unsupported ? fmt::format("The built-in engine does not support {}.", error.what()) : error.what();
    if (entry.step.graph == nullptr && history_.size() > 1) entry.step = history_[history_.size() - 2].step;
    stopped_ = true;
    return;
  }

  const bool is_assignment = entry.step.outputs.empty() && !entry.step.inputs.empty();
  if (is_assignment && entry.step.inputs[0].dtype() == DType::kResource) {
    const auto variable = entry.step.inputs[0].target<VariableState>();
    entry.changed_variables.emplace_back(variable->name, variable->value);
    history_bytes_ += variable->value.byte_size();
  }
  constexpr int64_t kBookkeepingBytes = 512;
  history_bytes_ += kBookkeepingBytes;
  for (const Array& output : entry.step.outputs) history_bytes_ += output.byte_size();
  if (history_bytes_ > kMaxStepHistoryBytes && !executor_->finished()) {
    entry.error = fmt::format("Stopped here: the values so far fill the {} GiB kept for stepping back.",
                              kMaxStepHistoryBytes >> 30);
    stopped_ = true;
  }
}

bool Stepper::forward() {
  if (at_end()) return false;
  if (position_ == history_.size()) compute_next();
  ++position_;
  return true;
}

bool Stepper::back() {
  if (position_ == 0) return false;
  --position_;
  return true;
}

}  // namespace tracescope
