// What TensorFlow's products mean, and what they multiply. As a rule that is the elements of the result times the terms
// of each.

#include "formats/graph/ops/dialect_tables.h"
#include "formats/graph/ops/sizes.h"
#include "formats/graph/ops/tensorflow_layers.h"

namespace tracescope::inline formats {
namespace {

/// A filter ends with the channels of one group and the output's channels, or for a depthwise one its multiplier.
int64_t terms_in_filter(const Shape& filter, const OpContext& context) {
  const int outer_axes = context.meaning.op_class == OpClass::kDepthwiseConv ? 2 : 1;
  int64_t terms = filter.has_rank() ? 1 : kNone;
  for (int axis = 0; axis < filter.rank() - outer_axes; ++axis) terms = size_product({terms, filter.dim(axis)});
  return terms;
}

/// Keras stores each kind of filter as TensorFlow takes it.
void describe_convolution(OpContext& context, size_t input) {
  OpMeaning& meaning = context.meaning;
  const Shape& filter = context.shape(input);
  const bool is_depthwise = meaning.op_class == OpClass::kDepthwiseConv;
  meaning.operands = {{input, is_depthwise ? WeightRole::kDepthwiseKernel : WeightRole::kKernel}};
  meaning.strides = spatial_sizes(context, "strides");
  meaning.dilations = spatial_sizes(context, "dilations");
  if (filter.rank() < 3 || !filter.is_fully_defined()) return;
  meaning.window.assign(filter.dims().begin(), filter.dims().end() - 2);
  if (!is_depthwise) meaning.units = filter.dim(meaning.op_class == OpClass::kConvTranspose ? -2 : -1);
  const int64_t channels = context.shape(0).dim(context.text("data_format").starts_with("NC") ? 1 : -1);
  const int64_t groups = size_quotient(channels, filter.dim(-2));
  if (meaning.op_class == OpClass::kConv && groups > 1) meaning.groups = groups;
}

/// A kernel in Keras's order has its inputs first, as the right operand has.
void describe_product(OpContext& context, bool is_left_transposed, bool is_right_transposed) {
  const bool is_right = context.input(1).is_weight;
  if (!is_right && !context.input(0).is_weight) return;
  const size_t input = is_right ? 1 : 0;
  const bool is_turned = is_right ? is_right_transposed : !is_left_transposed;
  context.meaning.operands = {{input, WeightRole::kKernel, is_turned ? Dims{1, 0} : Dims()}};
  context.meaning.units = std::max<int64_t>(context.shape(input).dim(is_turned ? -2 : -1), 0);
}

template <size_t kFilter>
void count_convolution(OpContext& context) {
  describe_convolution(context, kFilter);
  context.contract({context.output().type.shape.element_count(), terms_in_filter(context.shape(kFilter), context)});
}

void count_filter_gradient(OpContext& context) {
  context.contract({context.shape(2).element_count(), terms_in_filter(context.output().type.shape, context)});
}

void count_input_gradient(OpContext& context) {
  describe_convolution(context, 1);
  context.contract({context.shape(2).element_count(), terms_in_filter(context.shape(1), context)});
}

void count_matrix_product(OpContext& context) {
  const auto is_set = [&](std::string_view one, std::string_view other) {
    return context.integer(one, 0) != 0 || context.integer(other, 0) != 0;
  };
  describe_product(context, is_set("transpose_a", "adj_x"), is_set("transpose_b", "adj_y"));
  int64_t terms = context.shape(1).dim(is_set("transpose_b", "adj_y") ? -1 : -2);
  if (terms == kNone) terms = context.shape(0).dim(is_set("transpose_a", "adj_x") ? -2 : -1);
  context.contract({context.output().type.shape.element_count(), terms});
}

void count_einsum(OpContext& context) {
  const std::string_view equation = context.text("equation");
  const size_t arrow = equation.find("->");
  const size_t comma = equation.find(',');
  if (arrow == std::string_view::npos) return context.doubt_products();
  // With one operand it only sums and transposes.
  if (comma > arrow) return;
  const std::string_view left = equation.substr(0, comma);
  const std::string_view right = equation.substr(comma + 1, arrow - comma - 1);
  const auto ends_summed = [&](std::string_view labels) {
    return labels.size() == 2 && equation.find(labels.back(), arrow) == std::string_view::npos;
  };
  describe_product(context, !ends_summed(left), ends_summed(right));
  // A label after an ellipsis counts from the end.
  const auto size_of = [&](size_t operand, std::string_view labels, char label) {
    const auto axis = static_cast<int64_t>(labels.find(label));
    return context.shape(operand).dim(labels.find('.') < labels.find(label) ? axis - std::ssize(labels) : axis);
  };
  int64_t terms = 1;
  for (char label = 'A'; label <= 'z'; ++label) {
    const auto is_in = [label](std::string_view labels) { return labels.find(label) != std::string_view::npos; };
    if (is_in(left) && is_in(right) && !is_in(equation.substr(arrow)))
      terms = size_product({terms, std::max(size_of(1, right, label), size_of(0, left, label))});
  }
  context.contract({context.output().type.shape.element_count(), terms});
}

}  // namespace

void list_tensorflow_products(OpTable& table) {
  list_tensorflow_layers(table);
  table.add(OpClass::kMatMul, count_matrix_product,
            "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 SparseMatMul QuantizedMatMul _FusedMatMul _MklMatMul "
            "_MklBatchMatMul _MklBatchMatMulV2 _MklFusedBatchMatMulV2 _MklNativeFusedMatMul");
  table.add(OpClass::kMatMul, count_einsum, "Einsum XlaEinsum _MklEinsum");
  table.add(OpClass::kConv, count_convolution<1>,
            "Conv Conv2D Conv3D QuantizedConv2D _FusedConv2D _MklNativeConv2D _MklNativeConv3D _MklNativeFusedConv2D "
            "_MklNativeConv2DWithBias _MklNativePadWithConv2D _MklNativePadWithFusedConv2D");
  table.add(OpClass::kConv, count_convolution<2>, "FusedPadConv2D");
  table.add(OpClass::kConv, count_convolution<3>, "FusedResizeAndPadConv2D");
  table.add(OpClass::kConv, count_filter_gradient, "Conv2DBackpropFilter Conv3DBackpropFilterV2");
  table.add(OpClass::kConvTranspose, count_input_gradient, "Conv2DBackpropInput Conv3DBackpropInputV2");
  table.add(OpClass::kDepthwiseConv, count_convolution<1>, "DepthwiseConv2dNative _FusedDepthwiseConv2dNative");
  table.add(OpClass::kDepthwiseConv, count_filter_gradient, "DepthwiseConv2dNativeBackpropFilter");
  table.add(OpClass::kDepthwiseConv, count_input_gradient, "DepthwiseConv2dNativeBackpropInput");
  // These multiply, and have no rule that says how much.
  table.add(OpClass::kMatMul, nullptr,
            "SparseTensorDenseMatMul SparseMatrixMatMul SparseMatrixSparseMatMul TridiagonalMatMul XlaDot XlaDotV2");
  table.add(OpClass::kConv, nullptr, "XlaConv XlaConvV2");
  table.add(OpClass::kRecurrent, nullptr,
            "BlockLSTM BlockLSTMV2 LSTMBlockCell GRUBlockCell CudnnRNN CudnnRNNV2 CudnnRNNV3");
}

}  // namespace tracescope::inline formats
