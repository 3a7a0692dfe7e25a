#include "formats/graph/onnx_defaults.h"

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::inline formats {
namespace {

struct Default {
  std::string_view name;
  AttrValue value;       ///< A list has the one element that all of its elements default to.
  std::string_view ops;  ///< With spaces between them.
};

using namespace std::string_literals;
constexpr int64_t kZero = 0;
constexpr int64_t kOne = 1;
constexpr std::string_view kWindows = "AveragePool Conv ConvInteger ConvTranspose FusedConv LpPool MaxPool QLinearConv";
constexpr std::string_view kReductions =
    "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare";

const std::vector<Default> kDefaults = {
    {"align_corners", kZero, "AffineGrid GridSample"},
    {"allowzero", kZero, "Reshape"},
    {"alpha", 0.01F, "LeakyRelu"},
    {"alpha", 0.2F, "HardSigmoid"},
    {"alpha", 1.0F, "Celu Elu FusedGemm Gemm Swish ThresholdedRelu"},
    {"alpha", 1e-4F, "LRN"},
    {"alpha", 1.67326319F, "Selu"},
    {"antialias", kZero, "Resize"},
    {"approximate", "none"s, "Gelu"},
    {"auto_pad", "NOTSET"s, kWindows},
    {"axis", -kOne, "LayerNormalization LpNormalization OneHot RMSNormalization TopK"},
    {"axis", kZero, "ArgMax ArgMin Gather GatherElements Scatter ScatterElements Split SplitToSequence"},
    {"axis", kOne, "DequantizeLinear Flatten QuantizeLinear"},
    {"batch_axis", kOne, "ReverseSequence"},
    {"batch_dims", kZero, "GatherND"},
    {"beta", 0.5F, "HardSigmoid"},
    {"beta", 0.75F, "LRN"},
    {"beta", 1.0F, "FusedGemm Gemm"},
    {"bias", 0.0F, "Shrink"},
    {"bias", 1.0F, "LRN"},
    {"block_size", kZero, "DequantizeLinear QuantizeLinear"},
    {"ceil_mode", kZero, "AveragePool LpPool MaxPool"},
    {"center_point_box", kZero, "NonMaxSuppression"},
    {"coordinate_transformation_mode", "half_pixel"s, "Resize"},
    {"count_include_pad", kZero, "AveragePool"},
    {"cubic_coeff_a", -0.75F, "Resize"},
    {"detect_negative", kOne, "IsInf"},
    {"detect_positive", kOne, "IsInf"},
    {"dilations", std::vector{kOne}, kWindows},
    {"direction", "forward"s, "GRU LSTM RNN"},
    {"dtype", kOne, "RandomNormal RandomUniform"},
    {"epsilon", 1e-5F,
     "BatchNormalization GroupNormalization InstanceNormalization LayerNormalization RMSNormalization"},
    {"exclude_outside", kZero, "Resize"},
    {"exclusive", kZero, "CumSum"},
    {"extrapolation_value", 0.0F, "Resize"},
    {"fmod", kZero, "Mod"},
    {"gamma", 1.05070102F, "Selu"},
    {"group", kOne, "Conv ConvInteger ConvTranspose DeformConv FusedConv QLinearConv"},
    {"high", 1.0F, "RandomUniform RandomUniformLike"},
    {"input_forget", kZero, "LSTM"},
    {"interleaved", kZero, "RotaryEmbedding"},
    {"is_causal", kZero, "Attention"},
    {"k", kZero, "EyeLike"},
    {"keep_aspect_ratio_policy", "stretch"s, "Resize"},
    {"keepdims", kOne, kReductions},
    {"lambd", 0.5F, "Shrink"},
    {"largest", kOne, "TopK"},
    {"layout", kZero, "GRU LSTM RNN"},
    {"linear_before_reset", kZero, "GRU"},
    {"low", 0.0F, "RandomUniform RandomUniformLike"},
    {"mean", 0.0F, "RandomNormal RandomNormalLike"},
    {"mode", "DCR"s, "DepthToSpace"},
    {"mode", "avg"s, "RoiAlign"},
    {"mode", "constant"s, "Pad"},
    {"mode", "nearest"s, "Resize Upsample"},
    {"momentum", 0.9F, "BatchNormalization"},
    {"nearest_mode", "round_prefer_floor"s, "Resize"},
    {"new_axis", kZero, "ConcatFromSequence"},
    {"noop_with_empty_axes", kZero, kReductions},
    {"output_dtype", kZero, "DequantizeLinear QuantizeLinear"},
    {"output_height", kOne, "RoiAlign"},
    {"output_padding", std::vector{kZero}, "ConvTranspose"},
    {"output_width", kOne, "RoiAlign"},
    {"p", int64_t{2}, "GlobalLpPool LpNormalization LpPool"},
    {"padding_mode", "zeros"s, "GridSample"},
    {"pads", std::vector{kZero}, kWindows},
    {"precision", kZero, "QuantizeLinear"},
    {"ratio", 0.5F, "Dropout"},
    {"reduction", "mean"s, "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss"},
    {"reduction", "none"s, "ScatterElements ScatterND"},
    {"reverse", kZero, "CumSum"},
    {"round_mode", "up"s, "Cast CastLike"},
    {"sampling_ratio", kZero, "RoiAlign"},
    {"saturate", kOne, "Cast CastLike QuantizeLinear"},
    {"scale", 1.0F, "RandomNormal RandomNormalLike"},
    {"select_last_index", kZero, "ArgMax ArgMin"},
    {"sorted", kOne, "TopK Unique"},
    {"spatial", kOne, "BatchNormalization"},
    {"spatial_scale", 1.0F, "MaxRoiPool RoiAlign"},
    {"start", kZero, "Shape"},
    {"stash_type", kOne, "GroupNormalization LayerNormalization RMSNormalization"},
    {"storage_order", kZero, "MaxPool"},
    {"strides", std::vector{kOne}, kWindows},
    {"time_axis", kZero, "ReverseSequence"},
    {"training_mode", kZero, "BatchNormalization"},
    {"transA", kZero, "FusedGemm Gemm"},
    {"transB", kZero, "FusedGemm Gemm"},
    {"upper", kOne, "Trilu"},
    {"value", 0.0F, "Pad"},
};

}  // namespace

void fill_onnx_defaults(std::string_view op, Attrs& attrs, const Attrs& other) {
  const std::string word = fmt::format(" {} ", op);
  for (const auto& [name, value, ops] : kDefaults) {
    if (other.find(name) == nullptr || attrs.find(name) != nullptr ||
        fmt::format(" {} ", ops).find(word) == std::string::npos)
      continue;
    const auto* list = std::get_if<std::vector<int64_t>>(&value);
    attrs.set(name, list != nullptr ? AttrValue(std::vector(other.list<int64_t>(name).size(), list->front())) : value);
  }
  // Opset 13 changed the default axis of Softmax, LogSoftmax and Hardmax.
  const auto* opset = attrs.find_as<int64_t>(onnx_rules::kOpsetAttr);
  if (opset != nullptr && op.ends_with("max") && attrs.find("axis") == nullptr)
    attrs.set("axis", int64_t{*opset < 13 ? 1 : -1});
}

}  // namespace tracescope::inline formats
