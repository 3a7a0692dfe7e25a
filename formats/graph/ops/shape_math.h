#pragma once

// What the rules of every dialect do to shapes, and to the values of small tensors. Each function takes whatever a file
// claims: what it cannot tell is unknown in its result, and it throws FormatError if the operands cannot fit. A
// negative axis counts from the end. A result has the dtype of the first operand, unless that is plainly not meant.

#include <span>
#include <string_view>

#include "formats/graph/ops/op_context.h"
#include "formats/graph/ops/sizes.h"

namespace tracescope::inline formats {

/// Adds the fact's shape and values to what is known of the output, and its dtype if the output has none.
void give(OpContext& context, const TensorFact& fact, size_t port = 0);

/// From 0 up, or kNone if there is no such axis.
int64_t axis_among(int64_t axis, int64_t rank);
/// The sizes of the axes from `first` up to `last`, which are clamped as Python's slices are.
Dims dims_between(const Shape& shape, int64_t first, int64_t last = kLongestFollowedList);
/// The shape with one size replaced. It is unchanged if it has no such axis.
Shape with_size(const Shape& shape, int64_t axis, int64_t size);

/// The elements, if all of them are known.
std::optional<Dims> known_integers(const TensorFact& fact);
/// The one element, or kOpenInteger.
int64_t known_integer(const TensorFact& fact);
TensorFact integer_list(Dims values, DType dtype = DType::kInt64);
/// The list of a shape's sizes, and the shape that such a list stands for.
TensorFact sizes_of(const Shape& shape, DType dtype = DType::kInt64);
Shape shape_from(const TensorFact& sizes);
TensorFact converted(const TensorFact& fact, DType dtype);

/// kDivide and kRemainder round towards zero. Those from kEqual on give bools.
enum class Arithmetic : uint8_t {
  kOther,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kFloorDivide,
  kRemainder,
  kFloorModulo,
  kMinimum,
  kMaximum,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kAnd,
  kOr
};

TensorFact combined(Arithmetic how, const TensorFact& left, const TensorFact& right);
TensorFact selected(const TensorFact& condition, const TensorFact& chosen, const TensorFact& otherwise);
/// Both sides may be stretched.
TensorFact broadcast_with(const TensorFact& fact, const Shape& shape);
/// No axes leave the tensor as it is. Values are followed for a sum, a product, a minimum and a maximum.
TensorFact reduced(const TensorFact& fact, const std::optional<Dims>& axes, bool keeps_axes,
                   Arithmetic how = Arithmetic::kOther);

/// One of the sizes may be -1. If `zero_copies`, a 0 stands for the input's size on that axis.
TensorFact reshaped(const TensorFact& fact, const TensorFact& sizes, bool zero_copies = false);
/// An empty order reverses the axes.
TensorFact transposed(const TensorFact& fact, const std::optional<Dims>& order);
/// No axes stand for all of size 1.
TensorFact squeezed(const TensorFact& fact, const std::optional<Dims>& axes);
/// The axes are those of the result.
TensorFact unsqueezed(const TensorFact& fact, const std::optional<Dims>& axes);
TensorFact concatenated(std::span<const TensorFact> parts, int64_t axis);
TensorFact stacked(std::span<const TensorFact> parts, int64_t axis);
/// One of the sizes may be -1, for the rest, and any may be kOpenInteger.
TensorFacts split_into(const TensorFact& fact, int64_t axis, Dims sizes);
TensorFact gathered(const TensorFact& fact, const TensorFact& indices, int64_t axis, int64_t batch_axes = 0);
Shape gathered_nd(const Shape& shape, const Shape& indices, int64_t batch_axes = 0);

/// Python's `start:end:step` along one axis. Any of the three may be kOpenInteger.
TensorFact sliced(const TensorFact& fact, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
/// As a bound of a slice, this lies beyond the end, and its negative before the start.
inline constexpr int64_t kFarBound = std::numeric_limits<int64_t>::max();

TensorFact tiled(const TensorFact& fact, const TensorFact& repeats);
/// A negative amount crops, and kOpenInteger is an unknown one.
Shape padded(const Shape& shape, int64_t axis, int64_t before, int64_t after);
TensorFact range_of(const TensorFact& start, const TensorFact& limit, const TensorFact& step);

/// NumPy's matmul and einsum. Each gives the shape of the result, and adds its multiply-adds to the context. An einsum
/// of more than two operands has an unknown cost, since that depends on their order.
Shape multiply_matrices(OpContext& context, const Shape& left, const Shape& right, bool transposes_left = false,
                        bool transposes_right = false);
Shape multiply_by_equation(OpContext& context, std::string_view equation, std::span<const TensorFact> operands);

/// How a window moves along one axis. Valid padding is the default.
struct WindowAxis {
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  bool is_same = false;  ///< The padding is whatever makes the size depend on the stride alone.
  int64_t before = 0;
  int64_t after = 0;
  bool rounds_up = false;  ///< A last window may reach past the end, if it starts before the padding there.
};

int64_t windowed_size(int64_t size, const WindowAxis& axis);
/// The size that a transposed convolution gives.
int64_t unwindowed_size(int64_t size, const WindowAxis& axis, int64_t output_padding = 0);
/// Every element of the kernel is used once at each place of `image`, which is the output of a convolution of any
/// grouping, or the input of a transposed one.
void contract_convolution(OpContext& context, const Shape& image, int64_t channel_axis, const Shape& kernel);

/// Makes `known` true of `other` as well. Returns whether that changed it.
bool relax(TensorFact& known, const TensorFact& other);
/// The rule of an If whose first input is the condition, and whose others go to both branches.
void flow_through_branches(OpContext& context);

}  // namespace tracescope::inline formats
