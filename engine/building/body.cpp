#include "engine/building/body.h"

#include <atomic>

#include "engine/building/apply_op.h"
#include "engine/building/effects.h"
#include "engine/core/context.h"

namespace tracescope::inline engine {
namespace {

std::shared_ptr<OpGraph> new_body(const std::string& label, std::string function_name) {
  auto body = std::make_shared<OpGraph>(label, std::move(function_name));
  body->building().outer = current_graph();
  if (current_graph()) body->building().random_seed = current_graph()->building().random_seed;
  return body;
}

}  // namespace

std::string unique_function_name(std::string_view stem, std::string_view suffix) {
  std::string identifier(stem);
  const auto is_invalid = [](char letter) { return !is_valid_op_name({&letter, 1}, {}); };
  std::ranges::replace_if(identifier, is_invalid, '_');
  static std::atomic<int64_t> serial = 0;
  return fmt::format("{}_{}{}", identifier, ++serial, suffix);
}

std::shared_ptr<OpGraph> new_function_body(const std::string& label) {
  auto body = new_body(label, unique_function_name("__inference_" + label));
  body->building().orders_effects = true;
  return body;
}

std::shared_ptr<OpGraph> new_control_flow_body(const std::string& label, std::string_view suffix) {
  auto body = new_body(label, unique_function_name(label, suffix));
  if (current_graph() && current_graph()->is_function()) body->building().scope = current_name_scope();
  body->building().orders_effects = executing_eagerly() || current_graph()->building().orders_effects;
  return body;
}

void finish_body(OpGraph& body, std::vector<Operand> results) {
  for (Operand& result : results) {
    // TensorFlow reads plain variables before it makes any output, and the result of an assignment in its turn.
    if (result.variable() != nullptr && result.variable()->assignment() == kNoNode) result = convert(result);
  }
  for (const Operand& result : results) {
    const Tensor output =
        body.building().orders_effects ? op("Identity", {convert(result)}) : body.capture(convert(result), {});
    body.outputs.push_back(output.endpoint());
  }
  if (body.building().orders_effects) order_effects(body);
}

std::vector<DType> output_dtypes(const OpGraph& body) {
  std::vector<DType> dtypes;
  for (const Endpoint output : body.outputs) dtypes.push_back(body.info(output).type.dtype);
  return dtypes;
}

std::vector<Shape> output_shapes(const OpGraph& body) {
  std::vector<Shape> shapes;
  for (const Endpoint output : body.outputs) shapes.push_back(body.info(output).type.shape);
  return shapes;
}

Tensors captured_tensors(const OpGraph& body) {
  Tensors tensors;
  for (const Capture& capture : body.captures()) tensors.push_back(capture.outer());
  return tensors;
}

}  // namespace tracescope::inline engine
