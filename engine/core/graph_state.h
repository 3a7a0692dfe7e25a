#pragma once

// What a graph carries only while ops are being added to it. Running a graph needs none of it.

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/core/context.h"
#include "engine/core/tensor.h"

namespace tracescope::inline engine {

struct CallGradients;

/// Where the next op of a graph goes, and what it inherits.
struct BuildingState {
  /// The current name scope, without its final slash.
  std::string scope;
  /// New nodes wait for these.
  std::vector<ControlWait> control_waits;
  /// The graph that was current when this body began.
  std::weak_ptr<OpGraph> outer;
  /// False for an explicit graph and its branches and loops, where only stated dependencies order effects.
  bool orders_effects = false;
  /// The assignments that initialise an explicit graph's variables.
  std::vector<NodeId> variable_initializers;
  std::optional<int64_t> random_seed;
  int64_t seeded_op_count = 0;
};

/// Names the op that a backward op helps to differentiate.
struct ForwardOp {
  std::string function;  ///< Empty if it is in the same graph.
  std::string name;
};

/// Lets the gradient of a function, branch or loop use the tensors of the body that it differentiates.
class ForwardAccess {
 public:
  virtual ~ForwardAccess() = default;
  /// The tensor's stand-in within the gradient's graph, or no tensor if it is not one of the forward body's.
  virtual Tensor reach(const Tensor& tensor) = 0;
  /// The forward body, if this op is better computed there. Otherwise null.
  virtual std::shared_ptr<OpGraph> better_home(std::string_view /*type*/, const Tensors& /*inputs*/) { return nullptr; }
};

/// What differentiation keeps with a graph.
struct AutodiffState {
  /// New nodes are backward ops of this one.
  std::shared_ptr<const ForwardOp> forward_op;
  /// Set while a gradient's body is being built. Not owned.
  ForwardAccess* forward_access = nullptr;
  /// Made when a call of this body is first differentiated.
  std::shared_ptr<CallGradients> call_gradients;
  /// The shapes and axes of the sums that have been differentiated here.
  std::set<std::pair<Dims, Dims>> differentiated_sums;
};

}  // namespace tracescope::inline engine
