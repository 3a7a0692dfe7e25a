// TensorFlow Lite's products, windows and recurrent ops. Images have their channels last.

#include "formats/graph/ops/hlo_ops.h"
#include "formats/graph/ops/tflite_ops.h"

namespace tracescope::lite {
namespace {

using enum WeightRole;

/// Notes the window in the op's meaning, and gives the sizes of `image` after it.
Shape slide(OpContext& context, const Shape& image, const Dims& window, int64_t channels) {
  constexpr std::string_view kAxes = "dhw";
  note_activation(context);
  context.meaning.window = window;
  Dims dims = {image.dim(0)};
  for (size_t axis = 0; axis < window.size(); ++axis) {
    const std::string letter(1, kAxes[kAxes.size() - window.size() + axis]);
    const WindowAxis along{window[axis], context.integer("stride_" + letter, 1),
                           context.integer("dilation_" + letter + "_factor", 1), context.text("padding") == "SAME"};
    context.meaning.strides.push_back(along.stride);
    context.meaning.dilations.push_back(along.dilation);
    dims.push_back(windowed_size(image.dim(static_cast<int64_t>(axis) + 1), along));
  }
  dims.push_back(channels);
  return dims;
}

void convolve(OpContext& context, const Dims& window, int64_t filters) {
  context.meaning.units = filters;
  context.give(slide(context, context.shape(), window, filters));
  contract_convolution(context, context.output().type.shape, -1, context.shape(1));
}

void conv_2d(OpContext& context) {
  const Shape& filter = context.shape(1);
  context.meaning.operands = {{1, kKernel, {1, 2, 3, 0}}, {2, kBias}};
  context.meaning.groups = std::max<int64_t>(size_quotient(context.shape().dim(-1), filter.dim(3)), 1);
  convolve(context, {filter.dim(1), filter.dim(2)}, filter.dim(0));
  OpContext::require(context.shape().dim(-1) <= 0 || filter.dim(3) <= 0 || context.shape().dim(-1) % filter.dim(3) == 0,
                     "its input's channels do not fit its filter");
}

void depthwise_conv_2d(OpContext& context) {
  context.meaning.operands = {{1, kDepthwiseKernel}, {2, kBias}};
  convolve(context, {context.shape(1).dim(1), context.shape(1).dim(2)}, context.shape(1).dim(3));
}

void conv_3d(OpContext& context) {
  const Shape& filter = context.shape(1);
  context.meaning.operands = {{1, kKernel}, {2, kBias}};
  convolve(context, {filter.dim(0), filter.dim(1), filter.dim(2)}, filter.dim(4));
}

/// The operands are the result's sizes, the filter, the image and the bias.
void transpose_conv(OpContext& context) {
  const Shape& filter = context.shape(1);
  const bool is_flat = context.op == "TRANSPOSE_CONV";
  context.meaning.operands = {{1, kKernel, is_flat ? Dims{1, 2, 0, 3} : Dims()}, {3, kBias}};
  context.meaning.units = filter.dim(is_flat ? 0 : 3);
  slide(context, context.shape(2), is_flat ? dims_between(filter, 1, 3) : dims_between(filter, 0, 3), kNone);
  context.give(with_size(shape_from(context.input(0)), -1, context.meaning.units));
  contract_convolution(context, context.shape(2), -1, filter);
}

void pool(OpContext& context) {
  context.meaning.variant = context.op == "MAX_POOL_2D" ? "max" : context.op == "L2_POOL_2D" ? "L2" : "average";
  const Dims window = {context.integer("filter_height", kNone), context.integer("filter_width", kNone)};
  context.give(slide(context, context.shape(), window, context.shape().dim(3)));
}

/// An input of any shape is cut into rows as long as the kernel's.
void fully_connected(OpContext& context) {
  note_activation(context);
  context.meaning.operands = {{1, kKernel, {1, 0}}, {2, kBias}};
  const int64_t units = context.meaning.units = context.shape(1).dim(0);
  const int64_t depth = context.shape(1).dim(1);
  const int64_t count = context.shape().element_count();
  OpContext::require(count < 0 || depth <= 0 || count % depth == 0, "its input does not fit its kernel");
  context.give(context.integer("keep_num_dims", 0) != 0 ? with_size(context.shape(), -1, units)
                                                        : Shape{size_quotient(count, depth), units});
  context.contract({context.output().type.shape.element_count(), depth});
}

void batch_matmul(OpContext& context) {
  const bool transposes = context.integer("adj_y", 0) != 0;
  if (context.input(1).is_weight) {
    context.meaning.operands = {{1, kKernel, transposes && context.shape(1).rank() == 2 ? Dims{1, 0} : Dims()}};
    context.meaning.units = context.shape(1).dim(transposes ? -2 : -1);
  }
  context.give(
      multiply_matrices(context, context.shape(0), context.shape(1), context.integer("adj_x", 0) != 0, transposes));
}

/// Gives a run of operands their role. Each matrix among them is used once for each step of each example.
void use_at_each_step(OpContext& context, size_t first, size_t count, WeightRole role) {
  const int64_t steps = with_size(context.shape(), -1, 1).element_count();
  const bool is_matrix = role == kKernel || role == kRecurrentKernel;
  for (size_t input = first; input < first + count; ++input) {
    if (!context.input(input).is_given) continue;
    const bool has_one_axis = context.shape(input).rank() == 1;
    context.meaning.operands.push_back({input, role, is_matrix && !has_one_axis ? Dims{1, 0} : Dims()});
    if (is_matrix && !has_one_axis) context.contract({steps, context.shape(input).element_count()});
  }
}

/// Its gates come in Keras's order. Returns the size of its output.
int64_t lstm_direction(OpContext& context, size_t first) {
  context.meaning.variant = "LSTM";
  context.meaning.units = context.shape(first + 3).dim(0);
  use_at_each_step(context, first, 4, kKernel);
  use_at_each_step(context, first + 4, 4, kRecurrentKernel);
  use_at_each_step(context, first + 8, 3, kOther);
  use_at_each_step(context, first + 11, 4, kBias);
  // The projection.
  use_at_each_step(context, first + 15, 1, kKernel);
  use_at_each_step(context, first + 16, 1, kBias);
  return context.shape(first + 7).dim(-1);
}

int64_t rnn_direction(OpContext& context, size_t first) {
  context.meaning.variant = "SimpleRNN";
  use_at_each_step(context, first, 1, kKernel);
  use_at_each_step(context, first + 1, 1, kRecurrentKernel);
  use_at_each_step(context, first + 2, 1, kBias);
  return context.meaning.units = context.shape(first).dim(0);
}

void give_sequences(OpContext& context, int64_t forward, int64_t backward = kNone) {
  note_activation(context);
  const bool merges = context.integer("merge_outputs", 0) != 0;
  context.give(with_size(context.shape(), -1, merges ? size_sum({forward, backward}) : forward));
  context.give(with_size(context.shape(), -1, backward), 1);
}

void lstm(OpContext& context) {
  constexpr size_t kOperandsOfBasicKernel = 5;
  if (context.inputs.size() == kOperandsOfBasicKernel) {
    context.meaning.variant = "LSTM";
    use_at_each_step(context, 2, 1, kKernel);
    use_at_each_step(context, 3, 1, kBias);
    return give_sequences(context, context.shape(1).dim(-1), context.shape(4).dim(-1));
  }
  give_sequences(context, lstm_direction(context, 1));
  use_at_each_step(context, 20, 4, kScale);
}

void bidirectional_lstm(OpContext& context) {
  const int64_t forward = lstm_direction(context, 1);
  give_sequences(context, forward, lstm_direction(context, 18));
  // These are for an auxiliary input.
  use_at_each_step(context, 40, 8, kKernel);
}

void bidirectional_rnn(OpContext& context) {
  const int64_t forward = rnn_direction(context, 1);
  give_sequences(context, forward, rnn_direction(context, 5));
  use_at_each_step(context, 10, 2, kKernel);
}

void svdf(OpContext& context) {
  context.meaning.variant = "SVDF";
  context.meaning.units = size_quotient(context.shape(1).dim(0), context.integer("rank", 1));
  use_at_each_step(context, 1, 1, kKernel);
  use_at_each_step(context, 2, 1, kRecurrentKernel);
  use_at_each_step(context, 3, 1, kBias);
  give_sequences(context, context.meaning.units);
}

}  // namespace

void list_layers(OpTable& table) {
  using enum OpClass;
  table.add(kConv, conv_2d, "CONV_2D");
  table.add(kConv, conv_3d, "CONV_3D");
  table.add(kConv, xla::convolution, "STABLEHLO_CONVOLUTION");
  table.add(kDepthwiseConv, depthwise_conv_2d, "DEPTHWISE_CONV_2D");
  table.add(kConvTranspose, transpose_conv, "TRANSPOSE_CONV CONV_3D_TRANSPOSE");
  table.add(kPooling, pool, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D");
  table.add(kDense, fully_connected, "FULLY_CONNECTED");
  table.add(kMatMul, batch_matmul, "BATCH_MATMUL");
  table.add(kMatMul, xla::dot, "STABLEHLO_DOT_GENERAL");
  table.add(kRecurrent, lstm, "LSTM UNIDIRECTIONAL_SEQUENCE_LSTM");
  table.add(kRecurrent, bidirectional_lstm, "BIDIRECTIONAL_SEQUENCE_LSTM");
  table.add(
      kRecurrent, [](OpContext& context) { give_sequences(context, rnn_direction(context, 1)); },
      "RNN UNIDIRECTIONAL_SEQUENCE_RNN");
  table.add(kRecurrent, bidirectional_rnn, "BIDIRECTIONAL_SEQUENCE_RNN");
  table.add(kRecurrent, svdf, "SVDF");
}

}  // namespace tracescope::lite
