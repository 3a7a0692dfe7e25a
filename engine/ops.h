#pragma once

// TensorFlow's op functions. Each computes at once when executing eagerly, and otherwise adds the nodes that
// TensorFlow would add, under the same names. All throw EngineError. An op without a function here is reached with
// `op("Tanh", {x})`.

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/apply_op.h"

namespace tracescope {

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
Tensor range(const Operand& start, const Operand& limit, const Operand& delta = 1, DType dtype = DType::kInvalid,
             Name name = {});
Tensor one_hot(const Operand& indices, const Operand& depth, const Operand& on_value = {},
               const Operand& off_value = {}, int64_t axis = -1, DType dtype = DType::kInvalid, Name name = {});
Tensor eye(int64_t size, DType dtype = DType::kFloat32, Name name = {});

// Random values.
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
Tensor logical_xor(const Operand& x, const Operand& y, Name name = {});
Tensor cast(const Operand& x, DType dtype, Name name = {});
Tensor clip_by_value(const Operand& x, const Operand& low, const Operand& high, Name name = {});
Tensor matmul(const Operand& a, const Operand& b, bool transpose_a = false, bool transpose_b = false, Name name = {});
Tensor matvec(const Operand& a, const Operand& b, bool transpose_a = false, Name name = {});

// Reductions. `op` is "Sum", "Mean", "Max", "Min", "Prod", "All" or "Any"; without an axis, all axes are reduced.
Tensor reduce(std::string_view op, const Operand& x, const Operand& axis = {}, bool keepdims = false, Name name = {});
inline Tensor reduce_sum(const Operand& x, const Operand& axis = {}) { return reduce("Sum", x, axis); }
inline Tensor reduce_mean(const Operand& x, const Operand& axis = {}) { return reduce("Mean", x, axis); }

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
/// One entry between the brackets of `x[...]`.
struct Index {
  enum class Kind { kSingle, kRange, kNewAxis, kEllipsis };
  Kind kind = Kind::kRange;
  Operand start;  ///< Also the index itself.
  Operand stop;
  Operand step;
};
Tensor subscript(const Operand& x, const std::vector<Index>& indices);
Tensor gather(const Operand& params, const Operand& indices, const Operand& axis = {}, int64_t batch_dims = 0,
              Name name = {});
Tensor boolean_mask(const Operand& x, const Operand& mask, int64_t axis = 0, Name name = {});

// Neural networks. `op` is "Softmax" or "LogSoftmax".
inline Tensor relu(const Operand& x, Name name = {}) { return op("Relu", {x}, {}, name); }
Tensor softmax(const Operand& logits, int64_t axis = -1, Name name = {}, std::string_view op = "Softmax");
Tensor bias_add(const Operand& x, const Operand& bias, Name name = {});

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
Tensor operator<(const X& x, const Y& y) {
  return op("Less", {x, y});
}
template <typename X, HasTensor<X> Y>
Tensor operator>(const X& x, const Y& y) {
  return op("Greater", {x, y});
}
inline Tensor operator-(const Tensor& x) { return op("Neg", {x}); }

}  // namespace tracescope
