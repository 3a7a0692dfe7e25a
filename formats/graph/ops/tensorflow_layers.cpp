#include "formats/graph/ops/tensorflow_layers.h"

#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

void describe_pooling(OpContext& context) {
  context.meaning.variant = context.op.starts_with("Max") ? "max" : "average";
  context.meaning.window = spatial_sizes(context, "ksize");
  context.meaning.strides = spatial_sizes(context, "strides");
}

void describe_activation(OpContext& context) {
  std::string& name = context.meaning.activation = lowercased(context.op);
  if (context.op == "LeakyRelu") name = "leaky_relu";
  if (context.op == "LogSoftmax") name = "log_softmax";
}

/// Keras 2 normalises a layer with this op too, and then gives it no weights.
void describe_batch_normalization(OpContext& context) {
  const bool has_weights = std::ranges::any_of(context.inputs, &TensorFact::is_weight);
  context.meaning.variant = has_weights ? "batch" : "layer";
  const auto* epsilon = context.attrs.find_as<float>("epsilon");
  context.meaning.epsilon = epsilon != nullptr ? *epsilon : 1e-4;
  context.meaning.operands = {
      {1, WeightRole::kScale}, {2, WeightRole::kOffset}, {3, WeightRole::kMean}, {4, WeightRole::kVariance}};
}

void describe_bias(OpContext& context) { context.meaning.operands = {{1, WeightRole::kBias}}; }

void describe_gather(OpContext& context) {
  if (!context.input(0).is_weight) return;
  context.meaning.op_class = OpClass::kEmbedding;
  context.meaning.operands = {{0, WeightRole::kEmbeddings}};
  context.meaning.units = std::max<int64_t>(context.shape(0).dim(-1), 0);
}

}  // namespace

Dims spatial_sizes(const OpContext& context, std::string_view attribute) {
  const Dims sizes = context.attrs.list<int64_t>(attribute);
  if (sizes.size() < 3) return {};
  const int first = context.text("data_format").starts_with("NC") ? 2 : 1;
  return {sizes.begin() + first, sizes.end() - 2 + first};
}

void list_tensorflow_layers(OpTable& table) {
  table.add(OpClass::kPooling, describe_pooling, "AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolWithArgmax");
  table.add(OpClass::kActivation, describe_activation,
            "Elu LeakyRelu LogSoftmax Relu Relu6 Selu Sigmoid Softmax Softplus Softsign Tanh");
  table.add(OpClass::kNormalization, describe_batch_normalization, "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3");
  table.add(OpClass::kArithmetic, describe_bias, "BiasAdd BiasAddV1");
  table.add(OpClass::kIndexing, describe_gather, "Gather GatherV2 ResourceGather");
}

}  // namespace tracescope::inline formats
