#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/core/context.h"
#include "engine/core/graph_state.h"
#include "engine/core/op_registry.h"
#include "engine/core/tensor.h"
#include "formats/graph/op_signature.h"
#include "formats/trace/trace_log.h"

namespace tracescope::inline engine {

class Plan;

using GradientRule = std::function<Tensors(const GradientContext&)>;

struct OpNode {
  std::string name;
  std::string type;
  const OpSignature* signature = nullptr;  ///< Null for an op that TensorFlow does not declare.
  const OpDef* def = nullptr;              ///< Null for an op that the engine does not know.
  std::vector<Endpoint> inputs;
  std::vector<NodeId> control_inputs;
  Attrs attrs;
  ValueInfos outputs;
  SourceLine line;
  uint64_t first_id = 0;    ///< Of its first output; see Tensor::id.
  bool is_foreign = false;  ///< It comes from a file, so its inputs may not fit its signature.
  int32_t capture = -1;     ///< Its index among the graph's captures, if it stands for one.
  std::shared_ptr<const ForwardOp> forward_op;
  /// Takes the place of the op's own rule.
  std::shared_ptr<const GradientRule> custom_gradient;

  bool is_stateful() const { return signature == nullptr || signature->is_stateful; }
};

/// A tensor from outside that a function body uses.
struct Capture {
  /// The eager tensor, or the tensor of the enclosing graph.
  Tensor outer() const;

  Tensor eager;
  std::weak_ptr<OpGraph> outer_graph;  ///< Weak, because that graph owns this one.
  Endpoint outer_endpoint;
  NodeId placeholder = kNoNode;  ///< For a small eager tensor it is a Const, which calls feed all the same.
};

/// A graph that the engine builds and runs: an explicit graph, or the body of a function, branch or loop.
/// Always held by shared_ptr. Not thread-safe.
class OpGraph : public std::enable_shared_from_this<OpGraph> {
 public:
  /// An explicit graph.
  OpGraph() = default;
  /// A function body. `label` is what people call it, and `function_name` is its unique name in a library.
  OpGraph(std::string label, std::string function_name)
      : label_(std::move(label)), function_name_(std::move(function_name)) {}

  /// A body with the same nodes under another name, to be extended without changing this one.
  std::shared_ptr<OpGraph> copy(std::string function_name) const;

  uint64_t id() const { return id_; }
  /// Shared with copies. The nodes that they had in common at the time have the same ids in each.
  uint64_t lineage() const { return lineage_; }
  bool is_function() const { return !function_name_.empty(); }
  const std::string& label() const { return label_; }
  const std::string& function_name() const { return function_name_; }

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  /// References to nodes stay valid as the graph grows.
  const OpNode& node(NodeId id) const { return nodes_[id]; }
  OpNode& mutable_node(NodeId id) { return nodes_[id]; }
  const ValueInfo& info(Endpoint endpoint) const { return nodes_[endpoint.node].outputs[endpoint.port]; }
  Tensor tensor(Endpoint endpoint) { return {shared_from_this(), endpoint}; }
  Tensors inputs_of(NodeId id);
  Tensors outputs_of(NodeId id);
  std::string tensor_name(Endpoint endpoint) const;
  std::optional<NodeId> find(std::string_view name) const;
  /// Takes the node as it is: its name must be final and its outputs inferred.
  NodeId append(OpNode node);

  /// `name` inside the current scope, with a suffix if it is taken. As in TensorFlow, case is ignored and scopes
  /// share the names of ops.
  std::string unique_name(std::string_view name);

  /// A placeholder for a parameter or capture, named uniquely in the current scope.
  Tensor add_input_placeholder(std::string_view name, ValueInfo info);
  /// The tensor as this graph sees it: itself, or a constant or placeholder that stands for it.
  /// Throws EngineError if it belongs to a graph that does not enclose this one.
  Tensor capture(const Tensor& tensor, std::string_view name);
  /// A placeholder for a symbolic tensor of any graph. Whoever calls this body must know where to get its value.
  Tensor capture_unchecked(const Tensor& tensor);
  /// No tensor if it was never captured.
  Tensor find_capture(const Tensor& tensor);
  const std::vector<Capture>& captures() const { return captures_; }
  /// Makes these nodes the parameters. They must include every capture's placeholder, which is then no capture.
  void fix_inputs(std::vector<NodeId> nodes);
  /// The placeholders that a call feeds: the parameters, then the captures.
  std::vector<NodeId> inputs() const;

  /// Makes `body` available to this graph's call, branch and loop ops.
  void add_function(const std::shared_ptr<OpGraph>& body) { functions_.emplace(body->function_name(), body); }
  /// Whether the name is that of a function, so that an op of that type is a call.
  bool knows_function(std::string_view name) const {
    return functions_.contains(name) || withheld_functions_.contains(name);
  }
  /// Throws EngineError if there is none.
  const std::shared_ptr<OpGraph>& function(std::string_view name) const;
  const std::map<std::string, std::shared_ptr<OpGraph>, std::less<>>& functions() const { return functions_; }

  /// For a graph from a file: notes a function that it calls but was loaded without. `reason` ends the error's
  /// sentence.
  void withhold_function(std::string name, std::string reason) {
    withheld_functions_[std::move(name)] = std::move(reason);
  }

  BuildingState& building() { return building_; }
  const BuildingState& building() const { return building_; }
  AutodiffState& autodiff() { return autodiff_; }
  const AutodiffState& autodiff() const { return autodiff_; }
  /// Where `plan_of` keeps its answer. Adding a node empties it.
  std::shared_ptr<const Plan>& cached_plan() const { return plan_; }

  // What a body takes and gives.
  std::vector<NodeId> parameters;
  std::vector<Endpoint> outputs;
  /// Nodes that every call runs for their effects.
  std::vector<NodeId> control_outputs;
  /// Its function has `jit_compile=True`.
  bool is_compiled = false;

 private:
  Tensor capture_eager(const Tensor& tensor, std::string_view name);
  Tensor capture_symbolic(const Tensor& tensor);
  Tensor note_capture(const Tensor& outer_tensor, const Tensor& inner);

  uint64_t id_ = reserve_ids();
  uint64_t lineage_ = id_;
  std::string label_;
  std::string function_name_;
  std::deque<OpNode> nodes_;
  std::unordered_map<std::string, int64_t> name_uses_;
  std::vector<Capture> captures_;
  std::unordered_map<uint64_t, NodeId> captured_nodes_;
  std::map<std::string, std::shared_ptr<OpGraph>, std::less<>> functions_;
  std::map<std::string, std::string, std::less<>> withheld_functions_;
  BuildingState building_;
  AutodiffState autodiff_;
  // Built when first needed: most traces are never searched by name.
  mutable std::unordered_map<std::string_view, NodeId> ids_;
  mutable NodeId indexed_count_ = 0;
  mutable std::shared_ptr<const Plan> plan_;
};

/// What a graph may know about a tensor that it takes as input: its type, but never its value.
ValueInfo input_info(const Tensor& tensor);

/// `graph` and every function that it reaches, callees before callers.
std::vector<const OpGraph*> reachable_graphs(const OpGraph& graph);

}  // namespace tracescope::inline engine
