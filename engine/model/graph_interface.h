#pragma once

#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/saved/graph_file.h"

namespace tracescope {

struct NamedTensor {
  std::string name;
  TensorType type;
  OpId op = kNoOp;  ///< Where to find it in the picture, if anywhere.
};

/// What a graph takes, gives and remembers.
struct GraphInterface {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  std::vector<NamedTensor> variables;
  /// The elements of all variables of known shape, or for a frozen graph, of its floating-point constants.
  int64_t parameter_count = 0;
  bool is_frozen = false;
  int64_t variables_without_shape = 0;
};

/// Taken from the signature or the trace's outputs, either of which may be null, and otherwise from the graph's
/// placeholders and dead ends.
GraphInterface find_interface(const FlatGraph& flat, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs);

/// "25,636,712 in 320 variables".
std::string describe_parameters(const GraphInterface& interface);

}  // namespace tracescope
