#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/graph/graph.h"
#include "formats/values/array.h"

namespace tracescope::inline engine {

class OpGraph;

/// Reserves `count` consecutive identities, unique in the process. Thread-safe.
uint64_t reserve_ids(uint64_t count = 1);

/// A cheap handle to either a value (eager) or the output of a node in a graph (symbolic). A symbolic tensor keeps
/// its graph alive. `Tensor()` is no tensor at all, and only `exists` may be called on it.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(Array value);
  Tensor(std::shared_ptr<OpGraph> graph, Endpoint endpoint);

  bool exists() const { return state_ != nullptr; }
  bool is_symbolic() const { return state_->graph != nullptr; }
  /// Shared by copies, and by all handles to one output of one node.
  uint64_t id() const { return state_->id; }
  DType dtype() const;
  Shape shape() const;
  TensorType type() const { return {dtype(), shape()}; }

  /// Throws EngineError if symbolic.
  const Array& value() const;
  /// The value if it is known without running anything, or null. Valid until the graph grows.
  const Array* constant() const;
  /// The same, but only where TensorFlow's Python code would see it too, which does no arithmetic for it.
  const Array* evident_value() const;

  /// Null if eager.
  const std::shared_ptr<OpGraph>& graph() const { return state_->graph; }
  Endpoint endpoint() const { return state_->endpoint; }
  /// "Layer1/add:0". Symbolic tensors only.
  std::string name() const;

  /// Adds to what is known of the shape. Throws EngineError on a contradiction.
  void refine_shape(const Shape& shape) const;

 private:
  struct State {
    uint64_t id;
    Array value;
    std::shared_ptr<OpGraph> graph;
    Endpoint endpoint;
  };
  std::shared_ptr<const State> state_;
};

using Tensors = std::vector<Tensor>;

/// Describes the tensors that a parameter accepts.
struct TensorSpec {
  Shape shape = Shape::unknown();
  DType dtype = DType::kFloat32;
  std::string name;  ///< For the placeholder; the parameter's name if empty.
};

}  // namespace tracescope::inline engine
