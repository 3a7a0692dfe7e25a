#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/facts/costs.h"
#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// A layer with all its calls, a model that is not opened, or an op that computes outside any layer.
struct LayerRow {
  std::string name;                   ///< Any bytes.
  std::string type;                   ///< Printable; empty if it is neither recorded nor implied.
  std::optional<OpClass> op_class{};  ///< A model has none.
  std::string settings{};             ///< Printable.
  LayerId layer = kNoLayer;           ///< Its first call.
  OpId op = kNoOp;                    ///< The op, or the one that makes the first call's output.
  Shape shape = Shape::unknown();
  int32_t calls = 0;
  Amount parameters;
  Amount multiply_adds{};
  Amount output_bytes{};
  double seconds = 0;           ///< By the facts's times: its own ops and their gradients.
  double gradient_seconds = 0;  ///< The gradients' part of that.
  std::string basis{};          ///< What its figures rest on, as `Costs::basis` words it.
};

/// What a reader should know of a table's figures.
enum class Caveat : uint8_t {
  kRowsAtBatchOfOne,
  kFilledTensors,
  kInferredClasses,
  kSharedLayer,
  kSkippedBranches,
  kConstantsAsParameters
};

/// The layer graph with its costs, as `summary` and the Layers tab list it.
struct LayerTable {
  struct Split {
    Amount trainable;
    Amount frozen;
  };

  std::vector<LayerRow> rows;  ///< In the order of the data.
  /// Per layer: the row that holds it, or -1.
  std::vector<int32_t> row_of_layer;
  Amount parameters;           ///< Each weight once, though several rows may have it.
  std::optional<Split> split;  ///< Of `parameters`, if it is known of each weight.
  Amount optimizer_state;
  Amount multiply_adds;  ///< Of the model's forward pass.
  Amount gradient_multiply_adds;
  Amount other_multiply_adds;  ///< In the loss, the metrics, the optimiser and the input pipeline.
  std::string basis;           ///< Of `multiply_adds`.
  std::vector<Caveat> caveats;
  bool needs_input_shape = false;  ///< A cost is unknown for want of a size that an input leaves open.
};

/// A model that lies `depth` levels down, not counting wrappers, is one row. The top level is 1.
LayerTable tabulate_layers(const ModelFacts& facts, int depth = std::numeric_limits<int>::max());

/// For each op, the layer that its time counts towards: its own, or for a gradient that of its forward op; or kNoLayer.
std::vector<LayerId> layers_charged(const ModelFacts& facts);

}  // namespace tracescope::inline engine
