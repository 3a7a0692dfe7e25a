#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/op_registry.h"
#include "engine/tensor.h"
#include "formats/op_signature.h"
#include "formats/trace_log.h"

namespace tracescope {

class Plan;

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
  uint64_t first_id = 0;  ///< Of its first output; see Tensor::id.

  bool is_stateful() const { return signature == nullptr || signature->is_stateful; }
};

/// A tensor from outside that a function body uses.
struct Capture {
  /// The eager tensor, or the tensor of the enclosing graph.
  Tensor outer() const;

  Tensor eager;
  std::weak_ptr<OpGraph> outer_graph;  ///< Weak, because that graph owns this one.
  Endpoint outer_endpoint;
  NodeId placeholder = kNoNode;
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

  uint64_t id() const { return id_; }
  bool is_function() const { return !function_name_.empty(); }
  const std::string& label() const { return label_; }
  const std::string& function_name() const { return function_name_; }

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  /// References to nodes stay valid as the graph grows.
  const OpNode& node(NodeId id) const { return nodes_[id]; }
  OpNode& mutable_node(NodeId id) { return nodes_[id]; }
  const ValueInfo& info(Endpoint endpoint) const { return nodes_[endpoint.node].outputs[endpoint.port]; }
  Tensor tensor(Endpoint endpoint) { return {shared_from_this(), endpoint}; }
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
  const std::vector<Capture>& captures() const { return captures_; }
  /// The placeholders that a call feeds: the parameters, then the captures.
  std::vector<NodeId> inputs() const;

  /// Makes `body` available to this graph's call, branch and loop ops.
  void add_function(const std::shared_ptr<OpGraph>& body) { functions_.emplace(body->function_name(), body); }
  /// Throws EngineError if there is none.
  const std::shared_ptr<OpGraph>& function(std::string_view name) const;
  const std::map<std::string, std::shared_ptr<OpGraph>, std::less<>>& functions() const { return functions_; }

  /// How to run a finished function body. Made on first use.
  const Plan& plan() const;

  /// The current name scope, without its final slash.
  std::string scope;
  /// New nodes wait for these.
  std::vector<NodeId> active_control_inputs;
  /// The graph that was current when this body began.
  std::weak_ptr<OpGraph> outer;
  std::vector<NodeId> parameters;
  std::vector<Endpoint> outputs;
  /// Nodes that every call runs for their effects.
  std::vector<NodeId> control_outputs;
  /// Every eager tensor and handle that was captured, small constants included, in order.
  Tensors captured_tensors;
  /// The assignments that initialise an explicit graph's variables.
  std::vector<NodeId> variable_initializers;
  std::optional<int64_t> random_seed;
  int64_t seeded_op_count = 0;

 private:
  Tensor capture_eager(const Tensor& tensor, std::string_view name);
  Tensor capture_symbolic(const Tensor& tensor);

  uint64_t id_ = reserve_ids();
  std::string label_;
  std::string function_name_;
  std::deque<OpNode> nodes_;
  std::unordered_map<std::string, int64_t> name_uses_;
  std::vector<Capture> captures_;
  std::unordered_map<uint64_t, NodeId> captured_nodes_;
  std::map<std::string, std::shared_ptr<OpGraph>, std::less<>> functions_;
  // Built when first needed: most traces are never searched by name.
  mutable std::unordered_map<std::string_view, NodeId> ids_;
  mutable NodeId indexed_count_ = 0;
  mutable std::shared_ptr<const Plan> plan_;
};

/// What a graph may know about a tensor that it takes as input: its type, but never its value.
ValueInfo input_info(const Tensor& tensor);

/// `graph` and every function that it reaches, callees before callers.
std::vector<const OpGraph*> reachable_graphs(const OpGraph& graph);

}  // namespace tracescope
