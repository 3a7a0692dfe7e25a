#include "formats/onnx/onnx_uses.h"

#include <array>

#include "formats/graph/ops/sizes.h"
#include "formats/graph/scope_names.h"
#include "formats/onnx/onnx_elements.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

/// A letter for each input of the op: `d` for data and `s` for a setting. The last holds for all further ones.
std::string_view input_kinds(std::string_view op) {
  static const auto table = [] {
    const std::initializer_list<std::pair<std::string_view, std::string_view>> rows = {
        {"s", "ConstantOfShape OneHot Range"},
        {"ds",
         "Clip Compress DequantizeLinear Dropout Expand Gather GatherBlockQuantized GatherElements GatherND Pad Pow "
         "QuantizeLinear QLinearAveragePool QLinearGlobalAveragePool QLinearLeakyRelu QLinearReduceMean QLinearSigmoid "
         "QLinearSoftmax Reshape Resize RotaryEmbedding Slice Split Squeeze Tile TopK Unsqueeze Upsample"},
        {"dds", "ConvInteger MatMulInteger MatMulBnb4 NonMaxSuppression"},
        {"dsd", "Scatter ScatterElements ScatterND"},
        {"dssds", "QLinearAdd QLinearMatMul QLinearMul"},
        {"dssdssssd", "QLinearConv QLinearConvTranspose"},
        {"dssdssds", "QGemm"},
        {"sdssds", "QLinearWhere"},
        {"ddssd", "DynamicQuantizeMatMul"},
        {"ddssssd", "MatMulIntegerToFloat"},
        {"ddsssd", "MatMulNBits"},
        {"ddds", "QAttention"},
        {"ddddsssds", "LSTM GRU RNN DynamicQuantizeLSTM"},
        {"ssddddds", "QEmbedLayerNormalization"},
        {"dddddssssssd", "GroupQueryAttention"}};
    std::unordered_map<std::string_view, std::string_view> by_op;
    for (const auto& [kinds, ops] : rows) {
      for (const std::string_view each : split(ops, ' ')) by_op.emplace(each, kinds);
    }
    return by_op;
  }();
  const auto found = table.find(op);
  return found != table.end() ? found->second : "d";
}

constexpr size_t kNoOnnxInput = SIZE_MAX;

/// Which inputs of an op hold a quantised tensor and what makes it real.
struct QuantisedOperand {
  std::string_view op;
  size_t values;
  size_t scale;
  size_t zero_point;
  int64_t axis = -1;
  size_t further_scale = kNoOnnxInput;
};

constexpr auto kQuantisedOperands = std::to_array<QuantisedOperand>({{"DequantizeLinear", 0, 1, 2, 1},
                                                                     {"QLinearConv", 3, 4, 5, 0},
                                                                     {"QLinearConv", 8, 4, kNoOnnxInput, 0, 1},
                                                                     {"QLinearConvTranspose", 3, 4, 5, 1},
                                                                     {"QLinearConvTranspose", 8, 4, kNoOnnxInput, 0, 1},
                                                                     {"QLinearMatMul", 0, 1, 2, -2},
                                                                     {"QLinearMatMul", 3, 4, 5},
                                                                     {"QLinearAdd", 0, 1, 2},
                                                                     {"QLinearAdd", 3, 4, 5},
                                                                     {"QLinearMul", 0, 1, 2},
                                                                     {"QLinearMul", 3, 4, 5},
                                                                     {"QGemm", 3, 4, 5},
                                                                     {"QGemm", 6, 4, kNoOnnxInput, -1, 1},
                                                                     {"QAttention", 1, 4, 7},
                                                                     {"ConvInteger", 1, kNoOnnxInput, 3, 0},
                                                                     {"MatMulInteger", 1, kNoOnnxInput, 3},
                                                                     {"MatMulIntegerToFloat", 1, 3, 5},
                                                                     {"MatMulNBits", 1, 2, 3},
                                                                     {"DynamicQuantizeMatMul", 1, 2, 3},
                                                                     {"DynamicQuantizeLSTM", 1, 8, 9, 0},
                                                                     {"DynamicQuantizeLSTM", 2, 10, 11, 0},
                                                                     {"QEmbedLayerNormalization", 2, 8, 13},
                                                                     {"QEmbedLayerNormalization", 3, 9, 14},
                                                                     {"QEmbedLayerNormalization", 4, 10, 15},
                                                                     {"QEmbedLayerNormalization", 5, 11, 16},
                                                                     {"QEmbedLayerNormalization", 6, 12, 17},
                                                                     {"GatherBlockQuantized", 0, 2, 3}});

