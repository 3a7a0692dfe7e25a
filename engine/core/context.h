#pragma once

// Where the next op goes. Each thread has its own stack of graphs; with none, ops run eagerly.
// The guards here must end in the reverse order of their creation.

#include <algorithm>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/error.h"
#include "engine/core/tensor.h"
#include "formats/trace/trace_log.h"

namespace tracescope::inline engine {

struct ForwardOp;

/// Null when executing eagerly.
const std::shared_ptr<OpGraph>& current_graph();
inline bool executing_eagerly() { return current_graph() == nullptr; }

/// The graph that takes ops when no other is current, as in TensorFlow 1. Null, the default, means eager execution.
/// All threads share it, so set it while no other uses the engine.
void set_fallback_graph(std::shared_ptr<OpGraph> graph);
/// The innermost graph that is no function body, or null if functions are being traced from eager code.
std::shared_ptr<OpGraph> current_explicit_graph();

/// Sends ops to `graph` for its lifetime, or with null runs them eagerly.
class GraphGuard {
 public:
  explicit GraphGuard(std::shared_ptr<OpGraph> graph);
  ~GraphGuard();
  GraphGuard(const GraphGuard&) = delete;
  GraphGuard& operator=(const GraphGuard&) = delete;
};

/// Prefixes the names of the ops and variables made during its lifetime. A name that ends in a slash re-enters that
/// scope, and an empty one leaves all scopes. Throws EngineError for a name that TensorFlow rejects.
class NameScope {
 public:
  explicit NameScope(std::string_view name);
  /// The scope of an op, or of a helper that makes several. It costs nothing when executing eagerly.
  NameScope(std::string_view name, std::string_view default_name);
  ~NameScope();
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;

  /// "outer/inner_1/". As an op's name, this gives the op the scope's own name.
  const std::string& name() const { return name_; }

 private:
  void enter(std::string_view name);

  std::shared_ptr<OpGraph> graph_;
  bool entered_ = false;
  std::string previous_;
  std::string name_;
};

/// The current scope without its final slash.
const std::string& current_name_scope();
bool is_valid_op_name(std::string_view name, std::string_view scope);

struct ControlWait {
  NodeId node;
  NodeId since;
  std::vector<std::pair<NodeId, NodeId>> gaps;  ///< The nodes that were made while it was suspended.

  /// Whether that node was made while this was in force, and so already waits.
  bool covers(NodeId id) const {
    return id >= since && std::ranges::none_of(gaps, [id](auto gap) { return id >= gap.first && id < gap.second; });
  }
};

/// Makes the ops created during its lifetime wait for `nodes` of the current graph. No effect when eager.
class ControlDependencies {
 public:
  explicit ControlDependencies(const std::vector<NodeId>& nodes);
  /// Suspends those that are in force.
  explicit ControlDependencies(std::nullopt_t none);
  ~ControlDependencies();
  ControlDependencies(const ControlDependencies&) = delete;
  ControlDependencies& operator=(const ControlDependencies&) = delete;

 private:
  std::shared_ptr<OpGraph> graph_;
  size_t previous_count_ = 0;
  std::vector<ControlWait> suspended_;
};

/// Marks the nodes made during its lifetime as the backward ops of the node that made `forward_output`.
class BackwardOps {
 public:
  explicit BackwardOps(const Tensor& forward_output);
  ~BackwardOps();
  BackwardOps(const BackwardOps&) = delete;
  BackwardOps& operator=(const BackwardOps&) = delete;

 private:
  std::shared_ptr<OpGraph> graph_;
  std::shared_ptr<const ForwardOp> previous_;
};

using EngineLock = std::unique_lock<std::recursive_mutex>;

/// Every lock of the engine is taken through this.
[[nodiscard]] EngineLock take_lock(std::recursive_mutex& mutex);
/// Guards what all threads share: `eager_runtime()`, the values of variables, and what a finished trace works out
/// only when it is needed. None of the program's own code may run while it is held.
[[nodiscard]] EngineLock lock_shared_state();
/// Turns those locks off, for a host that lets one thread in at a time. Python does, but it switches threads whenever
/// the engine calls back, so a thread that waited here would keep the lock's holder from going on.
void leave_locking_to_host();

/// How the engine learns about the user's program. Without one, no op has a line.
struct SourceLocator {
  std::function<SourceLine()> running_line;
  /// "path:line", or nothing if it is not known.
  std::function<std::string(SourceLine)> describe;
};

/// Set it before any tracing.
void set_source_locator(SourceLocator locator);
SourceLine current_source_line();

/// Reports a symbolic tensor that is used outside the graph that it belongs to.
[[noreturn]] void throw_out_of_scope(const Tensor& tensor, ErrorKind kind);

}  // namespace tracescope::inline engine
