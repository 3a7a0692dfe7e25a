#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// One feature that a graph reads from serialized `tf.Example` messages.
struct ExampleFeature {
  std::string name;       ///< Any bytes.
  std::string_view kind;  ///< "dense", "sparse" or "ragged".
  TensorType type;        ///< Of one example.
  bool is_required = false;
  OpId input = kNoOp;   ///< The op that is fed the examples.
  OpId parser = kNoOp;  ///< The op that parses them.
};

/// The features that are parsed from these ops' values, sorted by name for each parser. One whose name is computed is
/// left out.
std::vector<ExampleFeature> find_example_features(const FlatGraph& flat, const std::vector<OpId>& inputs);

}  // namespace tracescope
