#pragma once

#include <string_view>

#include "engine/building/operand.h"
#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

struct GradientOptions {
  /// Empty, or one weight per target, which may be absent.
  Tensors seeds;
  /// Treated as if they did not depend on the sources.
  Tensors constants;
  bool zeros_if_unconnected = false;
  std::string_view name;
};

/// `tf.gradients`: differentiates the nodes of the targets' graph, adding the backward ops to the current graph. A
/// source's gradient is absent if no target depends on it. Throws EngineError.
Tensors gradients(const Tensors& targets, const Tensors& sources, const GradientOptions& options = {});

/// `tf.custom_gradient`: returns `results` in a form whose gradient is `rule`, which maps the gradients of the results
/// to those of `arguments`. The ops that made the results must have been hidden from the tapes.
Tensors with_custom_gradient(const Tensors& results, const Tensors& arguments,
                             std::function<Tensors(const Tensors&)> rule);

}  // namespace tracescope::inline engine
