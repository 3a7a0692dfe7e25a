#pragma once

// How types flow through nodes, calls, branches and loops. Tracing a call, importing a graph and opening a file all
// use this, and differ only in where they keep what is known.

#include <memory>
#include <vector>

#include "engine/core/op_graph.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {

/// One graph, or one use of a body, as `flow_types` sees it.
class FlowScope {
 public:
  using Bodies = std::vector<std::unique_ptr<FlowScope>>;

  virtual ~FlowScope() = default;
  /// Starts afresh from these arguments. Returns the nodes to visit, producers first.
  virtual std::vector<NodeId> begin(const ValueInfos& arguments) = 0;
  /// Null if there is nothing to work out for it. Valid until the next call.
  virtual const OpNode* visit(NodeId id) = 0;
  /// Null if nothing is known yet, which is how a loop's back edge starts.
  virtual const ValueInfo* known(Endpoint tensor) const = 0;
  /// The op table's entry for the visited node.
  virtual const OpTraits& traits(const OpNode& node) const { return op_traits(node.type); }
  /// What a rule of another dialect than TensorFlow's makes of the visited node; nothing if it has none. The rule may
  /// flow through the node's bodies. Throws EngineError.
  virtual std::optional<ValueInfos> apply_foreign_rule(NodeId /*id*/, const ValueInfos& /*inputs*/,
                                                       int64_t& /*budget*/) {
    return {};
  }
  /// May add to what the node's own rule made of its outputs, where a reader of a file wants more than TensorFlow
  /// knows.
  virtual void learn_more(const OpNode& /*node*/, const ValueInfos& /*inputs*/, ValueInfos& /*outputs*/) const {}
  /// The bodies to flow through, in the order of their attributes. With none, the op's shape rule speaks for them.
  virtual Bodies bodies(NodeId /*id*/) { return {}; }
  /// Takes what was learnt of the visited node's outputs, which may be fewer than it has.
  virtual void settle(NodeId id, ValueInfos learnt) = 0;
  /// Told when the inputs cannot fit a node. It may throw, to end the flow.
  virtual void reject(NodeId /*id*/, const ValueInfos& /*inputs*/, const EngineError& /*error*/) {}
  virtual ValueInfos results() const { return {}; }
};

// Of a tensor list that a scope follows, `partial` holds its length or kNone, and then the integers that all its items
// are, if they are the same. `held` is true of every item that was written, and has no dtype while there is none.
bool is_followed(const ValueInfo& list);
bool has_items(const ValueInfo& list);
/// Makes a list true of `other` as well. Returns false, and changes nothing, unless both are followed.
bool relax_list(ValueInfo& list, const ValueInfo& other);

/// Returns what is known of the scope's results. Each node visited costs one of `budget`, since nested calls and loops
/// multiply. Once that is not above 0, the flow has stopped early and shapes in loops may be too narrow.
/// It recurses as deep as the scopes offer bodies.
ValueInfos flow_types(FlowScope& scope, const ValueInfos& arguments, int64_t& budget);

}  // namespace tracescope::inline engine
