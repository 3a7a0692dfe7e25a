#include "engine/core/op_registry.h"

#include "engine/core/runtime.h"

namespace tracescope::inline engine {

const Shape& ShapeContext::shape(size_t input) const {
  return is_running() ? values_[input].shape() : infos_[input]->type.shape;
}

DType ShapeContext::dtype(size_t input) const {
  return is_running() ? values_[input].dtype() : infos_[input]->type.dtype;
}

TensorType ShapeContext::held(size_t input) const {
  return is_running() ? held_type(values_[input]) : infos_[input]->held;
}

ValueInfo ShapeContext::passed_on(size_t input) const {
  ValueInfo output = shape(input);
  if (!is_running()) output.held = held(input);
  return output;
}

Shape ShapeContext::with_rank(size_t input, int rank) const {
  const Shape& actual = shape(input);
  require(!actual.has_rank() || actual.rank() == rank, "input {} must have rank {}, not {}", input, rank,
          actual.rank());
  return actual.has_rank() ? actual : Shape::of_rank(rank);
}

const Array* ShapeContext::constant(size_t input) const {
  const Array& value = is_running() ? values_[input] : infos_[input]->constant;
  return value.has_value() ? &value : nullptr;
}

std::optional<Dims> ShapeContext::integers(size_t input) const {
  const Array* value = constant(input);
  return value != nullptr ? std::optional(value->to_integers()) : std::nullopt;
}

std::optional<int64_t> ShapeContext::integer(size_t input) const {
  const auto values = integers(input);
  if (!values) return std::nullopt;
  require(values->size() == 1, "input {} must be a single number", input);
  return values->front();
}

std::optional<Dims> ShapeContext::partial(size_t input) const {
  // A longer vector cannot be a shape, and carrying it would only cost time.
  constexpr int64_t kLongest = 254;
  const Shape& own = shape(input);
  if (!is_integer(dtype(input)) || own.rank() > 1 || own.element_count() > kLongest) return std::nullopt;
  if (constant(input) != nullptr) return integers(input);
  if (infos_[input]->partial) return infos_[input]->partial;
  return own.is_fully_defined() ? std::optional(Dims(own.element_count(), kNone)) : std::nullopt;
}

Shape ShapeContext::as_shape(size_t input) const {
  require(shape(input).rank() <= 1, "input {} describes a shape, so it must be a vector", input);
  const auto dims = partial(input);
  require(dims || !is_running(), "input {} describes a shape, so it must be a few integers", input);
  if (!dims) return Shape::unknown();
  for (const int64_t dim : *dims) require(dim >= kNone, "a dimension cannot be {}", dim);
  return *dims;
}

const OpDef* find_op(std::string_view type) {
  const auto found = op_registry().find(type);
  return found != op_registry().end() ? &found->second : nullptr;
}

}  // namespace tracescope::inline engine