std::string_view input_name(const OnnxNode& node, size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : "";
}

int64_t integer_attribute(const OnnxNode& node, std::string_view name, int64_t absent) {
  const auto found = std::ranges::find(node.attributes, name, &OnnxAttribute::name);
  const auto* value = found != node.attributes.end() ? std::get_if<int64_t>(&found->value) : nullptr;
  return value != nullptr ? *value : absent;
}

/// Bytes as the rows of unsigned integers that they hold. Each stored row may be longer than `length`.
ForeignTensor unpacked_rows(const ForeignTensor& bytes, int64_t bits, int64_t length) {
  const DType dtype = dtype_from_name("uint" + std::to_string(bits)).value_or(DType::kUInt8);
  const int64_t rows = bytes.type.shape.dim(0);
  return {{dtype, Dims{rows, length}}, [=, read = bytes.read] {
            const Array packed = read();
            const int64_t stored_length = size_quotient(packed.size() * 8 / bits, rows);
            if (packed.dtype() != DType::kUInt8 || stored_length < length)
              throw FormatError("its elements do not fit its shape");
            const Array whole =
                unpack_onnx_elements({dtype, Dims{rows, stored_length}},
                                     Bytes(std::string(static_cast<const char*>(packed.data()), packed.size())));
            Array cut(DType::kUInt8, Dims{rows, length});
            for (int64_t row = 0; row < rows; ++row)
              std::copy_n(whole.elements<uint8_t>().data() + row * stored_length, length,
                          cut.elements<uint8_t>().data() + row * length);
            return cut;
          }};
}

template <typename Number>
std::vector<Number> numbers_in(const ForeignTensor& tensor) {
  const Array values = widened(tensor.read());
  std::vector<Number> numbers(values.size());
  for (int64_t index = 0; index < values.size(); ++index) numbers[index] = static_cast<Number>(values.number_at(index));
  return numbers;
}

}  // namespace

void OnnxUses::note_graph(const OnnxGraph& graph, int depth) {
  require_shallow_onnx(depth);
  for (const OnnxValue& output : graph.outputs) uses_[output.name].as_data = true;
  // Going backwards finds all the uses of an op's outputs before its inputs are judged.
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (const OnnxAttribute& attribute : node->attributes) {
      if (attribute.graph) note_graph(OnnxGraph::read_graph(*attribute.graph), depth + 1);
    }
    note_inputs(*node);
    note_quantisation(*node);
  }
  note_rescaling(graph);
}

bool OnnxUses::is_only_setting(std::string_view name) const {
  const auto found = uses_.find(name);
  return found != uses_.end() && found->second.as_setting && !found->second.as_data;
}

void OnnxUses::note_inputs(const OnnxNode& node) {
  const bool makes_setting = node.outputs.size() == 1 && is_only_setting(node.outputs[0]) &&
                             is_one_of(node.op, {"Add", "Cast", "Ceil", "Concat", "Div", "Expand", "Floor", "Gather",
                                                 "Identity", "Mul", "Reshape", "Slice", "Squeeze", "Sub", "Unsqueeze"});
  const std::string_view kinds = makes_setting ? "s" : input_kinds(node.op);
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const bool is_data = node.op == "QLinearConcat" ? index % 3 == 2 : kinds[std::min(index, kinds.size() - 1)] == 'd';
    Use& use = uses_[node.inputs[index]];
    (is_data ? use.as_data : use.as_setting) = true;
  }
}

void OnnxUses::note_quantisation(const OnnxNode& node) {
  for (const QuantisedOperand& operand : kQuantisedOperands) {
    if (operand.op != node.op) continue;
    Use& use = uses_[input_name(node, operand.values)];
    use.is_quantised = true;
    use.scale = input_name(node, operand.scale);
    use.further_scale = input_name(node, operand.further_scale);
    use.zero_point = input_name(node, operand.zero_point);
    use.axis = integer_attribute(node, "transB", 0) != 0 ? 0 : integer_attribute(node, "axis", operand.axis);
    use.block_size = integer_attribute(node, "block_size", node.op == "GatherBlockQuantized" ? 128 : 0);
    if (node.op == "GatherBlockQuantized") use.axis = integer_attribute(node, "quantize_axis", 1);
    if (node.op == "MatMulNBits" || node.op == "GatherBlockQuantized")
      use.packed_bits = integer_attribute(node, "bits", 4);
    use.row_length = integer_attribute(node, "K", 0);
    // With this input, a row's elements belong to its blocks in an order of their own.
    if (node.op == "MatMulNBits" && !input_name(node, 4).empty()) use.scale = "";
  }
  // A table may be made real after its rows are picked or moved.
  if (node.outputs.size() != 1 || !is_one_of(node.op, {"Gather", "Identity", "Reshape", "Transpose"})) return;
  if (const auto result = uses_.find(node.outputs[0]); result != uses_.end() && result->second.is_quantised) {
    Use moved = result->second;
    if (node.op != "Identity") moved.axis = std::numeric_limits<int64_t>::max();
    uses_[input_name(node, 0)] = moved;
  }
}

