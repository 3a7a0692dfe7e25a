#pragma once

// A model as its layers and the tensors between them, in the same terms for every format.

#include <string>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline formats {

using LayerNodeId = int32_t;
inline constexpr LayerNodeId kNoLayerNode = -1;

struct LayerWeight {
  WeightId weight = kNoWeight;
  WeightRole role = WeightRole::kOther;
  Dims axes{};  ///< As in OpMeaning::Operand, but for the weight as it is stored.
};

/// One call of a layer, an op that computes outside any layer, or an input of the model. The ops that prepare a node's
/// weights belong to it, and so does the sum that gives a product its bias.
struct LayerNode {
  std::string name;  ///< What `summary` calls it. Any bytes.
  /// The file's own name for its class or op, or else the Keras class that its ops imply. Printable; may be empty.
  std::string type;
  std::string settings;                ///< Printable: "32, 3×3, stride 2, relu".
  OpMeaning meaning;                   ///< Without operands, for which `weights` stands.
  Basis basis = Basis::kRecorded;      ///< Of its class.
  bool is_input = false;               ///< Of the model.
  LayerId layer = kNoLayer;            ///< Unless it is an op or an input.
  LayerId holder = kNoLayer;           ///< The innermost model around it.
  LayerNodeId same_as = kNoLayerNode;  ///< For a shared layer, its first call.
  std::vector<OpId> ops;
  OpId output = kNoOp;
  int32_t output_port = 0;
  Shape shape = Shape::unknown();    ///< Of its output.
  std::vector<LayerNodeId> sources;  ///< The nodes whose values it takes, in the order of its inputs.
  std::vector<LayerWeight> weights;  ///< Its parameters, each once, in the order of their use.

  /// Its share of a cost that is given per op, such as `Costs::multiply_adds`.
  Amount total_of(const std::vector<Amount>& per_op) const {
    Amount total;
    for (const OpId op : ops) total += per_op[op];
    return total;
  }
};

struct LayerGraph {
  std::vector<LayerNode> nodes;  ///< In the order of the data.
  /// Per op. It is kNoLayerNode for plumbing, and for what is no part of the forward pass.
  std::vector<LayerNodeId> node_of_op;
};

}  // namespace tracescope::inline formats
