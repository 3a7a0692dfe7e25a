#pragma once

#include <memory>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// One trace of a function. It does not change once it is in a cache.
class ConcreteFunction {
 public:
  /// Runs the graph when executing eagerly, and otherwise adds a call op to the current graph. `arguments` has one
  /// tensor per parameter of the graph. `traced` tells the recording that this call made the trace.
  /// Calls from several threads take turns. Throws EngineError.
  Tensors call(Tensors arguments, bool traced = false) const;

  std::shared_ptr<OpGraph> graph;
  Signature signature;
  /// Why XLA would refuse it, if it would. Running it is then an error.
  std::string xla_obstacle;

  // For the recording.
  uint64_t owner_id = 0;
  FunctionRecord owner;
  SourceLine traced_at;
  double seconds = 0;
  bool created_variables = false;
};

}  // namespace tracescope::inline engine