/// Dynamic quantisation casts an integer product to floats, and multiplies it by the product of its operands' scales.
void OnnxUses::note_rescaling(const OnnxGraph& graph) {
  std::unordered_map<std::string_view, const OnnxNode*> makers;
  for (const OnnxNode& node : graph.nodes) {
    if (node.outputs.empty() || !is_one_of(node.op, {"Mul", "Cast", "MatMulInteger", "ConvInteger"})) continue;
    makers[node.outputs[0]] = &node;
    const auto maker_of = [&](const OnnxNode* user, size_t index, std::string_view op_end) -> const OnnxNode* {
      const auto found = user != nullptr ? makers.find(input_name(*user, index)) : makers.end();
      return found != makers.end() && found->second->op.ends_with(op_end) ? found->second : nullptr;
    };
    const OnnxNode* product = maker_of(maker_of(&node, 0, "Cast"), 0, "Integer");
    const OnnxNode* scales = maker_of(&node, 1, "Mul");
    if (node.op != "Mul" || product == nullptr || scales == nullptr) continue;
    uses_[input_name(*product, 1)].scale = input_name(*scales, 1);
    uses_[input_name(*scales, 1)] = {.as_setting = true};
  }
}

bool OnnxUses::is_parameter(std::string_view name, const TensorType& type) const {
  if (type.shape.rank() == 0 || type.shape.element_count() == 0 || is_only_setting(name)) return false;
  const auto found = uses_.find(name);
  return (found != uses_.end() && found->second.is_quantised) || type.dtype == DType::kInvalid ||
         dtype_name(type.dtype).find("float") != std::string_view::npos ||
         (dtype_size(type.dtype) == 1 && type.dtype != DType::kBool);
}

ForeignTensor OnnxUses::with_quantisation(std::string_view name, ForeignTensor tensor,
                                          const StoredNamed& stored_named) const {
  const auto found = uses_.find(name);
  if (found == uses_.end() || !found->second.is_quantised || !tensor.read) return tensor;
  const Use use = found->second;
  const ForeignTensor scale = stored_named(use.scale);
  const ForeignTensor further_scale = stored_named(use.further_scale);
  ForeignTensor zero_point = stored_named(use.zero_point);
  if (tensor.type.dtype == DType::kUInt8 && (use.packed_bits == 2 || use.packed_bits == 4 || use.packed_bits == 8)) {
    const int64_t rows = tensor.type.shape.dim(0);
    const int64_t length =
        use.row_length > 0 ? use.row_length : size_product({tensor.type.shape.dim(1), 8 / use.packed_bits});
    if (length < 0 || (use.row_length <= 0 && tensor.type.shape.rank() != 2)) return tensor;
    tensor = unpacked_rows(tensor, use.packed_bits, length);
    if (zero_point.read && zero_point.type.dtype == DType::kUInt8) {
      zero_point.type.shape = {rows};
      zero_point = unpacked_rows(zero_point, use.packed_bits, size_quotient(length, use.block_size, true));
    }
    if (use.zero_point.empty())
      zero_point.read = [middle = 1 << (use.packed_bits - 1)] { return Array::scalar(middle); };
  }
  if (!scale.read || (!use.further_scale.empty() && !further_scale.read) ||
      (!use.zero_point.empty() && !zero_point.read))
    return tensor;
  // A recurrent layer has a scale for each direction, or a row of them with one for each column.
  const bool has_rows = use.block_size == 0 && tensor.type.shape.rank() == 3 && scale.type.shape.rank() == 2;
  tensor.dequantise = [=](const Array& stored) {
    Quantisation how{numbers_in<float>(scale), zero_point.read ? numbers_in<double>(zero_point) : std::vector<double>(),
                     has_rows && use.axis == 0 ? -1 : use.axis, use.block_size};
    const std::vector<float> factors = further_scale.read ? numbers_in<float>(further_scale) : std::vector<float>{1};
    if (factors.size() != 1) throw FormatError("its quantisation does not fit its type");
    for (float& each : how.scales) each *= factors[0];
    return dequantised(stored, how);
  };
  return tensor;
}

}  // namespace tracescope::inline formats
