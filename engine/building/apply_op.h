#pragma once

#include <string_view>
#include <vector>

#include "engine/building/operand.h"
#include "formats/graph/attr.h"

namespace tracescope::inline engine {

struct OpNode;

struct OpResult {
  Tensors outputs;
  NodeId node = kNoNode;  ///< In the current graph; kNoNode when run eagerly.
};

/// Runs the op at once when executing eagerly, and otherwise adds it to the current graph. `inputs` has one entry per
/// argument of the op's signature. Attributes that follow from the inputs or have a default may be left out.
/// Throws EngineError, of the kind that TensorFlow raises in that mode.
OpResult apply_op(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs = {},
                  std::string_view name = {});

/// The same, for an op whose kernel runs functions, as that of `Dataset.map` does. Its attributes name `bodies`.
OpResult apply_op_with_bodies(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs,
                              std::string_view name, const std::vector<std::shared_ptr<OpGraph>>& bodies);

/// As `apply_op`, for an op with one output.
Tensor op(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs = {}, std::string_view name = {});

/// Hears of each op after it has run or been added. This is how a gradient tape records.
using OpObserver = void (*)(const OpNode& node, const Tensors& inputs, const Tensors& outputs);
/// Sets the calling thread's observer; null removes it.
void observe_ops(OpObserver observer);

}  // namespace tracescope::inline engine
