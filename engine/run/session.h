#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::inline engine {

/// Runs parts of an explicit graph, as in TensorFlow 1. It owns the values of the graph's variables, and the graph may
/// go on growing. Not thread-safe.
class Session {
 public:
  explicit Session(std::shared_ptr<OpGraph> graph);

  /// Computes `fetches` and runs `targets`, taking any fed tensor's value as given. Throws EngineError.
  Arrays run(const Tensors& fetches, const std::vector<std::pair<Tensor, Array>>& feeds = {},
             const std::vector<NodeId>& targets = {});

 private:
  Endpoint locate(const Tensor& tensor) const;

  std::shared_ptr<OpGraph> graph_;
  Runtime runtime_;
};

}  // namespace tracescope::inline engine
