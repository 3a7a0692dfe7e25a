#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/graph/module.h"

namespace tracescope::inline formats {

using OpId = int32_t;
using EdgeId = int32_t;
inline constexpr OpId kNoOp = -1;

/// Calls nested deeper than this stay closed.
inline constexpr int kMaxOpenCallDepth = 16;

/// A function that a node runs.
struct Callee {
  std::string function;
  std::string role;  ///< The attribute that names it, such as "then_branch"; empty for a plain call.
};

std::vector<Callee> callees(const Module& module, const Graph& graph, NodeId id);

/// The shapes that someone has worked out for the ops of a FlatGraph.
struct InferredShapes {
  std::vector<Shape> shapes;
  std::vector<DType> dtypes;     ///< One for each shape, or none at all.
  std::vector<uint32_t> starts;  ///< Per op and one more: where its outputs' shapes are.
  std::map<OpId, Shape> given;   ///< The shapes that the user chose for inputs. The stored ones then do not hold.
  std::map<OpId, int64_t> trip_counts;  ///< Of the loops for which it can be told.
  OpId failed_op = kNoOp;               ///< The first whose inputs cannot fit it.
  std::string failure;                  ///< Printable.

  bool replaces_stored() const { return !given.empty(); }
  /// Null if nothing was worked out for that output.
  const Shape* find(OpId op, int32_t port) const {
    return !starts.empty() && port >= 0 && starts[op] + port < starts[op + 1] ? &shapes[starts[op] + port] : nullptr;
  }
};

/// A graph with a copy of each function body at each place that calls it, and edges that run through the calls.
/// Recursive calls, and calls beyond a budget of a few times the module's size, stay plain ops.
/// Immutable, so any thread may read it. It keeps its module alive.
class FlatGraph {
 public:
  /// The root graph, or one copy of a body. Its ops are numbered consecutively, in the order of its nodes.
  struct Instance {
    const Graph* graph = nullptr;
    OpId first_op = 0;
    OpId caller = kNoOp;
    std::string role;  ///< As in Callee.
    int depth = 0;
  };

  struct Edge {
    OpId from = kNoOp;
    int32_t port = 0;
    OpId to = kNoOp;

    bool is_control() const { return port == kControlPort; }
  };

  /// `root` belongs to `module`. Without `open_calls` there is one op per node and one edge per input.
  FlatGraph(std::shared_ptr<const Module> module, const Graph& root, bool open_calls);

  const Module& module() const { return *module_; }
  OpId size() const { return static_cast<OpId>(instance_of_.size()); }
  const std::vector<Instance>& instances() const { return instances_; }
  int32_t instance_index(OpId op) const { return instance_of_[op]; }
  const Instance& instance(OpId op) const { return instances_[instance_of_[op]]; }
  const Graph& graph(OpId op) const { return *instance(op).graph; }
  NodeId node_id(OpId op) const { return op - instance(op).first_op; }
  const Node& node(OpId op) const { return graph(op).node(node_id(op)); }
  const OpTraits& traits(OpId op) const { return graph(op).traits(node_id(op)); }
  /// False for the nodes that stand for a body's parameters and results.
  bool is_stored(OpId op) const { return !node(op).encoded.empty(); }
  /// Its name after those of the calls that lead to it, such as "while/body/add".
  std::string path(OpId op) const;

  /// The bodies opened for this op.
  std::span<const Instance> bodies(OpId op) const;
  /// Whether the op is nothing more than its one body, so that data flows straight in and out of that.
  bool is_plain_call(OpId op) const { return bodies(op).size() == 1 && bodies(op)[0].role.empty(); }

  /// Sorted by consumer.
  const std::vector<Edge>& edges() const { return edges_; }
  std::span<const Edge> inputs(OpId op) const {
    return {edges_.data() + input_starts_[op], edges_.data() + input_starts_[op + 1]};
  }
  std::span<const EdgeId> outputs(OpId op) const {
    return {outputs_.data() + output_starts_[op], outputs_.data() + output_starts_[op + 1]};
  }
  EdgeId id_of(const Edge& edge) const { return static_cast<EdgeId>(&edge - edges_.data()); }
  /// What the file says, or what was inferred, about the tensor that leaves `op` at `port`.
  TensorType output_type(OpId op, int32_t port) const;
  /// The same, by other inferred shapes than the graph's own.
  TensorType output_type(OpId op, int32_t port, const InferredShapes& inferred) const;
  /// Whether that shape is not the one that the file has.
  bool is_inferred(OpId op, int32_t port) const;
  /// Only before anyone else has the graph.
  void set_inferred(InferredShapes inferred) { inferred_ = std::move(inferred); }
  const InferredShapes& inferred() const { return inferred_; }

 private:
  /// What the opened calls may add up to.
  struct Budget {
    int64_t ops = 0;
    int64_t ports = 0;
  };
  /// An op's output types are decoded all together, so those of an op with many are kept.
  struct WideTypes {
    std::mutex mutex;
    std::unordered_map<const Node*, std::vector<TensorType>> by_node;
  };

  TensorType stored_type(OpId op, int32_t port) const;
  std::optional<TensorType> declared_type(OpId op, int32_t port) const;
  void add_instance(Instance instance);
  void open_bodies(OpId op, Budget& left);
  Edge source_of(OpId first_op, Endpoint input) const;
  void add_inputs(OpId op);
  void add_argument_input(OpId op);
  void index_outputs();

  std::shared_ptr<const Module> module_;
  uint64_t serial_number_ = 0;  ///< A copy has the same ops, and keeps it.
  std::vector<Instance> instances_;
  std::vector<int32_t> instance_of_;
  std::vector<Edge> edges_;
  std::vector<EdgeId> input_starts_;
  std::vector<EdgeId> outputs_;
  std::vector<EdgeId> output_starts_;
  InferredShapes inferred_;
  std::shared_ptr<WideTypes> wide_types_ = std::make_shared<WideTypes>();
};

/// Whether the op declares a variable, or is an input through which the graph is handed one.
bool is_variable(const FlatGraph& flat, OpId op);

}  // namespace tracescope::inline formats
