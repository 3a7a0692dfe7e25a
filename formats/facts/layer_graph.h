#pragma once

// A model as its layers and the tensors between them, in the same terms for every format.

#include <string>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope {

using LayerNodeId = int32_t;
inline constexpr LayerNodeId kNoLayerNode = -1;

struct LayerWeight {
  WeightId weight = kNoWeight;
  WeightRole role = WeightRole::kOther;
  Dims axes{};  ///< As in OpMeaning::Operand.
};

/// One call of a layer, an op that computes outside any layer, or an input of the model.
struct LayerNode {
  std::string name;                    ///< What `summary` calls it. Any bytes.
  std::string type;                    ///< The file's own name for its class or op. Printable.
  OpMeaning meaning;                   ///< Without operands, for which `weights` stands.
  Basis basis = Basis::kRecorded;      ///< Of its class.
  LayerId layer = kNoLayer;            ///< Unless it is an op or an input.
  LayerNodeId same_as = kNoLayerNode;  ///< For a shared layer, its first call.
  std::vector<OpId> ops;
  OpId output = kNoOp;
  int32_t output_port = 0;
  std::vector<LayerNodeId> sources;  ///< The nodes whose outputs it takes, in the order of its inputs.
  std::vector<LayerWeight> weights;
};

struct LayerGraph {
  std::vector<LayerNode> nodes;  ///< In the order of the data.
  /// Per op. It is kNoLayerNode for plumbing, and for what is no part of the forward pass.
  std::vector<LayerNodeId> node_of_op;
};

}  // namespace tracescope
