#include "engine/core/tensor.h"

#include <array>
#include <atomic>

#include "engine/core/error.h"
#include "engine/core/op_graph.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {

uint64_t reserve_ids(uint64_t count) {
  static std::atomic<uint64_t> next = 1;
  return next.fetch_add(count, std::memory_order_relaxed);
}

Tensor::Tensor(Array value) : state_(std::make_shared<State>(State{reserve_ids(), std::move(value), nullptr, {}})) {}

Tensor::Tensor(std::shared_ptr<OpGraph> graph, Endpoint endpoint) {
  const uint64_t id = graph->node(endpoint.node).first_id + endpoint.port;
  state_ = std::make_shared<State>(State{id, {}, std::move(graph), endpoint});
}

DType Tensor::dtype() const { return is_symbolic() ? graph()->info(endpoint()).type.dtype : state_->value.dtype(); }

Shape Tensor::shape() const { return is_symbolic() ? graph()->info(endpoint()).type.shape : state_->value.shape(); }

const Array& Tensor::value() const {
  if (is_symbolic()) fail(ErrorKind::kType, "'{}' is symbolic: it has no value until its graph runs", name());
  return state_->value;
}

const Array* Tensor::constant() const {
  const Array& known = is_symbolic() ? graph()->info(endpoint()).constant : state_->value;
  return known.has_value() ? &known : nullptr;
}

const Array* Tensor::evident_value() const {
  if (!is_symbolic()) return constant();
  const std::string& type = graph()->node(endpoint().node).type;
  return op_traits(type).has_evident_value ? constant() : nullptr;
}

std::string Tensor::name() const { return graph()->tensor_name(endpoint()); }

void Tensor::refine_shape(const Shape& shape) const {
  const auto merged = this->shape().merged_with(shape);
  if (!merged) {
    fail(ErrorKind::kValue, "The shapes {} and {} are not compatible", this->shape().to_string(), shape.to_string());
  }
  if (is_symbolic()) graph()->mutable_node(endpoint().node).outputs[endpoint().port].type.shape = *merged;
}

}  // namespace tracescope::inline engine
