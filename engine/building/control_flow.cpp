#include "engine/building/control_flow.h"

#include "engine/building/apply_op.h"
#include "engine/building/body.h"
#include "engine/building/control_ops.h"
#include "engine/core/context.h"
#include "engine/ops.h"
#include "engine/run/executor.h"

namespace tracescope::inline engine {
namespace {

/// A loop carries its iteration count and the limit on it before the user's variables.
constexpr size_t kOwnLoopVariables = 2;

Tensors converted(const Results& results) {
  Tensors tensors;
  for (const Operand& result : results) tensors.push_back(convert(result));
  return tensors;
}

Tensor as_scalar(const Operand& condition) {
  Tensor tensor = convert(condition);
  return tensor.shape().rank() == 0 ? tensor : op("Squeeze", {tensor});
}

bool holds(const Operand& condition) { return is_true(as_scalar(condition).value()); }

/// "Layer/cond_true" for the role "true" in the scope "Layer/cond".
std::string label_for(std::string_view role) {
  std::string label = fmt::format("{}_{}", current_name_scope(), role);
  std::ranges::replace(label, '/', '_');
  return label;
}

Tensors add_loop_parameters(OpGraph& body, const Tensors& inputs, const std::vector<Shape>& shapes) {
  Tensors placeholders;
  for (size_t index = 0; index < inputs.size(); ++index) {
    ValueInfo info = input_info(inputs[index]);
    info.type.shape = shapes[index];
    const Tensor& input = inputs[index];
    const bool is_named = index < kOwnLoopVariables;
    placeholders.push_back(body.add_input_placeholder(
        is_named ? input.graph()->node(input.endpoint().node).name : "Placeholder", std::move(info)));
    body.parameters.push_back(placeholders.back().endpoint().node);
  }
  return placeholders;
}

Tensors users_part(const Tensors& all, size_t count) {
  return {all.begin() + kOwnLoopVariables, all.begin() + kOwnLoopVariables + count};
}

void check_loop_results(const OpGraph& body, const Tensors& inputs, const std::vector<Shape>& shapes) {
  if (body.outputs.size() != inputs.size()) {
    fail(ErrorKind::kValue, "The loop has {} variables, but its body returns {}", inputs.size() - kOwnLoopVariables,
         body.outputs.size() - kOwnLoopVariables);
  }
  for (size_t index = kOwnLoopVariables; index < inputs.size(); ++index) {
    const TensorType& result = body.info(body.outputs[index]).type;
    if (!shapes[index].accepts(result.shape)) {
      fail(ErrorKind::kValue,
           "Loop variable {} enters the loop with shape {}, but has shape {} after one iteration. To let it vary, pass "
           "a less specific shape in `shape_invariants`",
           index - kOwnLoopVariables, shapes[index].to_string(), result.shape.to_string());
    }
    if (result.dtype != inputs[index].dtype()) {
      fail(ErrorKind::kType, "Loop variable {} enters the loop as {}, but is {} after one iteration; use tf.cast",
           index - kOwnLoopVariables, dtype_name(inputs[index].dtype()), dtype_name(result.dtype));
    }
  }
}

std::vector<Shape> invariant_shapes(const Tensors& variables, const LoopOptions& options) {
  std::vector<Shape> shapes(kOwnLoopVariables);
  for (size_t index = 0; index < variables.size(); ++index) {
    const Shape first = variables[index].shape();
    shapes.push_back(index < options.shape_invariants.size() ? options.shape_invariants[index].value_or(first) : first);
    if (shapes.back().merged_with(first)) continue;
    fail(ErrorKind::kValue, "The shape invariant {} does not fit loop variable {}, which starts with shape {}",
         shapes.back().to_string(), index, first.to_string());
  }
  return shapes;
}

/// A loop's bodies may use nothing from outside, so each captured tensor becomes a variable that never changes.
void carry_captures(const LoopBodies& loop, Tensors& inputs, std::vector<Shape>& shapes) {
  std::vector<NodeId> condition_inputs = loop.condition->inputs();
  const size_t shared = loop.condition->captures().size();
  for (size_t index = 0; const Capture& capture : loop.body->captures()) {
    inputs.push_back(capture.outer());
    shapes.push_back(inputs.back().shape());
    loop.body->outputs.push_back({capture.placeholder, 0});
    if (index++ < shared) continue;
    const std::string name =
        fmt::format("{}___redundant_placeholder{}", loop.condition->function_name(), index - shared - 1);
    condition_inputs.push_back(loop.condition->add_input_placeholder(name, input_info(inputs.back())).endpoint().node);
  }
  loop.condition->fix_inputs(std::move(condition_inputs));
  loop.body->fix_inputs(loop.body->inputs());
}

}  // namespace

Tensors cond(const Operand& condition, const std::function<Results()>& then_branch,
             const std::function<Results()>& else_branch, std::string_view name) {
  if (executing_eagerly()) return converted(holds(condition) ? then_branch() : else_branch());
  const NameScope scope(name, "cond");
  const Branches branches = {new_control_flow_body(label_for("true")), new_control_flow_body(label_for("false"))};
  const Tensor scalar = as_scalar(condition);
  for (size_t side = 0; side < branches.size(); ++side) {
    const GraphGuard tracing(branches[side]);
    finish_body(*branches[side], side == 0 ? then_branch() : else_branch());
  }
  return add_if(scalar, branches, {captured_tensors(*branches[0]), captured_tensors(*branches[1])}, scope.name());
}

Tensors while_loop(const std::function<Operand(const Tensors&)>& condition,
                   const std::function<Results(const Tensors&)>& body, const Results& initial,
                   const LoopOptions& options) {
  Tensors variables = converted(initial);
  const bool is_limited = options.maximum_iterations.exists();
  if (executing_eagerly()) {
    const int64_t limit = is_limited ? convert(options.maximum_iterations).value().to_integers().at(0) : INT64_MAX;
    for (int64_t count = 0; count < limit && holds(condition(variables)); ++count)
      variables = converted(body(variables));
    return variables;
  }

  std::vector<Shape> shapes = invariant_shapes(variables, options);
  const NameScope scope(options.name, "while");
  const LoopBodies loop = {new_control_flow_body(label_for("cond")), new_control_flow_body(label_for("body"))};
  const Tensor limit =
      convert(is_limited ? options.maximum_iterations : -1, {.dtype = DType::kInt32, .name = "maximum_iterations"});
  Tensors inputs = {constant(0, DType::kInt32, {}, "loop_counter"), limit};
  inputs.insert(inputs.end(), variables.begin(), variables.end());
  {
    const GraphGuard tracing(loop.condition);
    const Tensors values = add_loop_parameters(*loop.condition, inputs, shapes);
    Operand goes_on = condition(users_part(values, variables.size()));
    if (!goes_on.is_literal() && goes_on.shape().rank() != 0) goes_on = op("Squeeze", {goes_on});
    if (is_limited) goes_on = op("LogicalAnd", {values[0] < values[1], goes_on});
    finish_body(*loop.condition, {goes_on});
  }
  {
    const GraphGuard tracing(loop.body);
    const Tensors values = add_loop_parameters(*loop.body, inputs, shapes);
    // So that both bodies take the condition's captures in the same places.
    for (const Tensor& captured : captured_tensors(*loop.condition)) loop.body->capture(captured, {});
    Results results = body(users_part(values, variables.size()));
    results.insert(results.begin(), {values[0] + 1, values[1]});
    finish_body(*loop.body, std::move(results));
  }
  check_loop_results(*loop.body, inputs, shapes);
  carry_captures(loop, inputs, shapes);
  Tensors outputs = add_while(inputs, loop, std::move(shapes), options.parallel_iterations, scope.name());
  if (!current_graph()->is_function()) {
    for (Tensor& output : outputs) output = op("Identity", {output});
  }
  return users_part(outputs, variables.size());
}

}  // namespace tracescope::inline engine
