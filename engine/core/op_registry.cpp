#include "engine/core/op_registry.h"

#include "engine/core/runtime.h"
#include "engine/ops/families.h"

namespace tracescope {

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

const OpRegistry& op_registry() {
  // Listed by hand, because a static library drops objects that nothing refers to.
  static const OpRegistry registry = [] {
    OpRegistry ops;
    for (const auto add_family :
         {register_activation_ops, register_arithmetic_ops,    register_bit_ops,       register_comparison_ops,
          register_control_ops,    register_convolution_ops,   register_creation_ops,  register_dataflow_ops,
          register_depthwise_ops,  register_einsum_ops,        register_gathering_ops, register_image_ops,
          register_joining_ops,    register_list_ops,          register_loss_ops,      register_matmul_ops,
          register_nn_ops,         register_normalization_ops, register_optimizer_ops, register_padding_ops,
          register_pooling_ops,    register_printing_ops,      register_random_ops,    register_reduction_ops,
          register_reshaping_ops,  register_scattering_ops,    register_selection_ops, register_shape_ops,
          register_slicing_ops,    register_sorting_ops,       register_string_ops,    register_tensor_array_ops,
          register_unary_ops,      register_variable_ops,      register_older_forms}) {
      add_family(ops);
    }
    return ops;
  }();
  return registry;
}

const OpDef* find_op(std::string_view type) {
  const auto found = op_registry().find(type);
  return found != op_registry().end() ? &found->second : nullptr;
}

}  // namespace tracescope
