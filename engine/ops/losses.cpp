// Cross-entropies and the L2 loss.

#include <cmath>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/reducers.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos dense_shape(const ShapeContext& context) {
  const Shape shape = broadcast_shapes(context.with_rank(0, 2), context.with_rank(1, 2));
  return {Shape{shape.dim(0)}, shape};
}

ValueInfos sparse_shape(const ShapeContext& context) {
  const Shape logits = context.with_rank(0, 2);
  const int64_t rows = merge_dims(logits.dim(0), context.with_rank(1, 1).dim(0));
  return {Shape{rows}, Shape{rows, logits.dim(1)}};
}

/// Gives each row's loss, and that loss's gradient.
Arrays cross_entropy(const KernelContext& context, const Array& logits, const Array& labels) {
  Array losses = context.allocate(0);
  Array slopes = context.allocate(1);
  const int64_t classes = slopes.dims()[1];
  const bool is_sparse = is_integer(context.inputs[1].dtype());
  visit_declared_float(context, [&]<typename T>() {
    for (int64_t start = 0; start < slopes.size(); start += classes) {
      const auto row = logits.elements<Held<T>>().subspan(start, classes);
      const auto exponentials = slopes.elements<Held<T>>().subspan(start, classes);
      const auto shifted = [&, peak = *std::ranges::max_element(row)](int64_t index) { return T(row[index] - peak); };
      reducers::Total<reducers::Sum, T> total;
      for (int64_t index = 0; index < classes; ++index) {
        exponentials[index] = std::exp(as_held(shifted(index)));
        total.add(T(exponentials[index]));
      }
      const T divisor = total.value();
      const T logarithm = T(std::log(as_held(divisor)));
      reducers::Total<reducers::Sum, T> loss;
      for (int64_t index = 0; index < classes; ++index) {
        const Held<T> label = labels.elements<Held<T>>()[start + index];
        if (label != 0 || !is_sparse) loss.add(T(label) * (logarithm - shifted(index)));
        slopes.elements<Held<T>>()[start + index] = as_held(T(exponentials[index]) / divisor) - label;
      }
      losses.elements<Held<T>>()[start / classes] = as_held(loss.value());
    }
  });
  return {losses, slopes};
}

Arrays dense_kernel(const KernelContext& context) {
  const auto widened = [&](const Array& x) {
    return extract_box(x, broadcast_view(x.dims(), 2), context.output_dims(1));
  };
  return cross_entropy(context, widened(context.inputs[0]), widened(context.inputs[1]));
}

Arrays sparse_kernel(const KernelContext& context) {
  const Array& logits = context.inputs[0];
  const int64_t classes = logits.dims()[1];
  Array labels(DType::kBool, logits.shape());
  for (int64_t row = 0; const int64_t label : context.inputs[1].to_integers()) {
    require(label >= 0 && label < classes, "the label {} is outside the valid range [0, {})", label, classes);
    labels.elements<bool>()[row++ * classes + label] = true;
  }
  return cross_entropy(context, logits, labels.converted(logits.dtype()));
}

Tensor by_row(const Tensor& factors, const Tensor& matrix) { return op("ExpandDims", {factors, -1}) * matrix; }

Tensor logits_gradient(const GradientContext& context) {
  Tensor gradient = by_row(context.gradient(), context.outputs[1]);
  const Tensor& of_slopes = context.gradients[1];
  if (!of_slopes.exists()) return gradient;
  const Tensor probabilities = op("Softmax", {context.inputs[0]});
  const Tensor rows = op("ExpandDims", {of_slopes, 1});
  const Tensor expected = matmul(rows, op("ExpandDims", {probabilities, 2}));
  return gradient + (of_slopes - op("Squeeze", {expected}, Attrs().set("squeeze_dims", Dims{1}))) * probabilities;
}

Tensors dense_gradient(const GradientContext& context) {
  return {logits_gradient(context), by_row(context.gradient(), -op("LogSoftmax", {context.inputs[0]}))};
}

Arrays l2_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_declared_float(context, [&]<typename T>() {
    reducers::Total<reducers::Sum, T> total;
    // A square can overflow though its half would not.
    for (const Held<T> value : context.inputs[0].elements<Held<T>>()) total.add(T(value * value) * T(0.5));
    result.elements<Held<T>>()[0] = as_held(total.value());
  });
  return {result};
}

