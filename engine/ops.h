#pragma once

// TensorFlow's op functions. Each computes at once when executing eagerly, and otherwise adds the nodes that
// TensorFlow would add, under the same names. All throw EngineError. An op without a function here is reached with
// `op("Tanh", {x})`.
//
// Any thread may call them, and each has its own current graph and name scope. Ops that use a variable or a seed share
// state between threads: tracescope.h has the rules.

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/building/apply_op.h"

namespace tracescope::inline engine {

/// An op's name; empty for TensorFlow's default.
using Name = std::string_view;

// Creation.
Tensor constant(const Operand& value, DType dtype = DType::kInvalid, const std::optional<Dims>& shape = {},
                Name name = {});
Tensor placeholder(DType dtype, const Shape& shape = Shape::unknown(), Name name = {});
Tensor zeros(const Operand& shape, DType dtype = DType::kFloat32, Name name = {});
Tensor ones(const Operand& shape, DType dtype = DType::kFloat32, Name name = {});
Tensor zeros_like(const Operand& x, DType dtype = DType::kInvalid, Name name = {});
Tensor ones_like(const Operand& x, DType dtype = DType::kInvalid, Name name = {});
/// The same values as `ones_like`, by the nodes of its TensorFlow 1 form, which TensorFlow's own functions use.
Tensor filled_with_ones(const Tensor& x, DType dtype = DType::kInvalid);
Tensor range(const Operand& start, const Operand& limit, const Operand& delta = 1, DType dtype = DType::kInvalid,
             Name name = {});
Tensor one_hot(const Operand& indices, const Operand& depth, const Operand& on_value = {},
               const Operand& off_value = {}, int64_t axis = -1, DType dtype = DType::kInvalid, Name name = {});
Tensor eye(int64_t size, DType dtype = DType::kFloat32, Name name = {});
Tensor linspace(const Operand& start, const Operand& stop, const Operand& count, int64_t axis = 0, Name name = {});

// Random values.
/// The seed attributes of the next random op, which this uses up.
Attrs seed_attrs(std::optional<int64_t> op_seed);
void set_random_seed(std::optional<int64_t> seed);
/// `op` is "RandomStandardNormal" or "TruncatedNormal".
Tensor random_normal(const Operand& shape, const Operand& mean = 0.0, const Operand& stddev = 1.0,
                     DType dtype = DType::kFloat32, std::optional<int64_t> seed = {}, Name name = {},
                     std::string_view op = "RandomStandardNormal");
Tensor random_uniform(const Operand& shape, const Operand& low = 0, const Operand& high = 1,
                      DType dtype = DType::kFloat32, std::optional<int64_t> seed = {}, Name name = {});

// Arithmetic.
enum class Operator { kAdd, kSub, kMul, kTrueDiv, kFloorDiv, kMod, kPow, kMatMul, kAnd, kOr, kXor };
/// `x + y` and the like, as Python's operators do it.
Tensor apply_operator(Operator which, const Operand& x, const Operand& y);
Tensor add(const Operand& x, const Operand& y, Name name = {});
Tensor add_n(const std::vector<Operand>& terms, Name name = {});
Tensor truediv(const Operand& x, const Operand& y, Name name = {});
Tensor divide_no_nan(const Operand& x, const Operand& y, Name name = {});
Tensor multiply_no_nan(const Operand& x, const Operand& y, Name name = {});
Tensor logical_xor(const Operand& x, const Operand& y, Name name = {});
Tensor cast(const Operand& x, DType dtype, Name name = {});
Tensor clip_by_value(const Operand& x, const Operand& low, const Operand& high, Name name = {});
Tensor clip_by_norm(const Operand& x, const Operand& limit, const Operand& axes = {}, Name name = {});
Tensor matmul(const Operand& a, const Operand& b, bool transpose_a = false, bool transpose_b = false, Name name = {});
Tensor matvec(const Operand& a, const Operand& b, bool transpose_a = false, Name name = {});
Tensor tensordot(const Operand& a, const Operand& b, const Dims& a_axes, const Dims& b_axes, Name name = {});
Tensor einsum(const std::string& equation, const std::vector<Operand>& inputs, Name name = {});

// Reductions. `op` is "Sum", "Mean", "Max", "Min", "Prod", "All" or "Any"; without an axis, all axes are reduced.
Tensor reduce(std::string_view op, const Operand& x, const Operand& axis = {}, bool keepdims = false, Name name = {});
inline Tensor reduce_sum(const Operand& x, const Operand& axis = {}) { return reduce("Sum", x, axis); }
inline Tensor reduce_mean(const Operand& x, const Operand& axis = {}) { return reduce("Mean", x, axis); }
/// `order` is a positive number or infinity. Two axes are taken as a matrix, whose 2-norm is Frobenius's.
Tensor norm(const Operand& x, double order = 2, const std::optional<Dims>& axes = {}, bool keepdims = false,
            Name name = {});
Tensor reduce_variance(const Operand& x, const Operand& axis = {}, bool keepdims = false, Name name = {});
Tensor reduce_std(const Operand& x, const Operand& axis = {}, bool keepdims = false, Name name = {});
Tensor reduce_logsumexp(const Operand& x, const Operand& axis = {}, bool keepdims = false, Name name = {});
Tensor count_nonzero(const Operand& x, const Operand& axis, bool keepdims, DType dtype, Name name = {});
Tensor l2_normalize(const Operand& x, const Operand& axis, const Operand& epsilon, Name name = {});
/// The mean and the variance.
Tensors moments(const Operand& x, const Dims& axes, bool keepdims = false, Name name = {});

// Shapes.
// An answer that is fully known becomes a constant.
Tensor shape_of(const Operand& x, DType dtype = DType::kInt32, Name name = {});
Tensor size_of(const Operand& x, DType dtype = DType::kInt32, Name name = {});
Tensor rank_of(const Operand& x, Name name = {});
inline Tensor reshape(const Operand& x, const Operand& shape, Name name = {}) {
  return op("Reshape", {x, shape}, {}, name);
}
Tensor transpose(const Operand& x, const Operand& permutation = {}, Name name = {});

// Joining and splitting.
Tensor concat(const std::vector<Operand>& parts, const Operand& axis, Name name = {});
/// `parts` is a list, or a literal whose rows are the parts.
Tensor stack(const Operand& parts, int64_t axis = 0, Name name = {});
Tensors unstack(const Operand& x, std::optional<int64_t> count = {}, int64_t axis = 0, Name name = {});
Tensors split(const Operand& x, const Operand& count_or_sizes, const Operand& axis, Name name = {});

// Indexing.
inline constexpr size_t kMostIndices = 32;
/// One entry between the brackets of `x[...]`.
struct Index {
  enum class Kind { kSingle, kRange, kNewAxis, kEllipsis };
  Kind kind = Kind::kRange;
  Operand start;  ///< Also the index itself.
  Operand stop;
  Operand step;
};
Tensor subscript(const Operand& x, const std::vector<Index>& indices);
/// `x[index]` and `x[start:stop]`.
Tensor element(const Tensor& x, const Operand& index);
Tensor elements(const Tensor& x, const Operand& start, const Operand& stop);
/// `variable[indices].assign(value)`, where `slice` is what those indices read.
Variable assign_slice(const Variable& variable, const Tensor& slice, const std::vector<Index>& indices,
                      const Operand& value);
Tensor gather(const Operand& params, const Operand& indices, const Operand& axis = {}, int64_t batch_dims = 0,
              Name name = {});
Tensor boolean_mask(const Operand& x, const Operand& mask, int64_t axis = 0, Name name = {});

// Neural networks. `op` is "Softmax" or "LogSoftmax".
inline Tensor relu(const Operand& x, Name name = {}) { return op("Relu", {x}, {}, name); }
Tensor softmax(const Operand& logits, int64_t axis = -1, Name name = {}, std::string_view op = "Softmax");
Tensor bias_add(const Operand& x, const Operand& bias, Name name = {});
Tensor gelu(const Operand& features, bool approximate = false, Name name = {});
Tensor dropout(const Operand& x, const Operand& rate, const Operand& noise_shape = {}, std::optional<int64_t> seed = {},
               Name name = {});
// The cross-entropies take logits, with the classes on the last axis.
Tensor softmax_cross_entropy(const Operand& labels, const Operand& logits, Name name = {});
Tensor sparse_softmax_cross_entropy(const Operand& labels, const Operand& logits, Name name = {});
Tensor sigmoid_cross_entropy(const Operand& labels, const Operand& logits, Name name = {});

/// A shape as the list ops take it, with -1 for whatever is unknown.
Operand element_shape(const Shape& shape);

struct PrintOptions {
  bool to_stderr = true;
  int64_t summarize = 3;
  std::string placeholder = "{}";
  std::string end = "\n";
};
/// Prints each time the graph runs: `format`, with each placeholder replaced by one of `values`.
OpResult print(const std::string& format, const std::vector<Operand>& values = {}, const PrintOptions& options = {},
               Name name = {});

template <typename T>
concept TensorLike = std::same_as<T, Tensor> || std::same_as<T, Variable>;
template <typename X, typename Y>
concept HasTensor = TensorLike<X> || TensorLike<Y>;

template <typename X, HasTensor<X> Y>
Tensor operator+(const X& x, const Y& y) {
  return apply_operator(Operator::kAdd, x, y);
}
template <typename X, HasTensor<X> Y>
Tensor operator-(const X& x, const Y& y) {
  return apply_operator(Operator::kSub, x, y);
}
template <typename X, HasTensor<X> Y>
Tensor operator*(const X& x, const Y& y) {
  return apply_operator(Operator::kMul, x, y);
}
template <typename X, HasTensor<X> Y>
Tensor operator/(const X& x, const Y& y) {
  return apply_operator(Operator::kTrueDiv, x, y);
}
template <typename X, HasTensor<X> Y>
Tensor operator%(const X& x, const Y& y) {
  return apply_operator(Operator::kMod, x, y);
}
template <typename X, HasTensor<X> Y>
Tensor operator<(const X& x, const Y& y) {
  return op("Less", {x, y});
}
template <typename X, HasTensor<X> Y>
Tensor operator>(const X& x, const Y& y) {
  return op("Greater", {x, y});
}
inline Tensor operator-(const Tensor& x) { return op("Neg", {x}); }

}  // namespace tracescope::inline engine
