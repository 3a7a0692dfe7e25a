#pragma once

#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/building/variable.h"
#include "engine/core/tensor.h"

namespace tracescope::inline engine {

/// Anything that an op accepts as an input. It becomes a tensor only inside the op's name scope, which is how the
/// `2` in `x * 2` gets the name `mul/y` and the dtype of `x`.
class Operand {
 public:
  /// Nothing: an optional argument that was left out.
  Operand() = default;
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  Operand(const Variable& variable) : variable_(std::make_shared<Variable>(variable)) {}
  /// Like a numpy array: it has a dtype, but yields to the one that the op needs.
  Operand(Array array) : literal_(std::move(array)) {}
  /// Like Python numbers, these have no dtype yet. Left alone they become int32 and float32.
  template <typename T>
  requires std::is_arithmetic_v<T> Operand(T number) : is_untyped_(true) {
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double, int64_t>;
    literal_ = Array::scalar<std::conditional_t<std::is_same_v<T, bool>, bool, Wide>>(number);
  }
  Operand(const Dims& integers) : literal_(Array::of(integers)), is_untyped_(true) {}
  Operand(const Tensors& tensors) : items_(tensors.begin(), tensors.end()), is_list_(true) {}

  /// `values` is int64, float64, bool or string.
  static Operand untyped(Array values);
  /// The inputs of a list argument. Anywhere else, they are stacked into one tensor.
  static Operand list(std::vector<Operand> items);

  bool exists() const { return is_tensor() || is_literal() || is_list_ || variable_ != nullptr; }
  bool is_tensor() const { return tensor_.exists(); }
  bool is_literal() const { return literal_.has_value(); }
  bool is_untyped() const { return is_untyped_; }
  bool is_list() const { return is_list_; }

  const Tensor& tensor() const { return tensor_; }
  /// Null unless it is one.
  const Variable* variable() const { return variable_.get(); }
  const Array& literal() const { return literal_; }
  const std::vector<Operand>& items() const { return items_; }

  /// The dtype of the tensor or variable, or of the first one in a list. kInvalid for literals.
  DType fixed_dtype() const;
  /// Unknown for a list.
  Shape shape() const;

 private:
  Tensor tensor_;
  std::shared_ptr<const Variable> variable_;
  Array literal_;
  std::vector<Operand> items_;
  bool is_untyped_ = false;
  bool is_list_ = false;
};

struct Conversion {
  DType dtype = DType::kInvalid;  ///< Required.
  DType hint = DType::kInvalid;   ///< Used if a literal can take it.
  std::string_view name;          ///< Of the node, if one is made.
};

/// As `tf.convert_to_tensor`. Throws EngineError.
Tensor convert(const Operand& operand, const Conversion& conversion = {});

/// The literal's elements in `dtype`, or with kInvalid in its default one. Throws EngineError.
Array literal_value(const Operand& literal, DType dtype);

}  // namespace tracescope::inline engine