/// A matrix with one row of classes for each position along the other axes.
Tensor as_rows(const Tensor& x) {
  const Tensor rank = rank_of(x);
  const Tensor classes = op("Slice", {shape_of(x), Operand::list({op("Sub", {rank, 1})}), Dims{1}});
  Tensor rows = reshape(x, concat({Dims{-1}, classes}, 0));
  const Shape shape = x.shape();
  const int64_t count = shape.rank() > 0 ? count_between(shape.dims(), 0, shape.rank() - 1) : kNone;
  if (count != kNone) rows.refine_shape({count, shape.dim(-1)});
  return rows;
}

Shape without_classes(const Shape& logits) {
  if (logits.rank() == 0) fail(ErrorKind::kValue, "The logits must have at least one axis");
  return logits.has_rank() ? Shape(dims_between(logits.dims(), 0, logits.rank() - 1)) : logits;
}

}  // namespace

void register_loss_ops(OpRegistry& ops) {
  ops["SoftmaxCrossEntropyWithLogits"] = {dense_shape, dense_kernel, dense_gradient};
  ops["SparseSoftmaxCrossEntropyWithLogits"] = {
      sparse_shape, sparse_kernel, [](const GradientContext& context) { return Tensors{logits_gradient(context)}; }};
  ops["L2Loss"] = {scalar_output, l2_kernel,
                   [](const GradientContext& context) { return Tensors{context.inputs[0] * context.gradient()}; }};
}

Tensor softmax_cross_entropy(const Operand& labels, const Operand& logits, Name name) {
  const NameScope scope(name, "softmax_cross_entropy_with_logits");
  const Tensor scores = convert(logits, {.name = "logits"});
  const Tensor targets = cast(convert(labels, {.name = "labels"}), scores.dtype());
  const Tensor rank = rank_of(scores);
  const Tensor dims = shape_of(scores);
  const Tensor losses = op("SoftmaxCrossEntropyWithLogits", {as_rows(scores), as_rows(targets)}, {}, scope.name());
  Tensor result = reshape(losses, op("Slice", {dims, Dims{0}, Operand::list({op("Sub", {rank, 1})})}));
  result.refine_shape(without_classes(scores.shape()));
  return result;
}

Tensor sparse_softmax_cross_entropy(const Operand& labels, const Operand& logits, Name name) {
  constexpr std::string_view kOp = "SparseSoftmaxCrossEntropyWithLogits";
  const NameScope scope(name, kOp);
  const Tensor classes = convert(labels);
  const Tensor scores = convert(logits);
  const Tensor dims = shape_of(classes);
  if (!without_classes(scores.shape()).merged_with(classes.shape())) {
    fail(ErrorKind::kValue, "The labels' shape {} must be that of the logits, {}, without its last axis",
         classes.shape().to_string(), scores.shape().to_string());
  }
  if (scores.shape().rank() == 2) return op(kOp, {scores, classes}, {}, name);
  const Tensor score_dims = shape_of(scores);
  const Tensor rows = reshape(scores, Operand::list({-1, element(score_dims, rank_of(scores) - 1)}));
  Tensor result = reshape(op(kOp, {rows, reshape(classes, Dims{-1})}, {}, name), dims);
  result.refine_shape(classes.shape());
  return result;
}

/// max(x, 0) - x z + log(1 + exp(-|x|)), spelt with selections so that the gradient is right at zero.
Tensor sigmoid_cross_entropy(const Operand& labels, const Operand& logits, Name name) {
  const NameScope scope(name, "logistic_loss");
  const Tensor x = convert(logits, {.name = "logits"});
  const Tensor targets = convert(labels, {.name = "labels"});
  if (!x.shape().merged_with(targets.shape())) {
    fail(ErrorKind::kValue, "The logits and labels must have one shape, not {} and {}", x.shape().to_string(),
         targets.shape().to_string());
  }
  const Tensor none = zeros_like(x);
  const Tensor is_positive = op("GreaterEqual", {x, none});
  const Tensor positive_part = op("Select", {is_positive, x, none});
  const Tensor negative_size = op("Select", {is_positive, -x, x});
  const Tensor linear = positive_part - x * targets;
  return add(linear, op("Log1p", {op("Exp", {negative_size})}), scope.name());
}

}  // namespace tracescope::inline engine
