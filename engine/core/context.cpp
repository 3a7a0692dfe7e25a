#include "engine/core/context.h"

#include <algorithm>
#include <atomic>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {
namespace {

thread_local std::vector<std::shared_ptr<OpGraph>> graph_stack;
thread_local std::string eager_scope;
std::shared_ptr<OpGraph> fallback_graph;
SourceLocator source_locator;
std::recursive_mutex shared_state_mutex;
std::atomic<bool> host_locks = false;

bool is_alphanumeric(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
}

}  // namespace

const std::shared_ptr<OpGraph>& current_graph() { return graph_stack.empty() ? fallback_graph : graph_stack.back(); }

void set_fallback_graph(std::shared_ptr<OpGraph> graph) { fallback_graph = std::move(graph); }

std::shared_ptr<OpGraph> current_explicit_graph() {
  for (size_t depth = graph_stack.size(); depth-- > 0;) {
    if (!graph_stack[depth] || !graph_stack[depth]->is_function()) return graph_stack[depth];
  }
  return fallback_graph;
}

GraphGuard::GraphGuard(std::shared_ptr<OpGraph> graph) { graph_stack.push_back(std::move(graph)); }

GraphGuard::~GraphGuard() {
  if (!graph_stack.empty()) graph_stack.pop_back();
}

bool is_valid_op_name(std::string_view name, std::string_view scope) {
  const auto is_allowed = [](char letter) {
    return is_alphanumeric(letter) || std::string_view("_.\\/>-").find(letter) != std::string_view::npos;
  };
  if (name.empty() || !std::ranges::all_of(name, is_allowed)) return false;
  return !scope.empty() || is_alphanumeric(name[0]) || name[0] == '.';
}

NameScope::NameScope(std::string_view name) : graph_(current_graph()) { enter(name); }

NameScope::NameScope(std::string_view name, std::string_view default_name) : graph_(current_graph()) {
  if (graph_) enter(name.empty() ? default_name : name);
}

void NameScope::enter(std::string_view name) {
  std::string& scope = graph_ ? graph_->building().scope : eager_scope;
  std::string next;
  if (graph_ && !name.empty() && !is_valid_op_name(name, scope)) {
    fail(ErrorKind::kValue,
         "'{}' is not a valid scope name. A name starts with a letter, a digit or '.', and goes on "
         "with those and _ - / > \\",
         name);
  }
  if (name.ends_with('/')) {
    next = name.substr(0, name.size() - 1);
  } else if (!name.empty() && graph_) {
    next = graph_->unique_name(name);
  } else if (!name.empty()) {
    next = scope.empty() ? std::string(name) : scope + "/" + std::string(name);
  }
  name_ = next.empty() ? "" : next + "/";
  previous_ = std::exchange(scope, std::move(next));
  entered_ = true;
}

NameScope::~NameScope() {
  if (entered_) (graph_ ? graph_->building().scope : eager_scope) = std::move(previous_);
}

const std::string& current_name_scope() { return current_graph() ? current_graph()->building().scope : eager_scope; }

ControlDependencies::ControlDependencies(const std::vector<NodeId>& nodes) : graph_(current_graph()) {
  if (!graph_) return;
  auto& active = graph_->building().control_waits;
  previous_count_ = active.size();
  for (const NodeId node : nodes) active.push_back({node, graph_->size()});
}

ControlDependencies::ControlDependencies(std::nullopt_t /*none*/) : graph_(current_graph()) {
  if (graph_) suspended_ = std::exchange(graph_->building().control_waits, {});
  for (ControlWait& wait : suspended_) wait.gaps.emplace_back(graph_->size(), kNoNode);
}

ControlDependencies::~ControlDependencies() {
  if (!graph_) return;
  auto& active = graph_->building().control_waits;
  active.resize(previous_count_);
  for (ControlWait& wait : suspended_) {
    wait.gaps.back().second = graph_->size();
    active.push_back(std::move(wait));
  }
}

BackwardOps::BackwardOps(const Tensor& forward_output) : graph_(current_graph()) {
  if (!graph_) return;
  previous_ = std::exchange(graph_->autodiff().forward_op, nullptr);
  if (!forward_output.is_symbolic()) return;
  const OpGraph& home = *forward_output.graph();
  graph_->autodiff().forward_op = std::make_shared<ForwardOp>(
      ForwardOp{&home == graph_.get() ? "" : home.function_name(), home.node(forward_output.endpoint().node).name});
}

BackwardOps::~BackwardOps() {
  if (graph_) graph_->autodiff().forward_op = std::move(previous_);
}

EngineLock take_lock(std::recursive_mutex& mutex) { return host_locks ? EngineLock() : EngineLock(mutex); }

EngineLock lock_shared_state() { return take_lock(shared_state_mutex); }

void leave_locking_to_host() { host_locks = true; }

void set_source_locator(SourceLocator locator) { source_locator = std::move(locator); }

SourceLine current_source_line() { return source_locator.running_line ? source_locator.running_line() : SourceLine{}; }

void throw_out_of_scope(const Tensor& tensor, ErrorKind kind) {
  const OpGraph& graph = *tensor.graph();
  const std::string place =
      source_locator.describe ? source_locator.describe(graph.node(tensor.endpoint().node).line) : "";
  fail(kind,
       "The tensor '{}' is out of scope and cannot be used here. It was made{}{} inside the graph of '{}' and exists "
       "only there. Return it from that function, or keep the value in a tf.Variable or tf.TensorArray.",
       tensor.name(), place.empty() ? "" : " at ", place, graph.is_function() ? graph.label() : "a tf.Graph");
}

}  // namespace tracescope::inline engine
