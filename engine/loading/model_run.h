#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"
#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

class RecordedCall;

/// A graph from a file, with its inputs and variables once a RunBuilder has put them in place. For one thread at a
/// time.
struct ModelRun {
  struct Tensor {
    std::string name;
    OpId op = kNoOp;
    int32_t port = 0;  ///< kControlPort for an op that has no output.
  };
  struct Input {
    std::string name;
    TensorType expected;
    TensorType given;
  };

  /// Throws EngineError if no run of the graph could finish.
  ModelRun(std::shared_ptr<const ModelFacts> analysed, uint64_t seed);

  std::shared_ptr<const ModelFacts> facts;
  /// That of the facts, with its calls opened. Its ops are numbered as in every picture of the graph.
  std::shared_ptr<const FlatGraph> flat;
  std::shared_ptr<OpGraph> graph;
  Runtime runtime;
  std::vector<Tensor> fetches;
  std::vector<Input> inputs;  ///< All that were given a value.
  /// The needed ops that cannot be run, counted by type.
  std::map<std::string, int64_t> missing_kernels;
  std::vector<bool> is_needed;  ///< Per op.
  std::vector<std::string> warnings;
  /// The names of the inputs and variables that were given other values than real ones.
  std::vector<std::string> made_up;
  std::shared_ptr<RecordedCall> recorded;  ///< Null unless it replays a call.
};

/// Sentences that name them; empty if none is missing.
std::string describe_missing_kernels(const std::map<std::string, int64_t>& counts);

}  // namespace tracescope::inline engine
