#pragma once

// What an op's gradient rule sees, and the pieces that rules share. Rules are written with ordinary ops, so a
// backward pass runs eagerly or adds nodes just as a forward pass does. Everything here throws EngineError.
//
// A traced backward pass has TensorFlow's nodes in TensorFlow's order. C++ leaves the order of a call's arguments
// open, so a rule names an intermediate result wherever two arguments would each add a node.

#include <vector>

#include "engine/building/operand.h"
#include "engine/core/context.h"
#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

struct GradientContext {
  const Attrs& attrs;
  const Tensors& inputs;
  const Tensors& outputs;
  /// One per output. Those that nothing depends on are zeros, or absent where zeros make no sense.
  const Tensors& gradients;
  /// The inputs whose gradient nobody will read. May be empty.
  std::vector<bool> is_unwanted;

  const Tensor& gradient() const { return gradients[0]; }
  const Tensor& output() const { return outputs[0]; }
  bool wants(size_t input) const { return input >= is_unwanted.size() || !is_unwanted[input]; }
};

/// Floats, and the variables and lists that may hold them.
bool carries_gradient(DType dtype);

/// The shape and dtype of a tensor's gradient: its own, or for a handle those of the variable.
TensorType gradient_type(const Tensor& tensor);
Tensor zero_gradient(const Tensor& tensor);
/// The same for a variable, with its shape looked up when the graph runs.
Tensor zeros_of_variable(const Tensor& handle);

/// Delays the ops made during its lifetime until the incoming gradient exists, which shortens the life of what they
/// compute.
class AfterGradient : ControlDependencies {
 public:
  explicit AfterGradient(const GradientContext& context);
};

/// Whether both inputs and the gradient have one, fully known shape.
bool needs_no_broadcast(const GradientContext& context);
/// Sums the gradients of `x` and `y`, either of which may be absent, over the axes along which they were broadcast.
Tensors undo_broadcast(const Tensor& x, const Tensor& y, const Tensor& x_gradient, const Tensor& y_gradient);
/// The shape that a reduction leaves if it keeps its axes.
Operand kept_shape(const Tensor& input_shape, const Tensor& axes);

/// For an op without a rule that a gradient has reached. It throws unless TensorFlow's gradient ends there too.
void require_end_of_gradient(const OpDef& def, const Tensors& inputs);

/// The rule of ops that hand their first input on.
Tensors same_gradient(const GradientContext& context);
/// The rule of ops for which TensorFlow has none, though they are not constant.
Tensors missing_gradient(const GradientContext& context);

}  // namespace tracescope::inline engine
