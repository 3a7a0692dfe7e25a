#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/graph/attr.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/bytes.h"

namespace tracescope::inline formats {

using NodeId = int32_t;
inline constexpr NodeId kNoNode = -1;
inline constexpr int32_t kControlPort = -1;

/// An output of a node, or with kControlPort just its completion.
struct Endpoint {
  NodeId node = kNoNode;
  int32_t port = 0;

  bool is_control() const { return port == kControlPort; }
  bool operator==(const Endpoint&) const = default;
};

/// The op types of the nodes that stand for a function's parameters and results. A file does not store them.
inline constexpr std::string_view kArgumentOp = "_Arg";
inline constexpr std::string_view kResultOp = "_Retval";

/// In a trace, a backward op names the op that it differentiates, and that op's function if it is another.
inline constexpr std::string_view kForwardOpAttr = "_forward_op";
inline constexpr std::string_view kForwardFunctionAttr = "_forward_function";

/// The views point into the graph's bytes and may hold any bytes at all.
struct Node {
  std::string_view name;
  std::string_view op;
  std::string_view device;
  std::string_view encoded;  ///< The NodeDef.
};

/// A top-level graph or a function body, with every name resolved to an index. Attributes are decoded on request.
/// Immutable, so any thread may read it. It keeps its bytes alive.
class Graph {
 public:
  /// The function's name; empty for a top-level graph.
  std::string_view name() const { return name_; }

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  /// All inputs, and the outputs of ops that have a list of them: what a copy costs beyond its nodes.
  int64_t port_count() const { return std::ssize(inputs_) + listed_output_count_; }
  const Node& node(NodeId id) const { return nodes_[id]; }
  const OpTraits& traits(NodeId id) const { return *traits_[id]; }
  /// The first node of that name.
  std::optional<NodeId> find(std::string_view node_name) const;
  /// The tensor written as "name" or "name:1".
  std::optional<Endpoint> find_tensor(std::string_view tensor_name) const;
  /// "name", "name:1" or "^name".
  std::string input_name(Endpoint endpoint) const;

  /// In stored order. An input that names no node has `node == kNoNode`.
  std::span<const Endpoint> inputs(NodeId id) const { return slice(inputs_, input_starts_, id); }
  /// The inputs as the file spells them.
  std::vector<std::string_view> stored_inputs(NodeId id) const;
  /// One entry per edge out of the node: the consumer, and which of this node's ports it reads.
  std::span<const Endpoint> consumers(NodeId id) const { return slice(consumers_, consumer_starts_, id); }

  /// As stored, sorted by name, without defaults.
  Attrs attrs(NodeId id) const;
  /// Empty when absent.
  AttrValue attr(NodeId id, std::string_view attr_name) const;
  /// Dtypes from the op's signature, and whatever shapes the file stores.
  std::vector<TensorType> output_types(NodeId id) const;
  /// What a placeholder's or a TensorFlow 1 variable's `shape` attribute means; nothing for other ops.
  std::optional<Shape> declared_shape(NodeId id) const;

  /// A function body starts with one kArgumentOp node per parameter and ends with one kResultOp node per result.
  NodeId argument_count() const { return static_cast<NodeId>(argument_types_.size()); }
  NodeId result_count() const { return result_count_; }
  NodeId result(int index) const { return size() - result_count_ + index; }
  NodeId stored_count() const { return size() - argument_count() - result_count_; }
  /// Nodes that a call must run even if no result depends on them.
  std::span<const NodeId> control_results() const { return control_results_; }

  /// The nodes of a top-level graph that `outputs` need, in stored order. Nothing behind `feeds` is included, so their
  /// inputs name no node.
  Graph needed_for(std::span<const NodeId> outputs, std::span<const NodeId> feeds) const;

 private:
  friend class GraphIndexer;

  struct NameSlot {
    uint32_t hash = 0;
    NodeId id = kNoNode;
  };

  /// Before any `add_named`, with the number of those to come.
  void reserve_names(size_t count);
  /// Returns false if an earlier node has the name. The node is added all the same.
  bool add_named(const Node& node);
  /// The slot that holds the name, or the free one where it belongs.
  size_t slot_for(std::string_view node_name, uint32_t hash) const;
  /// The last step in making a graph. It also looks up the traits.
  void index_consumers();

  static std::span<const Endpoint> slice(const std::vector<Endpoint>& all, const std::vector<uint32_t>& starts,
                                         NodeId id) {
    return {all.data() + starts[id], all.data() + starts[id + 1]};
  }

  Bytes bytes_;
  std::string_view name_;
  std::vector<Node> nodes_;
  /// Per node. A picture asks about each op dozens of times, so the table is asked only once.
  std::vector<const OpTraits*> traits_;
  /// An open-addressed table. A node-based map spent a third of the time to open a large graph on cache misses.
  std::vector<NameSlot> name_slots_;
  std::vector<Endpoint> inputs_;
  std::vector<uint32_t> input_starts_;
  std::vector<Endpoint> consumers_;
  std::vector<uint32_t> consumer_starts_;
  std::vector<TensorType> argument_types_;
  int64_t listed_output_count_ = 0;
  NodeId result_count_ = 0;
  int32_t producer_ = 0;  ///< The version of the GraphDef format that its writer had.
  Dialect dialect_ = Dialect::kTensorFlow;
  std::vector<NodeId> control_results_;
};

}  // namespace tracescope::inline formats
